/* The network, once, over the primitives that each path defines. portable.c documents them.
 *
 * In C1 to S4 a lane is a position, since 6 or 16 maps would fill a vector badly. A map's rows
 * lie end to end, so one vector may span two rows, and what falls off a row's edge is never used.
 * In C5 and F6 a lane is a map, since a glyph has only one position there. */

#ifndef SPLIT_CELLS /* Most paths hold a cell in each lane, as they hold a sum. */
#define splat_cell splat

/* `count` dot products, added in turn to `ways` sums. */
INLINE void dots(int count, int ways, Vector sums[], const Vector states[], const Vector weights[]) {
  UNROLLED for (int i = 0; i < count; i++)
    sums[i % ways] = dot(sums[i % ways], states[i], weights[i]);
}
#endif

#if TAPS == 4 /* Its taps are bytes already. */
#define byte_dots dots
#endif

enum { TILE = 288 }; /* A wider line is cut into overlapping tiles, so the stack is enough. */
enum { SLACK = 128 }; /* Vectors may reach this far past the end of what they work on. */
enum { QUEUE = 4 };   /* Positions that share one pass over C5's weights. */

INLINE int plane_size(int rows, int pitch) { return (rows * pitch + LANES - 1) / LANES * LANES; }

/* `inputs` maps of `rows` × `pitch`, end to end -> `maps` of plane_size(rows - 4, pitch). */
INLINE void convolve(const Convolution *layer, const Activation *activation, int inputs, int maps,
                     const uint8_t *in, int rows, int pitch, uint8_t *out) {
  int size = plane_size(rows - 4, pitch);
  for (int at = 0; at < size; at += LANES) {
    Vector sums[16];
    for (int map = 0; map < maps; map++) sums[map] = splat(&activation->biases[map]);
    for (int input = 0; input < inputs; input++) {
      const uint8_t *corner = in + input * rows * pitch + at;
      Vector cells[KERNEL];
      UNROLLED for (int i = 0; i < ACROSS; i++)
        cells[i] = across(corner + i / DOWN * pitch + i % DOWN * TAPS);
      UNROLLED for (int i = 0; i < DOWN; i++)
        cells[ACROSS + i] = down(corner + i * TAPS * pitch + 4, pitch);
      cells[KERNEL - 1] = across(corner + 4 * pitch + 4);
      for (int pair = 0; pair < layer->inputs[input].count; pair++) {
        int map = layer->inputs[input].maps[pair];
        const Cell(*kernel)[COPIES] = layer->inputs[input].kernels[pair];
        Vector weights[KERNEL];
        UNROLLED for (int i = 0; i < KERNEL; i++)
          weights[i] = COPIES > 1 ? load_lanes(kernel[i]) : splat_cell(kernel[i]);
        Vector sum = sums[map];
        dots(KERNEL, 1, &sum, cells, weights);
        sums[map] = sum;
      }
    }
    UNROLLED for (int map = 0; map < maps; map++)
      store_bytes(out + map * size + at, rescale(sums[map], &activation->rescales[map]));
  }
  look_up(out, maps * size, activation->table);
}

/* `maps` of plane_size(2 * rows, 2 * pitch) -> `maps` of `rows` × `pitch`, end to end. */
INLINE void subsample(const Cell weights[][2], const Activation *activation, int maps,
                      const uint8_t *in, int rows, int pitch, uint8_t *out) {
  for (int map = 0; map < maps; map++) {
    const Rescale constants = activation->rescales[map];
    Vector bias = splat(&activation->biases[map]);
    Vector kernel[2] = {splat_cell(&weights[map][0]), splat_cell(&weights[map][1])};
    for (int row = 0; row < rows; row++)
      for (int x = 0; x < pitch; x += LANES) {
        const uint8_t *block = in + map * plane_size(2 * rows, 2 * pitch) + 4 * row * pitch + 2 * x;
        Vector sum = bias;
        dots(2, 1, &sum, (Vector[]){pairs(block), pairs(block + 2 * pitch)}, kernel);
        store_bytes(out + (map * rows + row) * pitch + x, rescale(sum, &constants));
      }
  }
  look_up(out, maps * rows * pitch, activation->table);
}

