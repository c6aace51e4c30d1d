/* A LeNet-5 in int8, written by `lenet5 export --c`. The constants are at the end of this file.
 *
 * It gives the same integers as every other engine (docs/arithmetic.md in lenet5-edge). States are
 * held as 0 to 255, which is int8 + 128; the biases make up for that and for the zero points. */
#include "lenet5_model.h"

/* Cortex-M4, M7 and M33 multiply two pairs of 16-bit numbers in one instruction. */
#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_BIG_ENDIAN) && \
    !defined(LENET5_PLAIN)
#define LANES 2
#else
#define LANES 1
#endif

#ifdef __GNUC__ /* The tuning must survive Arduino's -Os, and -O3. */
#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))
#else
#define INLINE static inline
#define APART static
#endif

typedef struct {
  const int32_t *biases, *multipliers;
  const int8_t *exponents;
  const uint8_t *tanh_table;
  int32_t zero_point; /* Of the table's index. */
  const int8_t *weights;
} Layer;

/* A convolution and the subsampling above it. Only the kernels that are connected are stored. */
typedef struct {
  Layer convolution, subsampling;
  const uint8_t *connections; /* For each map, a bit for each input map. */
  int maps, input_side;
} Stage;

typedef struct {
  Stage c1_s2, c3_s4;
  Layer c5, f6;
  const int16_t *prototypes;
} Network;

/* What one multiplication takes. In a map, its lanes are pixels that lie above one another. */
typedef union {
  uint16_t lane[LANES];
#if LANES == 2
  int32_t all;
#else
  uint16_t all;
#endif
} Cell;

/* The weights for five cells side by side, and the bytes from those to the next five, or 0. */
typedef struct {
  int32_t weights[5], step;
} Taps;

enum { TAPS_HIGH = (5 + LANES - 1) / LANES, RUN = 5, LONGEST_ROW = 30 };

typedef struct {
  union {
    struct {
      Cell pixels[32 * 32 / LANES + 2]; /* A row's last run looks two cells past its end. */
      Taps taps[2 * TAPS_HIGH];
    } first;
    struct {
      Cell s4[400 / LANES];
      Taps taps[2 * 6 * TAPS_HIGH];
    } second;
  } u;
  Cell s2[6 * 14 * 14 / LANES]; /* Later C5's states, then F6's. */
  int32_t sums[2 * LONGEST_ROW];
} Work;

typedef char work_fits[sizeof(Work) + 3 <= LENET5_WORK_BYTES ? 1 : -1];

/* `volatile` keeps GCC from reordering these, which would cost more registers than there are. */
INLINE int32_t multiply_add(int32_t sum, int32_t cell, int32_t weights) {
#if LANES == 2
  __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(cell), "r"(weights));
#else
  sum += cell * weights;
#endif
  return sum;
}

/* Turns `count` sums of one map into its states, in place. */
APART void activate(const Layer *layer, int map, int32_t *sums, int count) {
  const uint8_t *table = layer->tanh_table;
  const int32_t *end = sums + count, multiplier = layer->multipliers[map];
  const int32_t zero_point = layer->zero_point;
  const int exponent = layer->exponents[map], right = exponent < 0 ? -exponent : 0;
  const int32_t half = (int32_t)((UINT32_C(1) << right) >> 1);
#if LANES == 2
  if (right >= 1 && right <= 21) { /* Then the zero point fits into the rounding. */
    const int32_t offset = half + (zero_point << right);
    do {
      int32_t sum = *sums, high;
      __asm__("smmlar %0, %1, %2, %3" : "=r"(high) : "r"(2 * sum), "r"(multiplier), "r"(offset));
      __asm__("usat %0, #8, %1" : "=r"(high) : "r"((high + (sum >> 31)) >> right));
      *sums++ = table[high];
    } while (sums != end);
    return;
  }
#endif
  do {
    /* (sum * multiplier + 2^30) >> 31 in halves, since a Cortex-M0 has no long multiplication. */
    const int32_t sum = *sums * ((int32_t)1 << (exponent + right));
    const int32_t upper = sum >> 16, m_upper = multiplier >> 16, m_lower = multiplier & 0xffff;
    const uint32_t lower = (uint32_t)sum & 0xffff;
    const uint32_t carried = lower * (uint32_t)m_upper + (lower * (uint32_t)m_lower >> 16);
    const int32_t middle = upper * m_lower + (int32_t)(carried & 0x7fff) + 0x4000;
    int32_t high = 2 * upper * m_upper + (int32_t)(carried >> 15) + (middle >> 15);
    high = ((high + half - (right && sum < 0)) >> right) + zero_point;
    *sums++ = table[high < 0 ? 0 : high > 255 ? 255 : high];
  } while (sums != end);
}

