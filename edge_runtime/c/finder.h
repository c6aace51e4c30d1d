/* The finder, once, over each path's primitives. docs/arithmetic.md derives its integers.
 *
 * A lane is a map. States have seven bits, so they are the same as signed and unsigned bytes, and
 * two products fit in 16 bits. A plane of states is [rows + 2][columns + 2][pitch], with a border. */

enum { MOST_LAYERS = 32, CELL = 4, INPUT_ZERO = 64, MOST_STATE = 127, FRACTION = 23 };
enum { PIXELS = LANES > 8 ? 8 : 4 }; /* That are computed together, each for two vectors of maps. */

typedef int32_t Sums __attribute__((vector_size(4 * LANES)));

typedef struct {
  Lenet5FinderLayer given; /* Its arrays are copies, padded to whole vectors. */
  const int32_t *limits;   /* The largest sum whose product still fits. */
  int pitch;
} FinderLayer;

typedef struct {
  int count;
  float scales[64];
  FinderLayer layers[MOST_LAYERS];
  int8_t arrays[] ALIGNED;
} Finder;

typedef struct {
  uint8_t *states;
  int rows, columns, pitch;
} Plane;

INLINE int whole_vectors(int maps) { return (maps + LANES - 1) / LANES * LANES; }

INLINE uint8_t *state_at(Plane plane, int row, int column) {
  return plane.states + ((size_t)(row + 1) * (plane.columns + 2) + column + 1) * plane.pitch;
}

/* The weights become [vectors / 2][taps / 4][2 vectors]. The last group may have one vector. */
static TARGET void *load_finder(const Lenet5FinderLayer *layers, int count, const float *scales) {
  size_t size = sizeof(Finder);
  for (const Lenet5FinderLayer *one = layers; one < layers + count; one++)
    size += (size_t)whole_vectors(one->maps) * (one->size * one->size * one->inputs + 12);
  size = (size + 63) / 64 * 64;
  Finder *finder = aligned_alloc(64, size);
  if (!finder) return NULL;
  memset(finder, 0, size);
  finder->count = count;
  memcpy(finder->scales, scales, layers[count - 1].maps * sizeof *scales);
  int8_t *next = finder->arrays;
  for (int index = 0; index < count; index++) {
    Lenet5FinderLayer from = layers[index];
    int pitch = whole_vectors(from.maps), taps = from.size * from.size * from.inputs;
    int32_t *biases = (int32_t *)next, *multipliers = biases + pitch, *limits = multipliers + pitch;
    int8_t *weights = (int8_t *)(limits + pitch);
    for (int map = 0; map < from.maps; map++) {
      biases[map] = from.biases[map], multipliers[map] = from.multipliers[map];
      limits[map] = (((MOST_STATE + 1) << FRACTION) - 1) / multipliers[map];
      int first = map / GROUP * GROUP, width = pitch - first < GROUP ? LANES : GROUP;
      for (int tap = 0; tap < taps; tap++) {
        int8_t *vector = weights + first * taps + (tap / 4 * width + (map - first) / LANES * LANES) * 4;
        vector[BYTE_PLACE(map % LANES, tap % 4)] = from.weights[map * taps + tap];
      }
    }
    from.weights = weights, from.biases = biases, from.multipliers = multipliers;
    finder->layers[index] = (FinderLayer){from, limits, pitch};
    next = weights + pitch * taps;
  }
  return finder;
}

INLINE Vector rectified(Vector vector, const FinderLayer *layer, int map) {
  Sums sums, limits, multipliers;
  memcpy(&sums, &vector, sizeof sums);
  memcpy(&limits, layer->limits + map, sizeof sums);
  memcpy(&multipliers, layer->given.multipliers + map, sizeof sums);
  Sums over = (sums &= sums > 0) > limits;
  sums = ((sums & ~over) | (limits & over)) * multipliers >> FRACTION;
  memcpy(&vector, &sums, sizeof sums);
  return vector;
}