/* `count` rows of `inputs` taps -> as many rows of `maps` states. */
INLINE void connect(const Cell *weights, const Activation *activation, int inputs, int maps,
                    int count, Tap in[][C5_INPUTS], uint8_t out[][C5_PADDED]) {
  for (int first = 0; first < maps; first += GROUP) {
    Vector sums[2 * QUEUE];
    UNROLLED for (int i = 0; i < 2 * count; i++)
      sums[i] = load_lanes(activation->biases + first + i % 2 * LANES);
    for (int tap = 0; tap < inputs; tap += TAPS, weights += GROUP) {
      Vector states[2 * QUEUE], columns[2 * QUEUE];
      UNROLLED for (int i = 0; i < 2 * count; i++) {
        states[i] = i % 2 ? states[i - 1] : splat_cell(&in[i / 2][tap]);
        columns[i] = i < 2 ? load_lanes(weights + i * LANES) : columns[i - 2];
      }
      dots(2 * count, 2 * count, sums, states, columns);
    }
    UNROLLED for (int i = 0; i < 2 * count; i++) {
      int map = first + i % 2 * LANES;
      store_bytes(&out[i / 2][map], rescale_lanes(sums[i], activation, map));
    }
  }
  look_up(out[0], count * C5_PADDED, activation->table);
}

/* C5, F6 and the RBF for `count` queued positions. Returns where the next distances go. */
INLINE float *classify(const Network *network, int count, Tap queue[][C5_INPUTS], float *out) {
  uint8_t states[QUEUE][C5_PADDED] ALIGNED;
  connect(network->c5, &network->activations[4], C5_INPUTS, C5_PADDED, count, queue, states);
  for (int row = 0; row < count; row++)
    for (int i = 0; i < C5_PADDED; i++) queue[row][i] = (Tap)states[row][i];
  connect(network->f6, &network->activations[5], C5_MAPS, F6_PADDED, count, queue, states);
  for (int row = 0; row < count; row++) {
    int16_t fine[F6_PADDED] ALIGNED;
    for (int i = 0; i < F6_PADDED; i++)
      fine[i] = (int16_t)(PROTOTYPE_STEPS * (int8_t)(states[row][i] - OFFSET));
    memset(fine + UNITS, 0, (F6_PADDED - UNITS) * sizeof *fine);
    for (int label = 0; label < network->labels; label++)
      *out++ = rbf_distance(fine, network->prototypes[label], F6_PADDED);
  }
  return out;
}

/* C1 to S4 for `pitch` columns of a line -> [pitch / 4 - 3][5][16]. */
INLINE void extract(const Network *network, const uint8_t *pixels, size_t width, int pitch,
                    Tap *columns) {
  uint8_t small[32 * TILE + SLACK] ALIGNED, large[6 * 28 * TILE + SLACK] ALIGNED;
  for (int row = 0; row < 32; row++)
    for (int x = 0; x < pitch; x++) small[row * pitch + x] = pixels[row * width + x] ^ (128 - OFFSET);
  const Activation *activations = network->activations;
  convolve(&network->c1, &activations[0], 1, 6, small, 32, pitch, large);
  uint8_t middle[6 * 14 * TILE / 2 + SLACK] ALIGNED;
  subsample(network->s2, &activations[1], 6, large, 14, pitch / 2, middle);
  convolve(&network->c3, &activations[2], 6, 16, middle, 14, pitch / 2, large);
  subsample(network->s4, &activations[3], 16, large, 5, pitch / 4, small);
  for (int x = 0; x < pitch / 4 - 3; x++)
    for (int row = 0; row < 5; row++)
      UNROLLED for (int map = 0; map < 16; map++)
        *columns++ = (Tap)small[(map * 5 + row) * (pitch / 4) + x];
}

static TARGET void run(const void *loaded, const uint8_t *pixels, size_t count, size_t width,
                       float *out) {
  const Network *network = loaded;
  Tap columns[TILE / 4 * 80] ALIGNED, queue[QUEUE + 1][C5_INPUTS] ALIGNED; /* One is slack. */
  int queued = 0;
  for (size_t line = 0; line < count; line++, pixels += 32 * width)
    for (size_t left = 0; left + 32 <= width; left += TILE - 28) {
      int pitch = width - left < TILE ? (int)(width - left) / 4 * 4 : TILE;
      if (pitch == 32) /* With a constant pitch a glyph's short loops unroll. */
        extract(network, pixels + left, width, 32, columns);
      else
        extract(network, pixels + left, width, pitch, columns);
      for (int x = 0; x < pitch / 4 - 7; x++) {
        memcpy(queue[queued++], columns + 80 * x, sizeof queue[0]);
        if (queued == QUEUE) out = classify(network, QUEUE, queue, out), queued = 0;
      }
    }
  for (int row = 0; row < queued; row++) out = classify(network, 1, queue + row, out);
}