/* One row of a map's sums, in runs of five. A run loads each weight and each cell once. */
APART void convolve_row(const Cell *row, const Taps *first, int32_t bias, int32_t *sums, int width) {
  for (; width > 0; width -= RUN, row += RUN, sums += RUN) {
    const Taps *taps = first;
    const Cell *cells = row;
    int32_t a = bias, b = bias, c = bias, d = bias, e = bias, step;
    do {
      const int32_t w0 = taps->weights[0], w1 = taps->weights[1], w2 = taps->weights[2],
                    w3 = taps->weights[3], w4 = taps->weights[4];
      int32_t x;
#define ADD(sum, weights) sum = multiply_add(sum, x, weights)
      x = cells[0].all, ADD(a, w0);
      x = cells[1].all, ADD(a, w1), ADD(b, w0);
      x = cells[2].all, ADD(a, w2), ADD(b, w1), ADD(c, w0);
      x = cells[3].all, ADD(a, w3), ADD(b, w2), ADD(c, w1), ADD(d, w0);
      x = cells[4].all, ADD(a, w4), ADD(b, w3), ADD(c, w2), ADD(d, w1), ADD(e, w0);
      x = cells[5].all, ADD(b, w4), ADD(c, w3), ADD(d, w2), ADD(e, w1);
      x = cells[6].all, ADD(c, w4), ADD(d, w3), ADD(e, w2);
      x = cells[7].all, ADD(d, w4), ADD(e, w3);
      x = cells[8].all, ADD(e, w4);
#undef ADD
      step = taps++->step;
      cells = (const Cell *)(const void *)((const char *)cells + step);
    } while (step);
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d, sums[4] = e;
  }
}

/* Lays out a map's kernels for the even rows of its sums, or for the odd ones, which begin a lane
 * lower. Returns the end of what it wrote. */
static Taps *lay_out(Taps *taps, const int8_t *kernel, unsigned inputs, int side, int odd) {
  const int32_t row_bytes = side * (int32_t)sizeof(Cell);
  for (; inputs; inputs >>= 1) {
    if (inputs & 1) {
      for (int y = -(odd % LANES); y < 5; y += LANES, taps++) {
        for (int x = 0; x < 5; x++) {
#if LANES == 2
          const int32_t upper = y < 0 ? 0 : kernel[5 * y + x], lower = y > 3 ? 0 : kernel[5 * y + 5 + x];
          taps->weights[x] = lower * 65536 + (upper & 0xffff);
#else
          taps->weights[x] = kernel[5 * y + x];
#endif
        }
        taps->step = row_bytes;
      }
      taps[-1].step -= TAPS_HIGH * row_bytes;
      kernel += 25;
    }
    taps[-1].step += side / LANES * row_bytes;
  }
  taps[-1].step = 0;
  return taps;
}

/* Convolves and subsamples two rows at a time, so that no map of C1 or C3 is ever held whole.
 * `lanes` is LANES where a convolution follows, and 1 for plain order. */
static void run_stage(const Stage *stage, const Cell *input, Cell *output, int lanes, Taps *even,
                      int32_t *sums) {
  const int side = stage->input_side, width = side - 4, half = width / 2;
  const int8_t *kernels = stage->convolution.weights;
  for (int map = 0; map < stage->maps; map++) {
    const int8_t *pool = stage->subsampling.weights + 4 * map;
    const int32_t bias = stage->convolution.biases[map], pool_bias = stage->subsampling.biases[map];
    const int32_t p0 = pool[0], p1 = pool[1], p2 = pool[2], p3 = pool[3];
    const Cell *row = input;
    unsigned inputs = stage->connections[map];
    for (; !(inputs & 1); inputs >>= 1) row += side * side / LANES;
    Taps *odd = lay_out(even, kernels, inputs, side, 0);
    lay_out(odd, kernels, inputs, side, 1);
    for (; inputs; inputs &= inputs - 1) kernels += 25;

    for (int y = 0; y < half; y++, row += 2 / LANES * side) {
      convolve_row(row, even, bias, sums, width);
      convolve_row(row + 1 / LANES * side, odd, bias, sums + width, width);
      activate(&stage->convolution, map, sums, 2 * width);
      const int32_t *upper = sums, *lower = sums + width;
      for (int32_t *sum = sums; sum != sums + half; upper += 2, lower += 2)
        *sum++ = pool_bias + p0 * upper[0] + p1 * upper[1] + p2 * lower[0] + p3 * lower[1];
      activate(&stage->subsampling, map, sums, half);
      const int line = map * half + y;
      if (lanes == 2) {
        Cell *cells = output + line / 2 * half;
        for (int x = 0; x < half; x++) cells[x].lane[line % LANES] = (uint16_t)sums[x];
      } else {
        for (unsigned x = 0, i = (unsigned)(line * half); x < (unsigned)half; x++, i++)
          output[i / LANES].lane[i % LANES] = (uint16_t)sums[x];
      }
    }
  }
}

