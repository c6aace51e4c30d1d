/* The weights in the order that network.h reads them, and the code that puts them there.
 *
 * A path defines these before it includes this file:
 *   LANES   32-bit lanes in a vector
 *   TAPS    inputs in a lane: 4 bytes or 2 shorts
 *   OFFSET  what is added to an int8 state to store it: 128 where the CPU wants it unsigned
 * With SPLIT_CELLS, a vector has every lane's first two taps in one half, and the rest in the other. */
#include <stdlib.h>
#include <string.h>

#include "lenet5.h"
#include "rbf.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#define ALIGNED __attribute__((aligned(64)))
#define UNROLLED _Pragma("GCC unroll 16")

#if TAPS == 4
typedef int8_t Tap;
#else
typedef int16_t Tap;
#endif
typedef struct {
  Tap taps[TAPS];
} __attribute__((aligned(4), may_alias)) Cell;

#ifdef SPLIT_CELLS
#define BYTE_PLACE(lane, tap) ((tap) / 2 * 8 + (lane) * 2 + (tap) % 2)
enum { COPIES = LANES }; /* A split cell is slow to spread over the lanes, so that is done at load. */
static void put(Cell *vector, int lane, int tap, int8_t weight) {
  vector[tap / 2 * 2 + lane / 2].taps[lane % 2 * 2 + tap % 2] = weight;
}
#else
#define BYTE_PLACE(lane, tap) ((lane) * 4 + (tap)) /* In a vector of the finder's weights. */
enum { COPIES = 1 };
static void put(Cell *vector, int lane, int tap, int8_t weight) { vector[lane].taps[tap] = weight; }
#endif

/* A 5×5 kernel is cut into cells: its first four columns across, the fifth down, and the corner. */
enum { ACROSS = 5 * 4 / TAPS, DOWN = 4 / TAPS, KERNEL = ACROSS + DOWN + 1 };
enum { C5_INPUTS = 400, C5_MAPS = 120, C5_PADDED = 128, F6_PADDED = 96 };

/* From a sum to an int8, as in docs/arithmetic.md, in the forms that the paths need. */
typedef struct {
  int64_t rounding; /* Both roundings at once, for a product that was doubled. */
  int32_t multiplier, left, right, zero_point;
  int32_t negative; /* Sums below this round down on a tie: 0, or never if `right` is 0. */
} Rescale;

/* C1 and C3. Only the pairs of maps that are connected are listed. */
typedef struct {
  struct {
    int count, maps[16];
    Cell kernels[16][KERNEL][COPIES];
  } inputs[6];
} Convolution;

typedef struct {
  int32_t biases[C5_PADDED] ALIGNED;
  uint8_t table[256] ALIGNED; /* Indexed by the sum's byte, so negative sums come second. */
  Rescale rescales[C5_PADDED];
  int32_t multipliers[C5_PADDED], lefts[C5_PADDED], rights[C5_PADDED]; /* Again, a map a lane. */
} Activation;

typedef struct {
  Activation activations[6];
  Convolution c1, c3;
  Cell s2[6][2], s4[16][2];
  Cell c5[C5_INPUTS / TAPS * C5_PADDED] ALIGNED; /* [maps / GROUP][inputs / TAPS][GROUP] */
  Cell f6[C5_MAPS / TAPS * F6_PADDED] ALIGNED;
  int labels;
  int16_t prototypes[][F6_PADDED] ALIGNED;
} Network;

enum { GROUP = 2 * LANES }; /* Maps of C5 and F6 that are computed together. */

static void load_activation(Activation *to, const Lenet5Layer *from, int maps, int taps,
                            int map_stride, int tap_stride) {
  for (int map = 0; map < maps; map++) {
    int32_t total = 0;
    for (int tap = 0; tap < taps; tap++) total += from->weights[map * map_stride + tap * tap_stride];
    to->biases[map] = from->biases[map] - total * (from->input_zero_point + OFFSET);
    int exponent = from->exponents[map], right = exponent < 0 ? -exponent : 0;
    to->rescales[map] = (Rescale){
        .rounding = (INT64_C(1) << 31) + (right ? INT64_C(1) << (31 + right) : 0),
        .multiplier = to->multipliers[map] = from->multipliers[map],
        .left = to->lefts[map] = exponent + right,
        .right = to->rights[map] = right,
        .zero_point = from->zero_point,
        .negative = right ? 0 : INT32_MIN};
  }
  for (int sum = -128; sum < 128; sum++)
    to->table[(uint8_t)sum] = (uint8_t)(from->table[sum + 128] + OFFSET);
}

static void load_convolution(Convolution *to, const int8_t *weights, int inputs, int maps) {
  for (int input = 0; input < inputs; input++)
    for (int map = 0; map < maps; map++) {
      Cell(*kernel)[COPIES] = to->inputs[input].kernels[to->inputs[input].count];
      int connected = 0;
      for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++) {
          int place = x < 4 ? 4 * y + x : 20 + y;
          int8_t weight = weights[((map * 5 + y) * 5 + x) * inputs + input];
          for (int copy = 0; copy < COPIES; copy++)
            put(kernel[place / TAPS], copy, place % TAPS, weight);
          connected |= weight;
        }
      if (connected) to->inputs[input].maps[to->inputs[input].count++] = map;
    }
}

static void load_subsampling(Cell to[][2], const int8_t *weights, int maps) {
  for (int i = 0; i < 4 * maps; i++) to[i % maps][i / maps / 2].taps[i / maps % 2] = weights[i];
}

/* With S4 stored as [columns][rows][maps], C5's 400 inputs are adjacent. */
static void load_dense(Cell *to, const int8_t *weights, int inputs, int maps) {
  for (int map = 0; map < maps; map++)
    for (int i = 0; i < inputs; i++) {
      int place = inputs == C5_INPUTS ? (i / 16 % 5 * 5 + i / 80) * 16 + i % 16 : i;
      Cell *group = &to[(map / GROUP * (inputs / TAPS) + place / TAPS) * GROUP];
      put(group + map % GROUP / LANES * LANES, map % LANES, place % TAPS, weights[map * inputs + i]);
    }
}

static void *load(const Lenet5Layer layers[6], const int16_t *prototypes, int labels) {
  size_t size = sizeof(Network) + (size_t)labels * F6_PADDED * sizeof(int16_t);
  Network *network = aligned_alloc(64, size);
  if (!network) return NULL;
  memset(network, 0, size);
  static const int maps[6] = {6, 6, 16, 16, C5_MAPS, UNITS};
  static const int taps[6] = {25, 4, 150, 4, C5_INPUTS, C5_MAPS};
  for (int i = 0; i < 6; i++) {
    int depthwise = taps[i] == 4;
    load_activation(&network->activations[i], &layers[i], maps[i], taps[i],
                    depthwise ? 1 : taps[i], depthwise ? maps[i] : 1);
  }
  load_convolution(&network->c1, layers[0].weights, 1, 6);
  load_subsampling(network->s2, layers[1].weights, 6);
  load_convolution(&network->c3, layers[2].weights, 6, 16);
  load_subsampling(network->s4, layers[3].weights, 16);
  load_dense(network->c5, layers[4].weights, C5_INPUTS, C5_MAPS);
  load_dense(network->f6, layers[5].weights, C5_MAPS, UNITS);
  network->labels = labels;
  for (int label = 0; label < labels; label++)
    memcpy(network->prototypes[label], prototypes + label * UNITS, UNITS * sizeof(int16_t));
  return network;
}
