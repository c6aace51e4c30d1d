/* The native engine: the whole int8 LeNet-5, equal bit for bit to the numpy engine. */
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

/* The same network for one instruction set. */
typedef struct {
  const char *name;
  /* Copies what it needs. Returns NULL when out of memory. Release the result with lenet5_free. */
  void *(*load)(const Lenet5Layer layers[6], const int16_t *prototypes, int labels);
  /* uint8 [count, 32, width] -> float [count, (width - 28) / 4, labels]. Safe in many threads. */
  void (*run)(const void *network, const uint8_t *pixels, size_t count, size_t width, float *out);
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