/* Adds four inputs to one map's sum. Their weights are stored in the order 0, 2, 1, 3. */
INLINE int32_t add_four(int32_t sum, const Cell *x, const int8_t *weights) {
#if LANES == 2
  typedef int32_t __attribute__((may_alias)) Word;
  const int32_t word = *(const Word *)(const void *)weights;
  int32_t pair;
  __asm__("sxtb16 %0, %1" : "=r"(pair) : "r"(word));
  sum = multiply_add(sum, x[0].all, pair);
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
  return multiply_add(sum, x[1].all, pair);
#else
  return sum + x[0].all * (int32_t)weights[0] + x[1].all * (int32_t)weights[2] +
         x[2].all * (int32_t)weights[1] + x[3].all * (int32_t)weights[3];
#endif
}

/* C5 or F6, four maps at a time. */
APART void run_dense(const Layer *layer, const Cell *input, int inputs, Cell *output, int maps) {
  const int8_t *weights = layer->weights;
  const Cell *end = input + inputs / LANES;
  for (int map = 0; map < maps; map += 4) {
    const int32_t *biases = layer->biases + map;
    int32_t a = biases[0], b = biases[1], c = biases[2], d = biases[3], sums[4];
    const Cell *x = input;
    do {
      a = add_four(a, x, weights), b = add_four(b, x, weights + 4);
      c = add_four(c, x, weights + 8), d = add_four(d, x, weights + 12);
      x += 4 / LANES, weights += 16;
    } while (x != end);
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    for (int i = 0; i < 4; i++) {
      activate(layer, map + i, sums + i, 1);
      output[(map + i) / LANES].lane[i % LANES] = (uint16_t)sums[i];
    }
  }
}

static int classify(const Network *network, const uint8_t *pixels, float *distances, Work *work) {
  Cell *cell = work->u.first.pixels, *c5 = work->s2, *f6 = c5 + 120 / LANES;
  for (int y = 0; y < 32; y += LANES, pixels += 32 * (LANES - 1))
    for (int x = 0; x < 32; x++, pixels++, cell++)
      for (int lane = 0; lane < LANES; lane++) cell->lane[lane] = pixels[32 * lane];
  cell[0].all = cell[1].all = 0;

  run_stage(&network->c1_s2, work->u.first.pixels, work->s2, LANES, work->u.first.taps, work->sums);
  run_stage(&network->c3_s4, work->s2, work->u.second.s4, 1, work->u.second.taps, work->sums);
  run_dense(&network->c5, work->u.second.s4, 400, c5, 120);
  run_dense(&network->f6, c5, 120, f6, 84);

  const int16_t *prototype = network->prototypes;
  int nearest = 0;
  for (int output = 0; output < LENET5_OUTPUTS; output++) {
    int32_t sum = 0;
    for (int i = 0; i < 84 / LANES; i++)
      for (int lane = 0; lane < LANES; lane++) {
        const int32_t difference = $prototype_steps * (int32_t)f6[i].lane[lane] - *prototype++;
        sum += difference * difference;
      }
    const float whole = (float)sum;
    distances[output] = whole * (float)$distance_scale;
    if (distances[output] < distances[nearest]) nearest = output;
  }
  return nearest;
}

#if LANES == 2
#define WORDS __attribute__((aligned(4)))
#else
#define WORDS
#endif

$constants

const char *const lenet5_labels[LENET5_OUTPUTS] = {
$labels
};

static void *aligned(void *work) { return (char *)work + (4 - (uintptr_t)work % 4) % 4; }

int lenet5_classify(const uint8_t pixels[32 * 32], float distances[LENET5_OUTPUTS], void *work) {
  return classify(&lenet5, pixels, distances, (Work *)aligned(work));
}
$prepare_c