/* The native engine: the int8 LeNet-5 and the int8 finder, equal bit for bit to numpy's. */
#ifndef LENET5_H
#define LENET5_H

#include <stddef.h>
#include <stdint.h>

/* One of C1, S2, C3, S4, C5 and F6, as in edge_runtime/model/network.py. */
typedef struct {
  const int8_t *weights; /* Within ±127. */
  const int32_t *biases, *multipliers, *exponents;
  const int8_t *table;
  int32_t input_zero_point, zero_point;
} Lenet5Layer;

/* One convolution of the finder, as in edge_runtime/model/finder_network.py. */
typedef struct {
  const int8_t *weights; /* [maps][size][size][inputs], within ±127. */
  const int32_t *biases, *multipliers;
  int32_t maps, size, inputs, stride, skip;
} Lenet5FinderLayer;

/* The same networks for one instruction set. */
typedef struct {
  const char *name;
  /* Copies what it needs. Returns NULL when out of memory. Release the result with lenet5_free. */
  void *(*load)(const Lenet5Layer layers[6], const int16_t *prototypes, int labels);
  /* uint8 [count, 32, width] -> float [count, (width - 28) / 4, labels]. Safe in many threads. */
  void (*run)(const void *network, const uint8_t *pixels, size_t count, size_t width, float *out);
  /* As `load`. `scales` turn the last layer's sums into its answers. */
  void *(*load_finder)(const Lenet5FinderLayer *layers, int count, const float *scales);
  /* int8 [height, width] -> float [maps, height / 4, width / 4]. Both sides are multiples of 32.
   * Returns 0 when out of memory. */
  int (*run_finder)(const void *finder, const int8_t *detail, int height, int width, float *out);
} Lenet5Path;

/* The paths that this CPU can run, the fastest first, then NULL. */
const Lenet5Path *lenet5_path(int index);
void lenet5_free(void *network);

#if defined(__x86_64__)
#define LENET5_X86
#elif defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP) && !defined(__clang__))
#define LENET5_NEON
#endif

#endif