/* `vectors` of maps from `first` on, for all pixels. The last layer's sums go to `answers`. */
INLINE void convolve_maps(const Finder *finder, const FinderLayer *layer, int first, int vectors,
                          Plane in, Plane out, float *answers) {
  const int size = layer->given.size, stride = layer->given.stride, inputs = layer->given.inputs;
  const int reach = (size - stride) / 2, total = out.rows * out.columns;
  for (int pixel = 0, row = 0, column = 0; pixel < total; pixel += PIXELS) {
    const uint8_t *corners[PIXELS];
    uint8_t *places[PIXELS];
    UNROLLED for (int i = 0; i < PIXELS; i++) { /* Past the end, the last pixel repeats. */
      corners[i] = state_at(in, row * stride - reach, column * stride - reach);
      places[i] = state_at(out, row, column) + first;
      if (pixel + i + 1 < total && ++column == out.columns) column = 0, row++;
    }
    Vector sums[2 * PIXELS];
    UNROLLED for (int i = 0; i < vectors * PIXELS; i++)
      sums[i] = load_lanes(layer->given.biases + first + i % vectors * LANES);
    const int8_t *weights = layer->given.weights + first * size * size * inputs;
    for (int y = 0; y < size; y++)
      for (int x = 0; x < size; x++) {
        size_t start = (size_t)(y * (in.columns + 2) + x) * in.pitch;
        for (size_t at = start; at < start + inputs; at += 4, weights += 4 * vectors * LANES) {
          Vector states[2 * PIXELS], columns[2 * PIXELS];
          UNROLLED for (int i = 0; i < vectors * PIXELS; i++) {
            states[i] = i % vectors ? states[i - 1] : splat_cell(corners[i / vectors] + at);
            columns[i] = i < vectors ? load_lanes(weights + 4 * i * LANES) : columns[i - vectors];
          }
          byte_dots(vectors * PIXELS, vectors * PIXELS, sums, states, columns);
        }
      }
    if (!answers) {
      UNROLLED for (int i = 0; i < vectors * PIXELS; i++)
        store_bytes(places[i / vectors] + i % vectors * LANES,
                    rectified(sums[i], layer, first + i % vectors * LANES));
      continue;
    }
    int32_t whole[PIXELS][2 * LANES];
    UNROLLED for (int i = 0; i < vectors * PIXELS; i++) {
      Vector sum = sums[i];
      memcpy(&whole[i / vectors][i % vectors * LANES], &sum, sizeof sum);
    }
    for (int map = first; map < first + vectors * LANES && map < layer->given.maps; map++)
      for (int i = 0; i < PIXELS; i++) /* The answers' pixels are a multiple of 64. */
        answers[map * total + pixel + i] = (float)whole[i][map - first] * finder->scales[map];
  }
}

/* Each state of `fine` gains the one of `coarse` that lies over it. */
INLINE void add_enlarged(Plane fine, Plane coarse) {
  for (int row = 0; row < fine.rows; row++)
    for (int column = 0; column < fine.columns; column++) {
      uint8_t *restrict own = state_at(fine, row, column);
      const uint8_t *restrict other = state_at(coarse, row / 2, column / 2);
      for (int map = 0; map < fine.pitch; map += LANES)
        for (int i = map; i < map + LANES; i++) {
          uint8_t sum = own[i] + other[i];
          own[i] = sum > MOST_STATE ? MOST_STATE : sum;
        }
    }
}

INLINE size_t size_of(Plane plane) { return (size_t)(plane.rows + 2) * (plane.columns + 2) * plane.pitch; }

static TARGET int run_finder(const void *loaded, const int8_t *detail, int height, int width,
                             float *answers) {
  const Finder *finder = loaded;
  Plane planes[MOST_LAYERS + 1] = {{NULL, height / CELL, width / CELL, CELL * CELL}};
  Plane in = planes[0];
  size_t size = size_of(in) + SLACK;
  for (int index = 0; index < finder->count; index++) {
    const FinderLayer *layer = &finder->layers[index];
    int stride = layer->given.stride, skip = layer->given.skip;
    planes[index + 1] = (Plane){NULL, in.rows / stride, in.columns / stride, layer->pitch};
    size += size_of(planes[index + 1]);
    in = planes[(skip < 0 ? index : skip) + 1];
  }
  uint8_t *memory = calloc(size, 1);
  if (!memory) return 0;
  planes[0].states = memory;
  for (int index = 0; index < finder->count; index++)
    planes[index + 1].states = planes[index].states + size_of(planes[index]);

  memset(memory, INPUT_ZERO, size_of(in = planes[0]));
  for (int y = 0; y < height; y++) {
    uint8_t *cell = state_at(in, y / CELL, 0) + y % CELL * CELL;
    for (int x = 0; x < width; x += CELL, cell += in.pitch, detail += CELL) memcpy(cell, detail, CELL);
  }
  for (int row = 0; row < in.rows; row++) {
    int8_t *states = (int8_t *)state_at(in, row, 0);
    for (int i = 0; i < in.columns * in.pitch; i++) states[i] = (int8_t)(states[i] / 2 + INPUT_ZERO);
  }
  for (int index = 0; index < finder->count; index++) {
    const FinderLayer *layer = &finder->layers[index];
    Plane out = planes[index + 1];
    float *last = index + 1 == finder->count ? answers : NULL;
    for (int first = 0; first < layer->pitch; first += GROUP)
      if (layer->pitch - first < GROUP)
        convolve_maps(finder, layer, first, 1, in, out, last);
      else
        convolve_maps(finder, layer, first, 2, in, out, last);
    in = layer->given.skip < 0 ? out : planes[layer->given.skip + 1];
    if (layer->given.skip >= 0) add_enlarged(in, out);
  }
  free(memory);
  return 1;
}
