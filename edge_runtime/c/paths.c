/* Choosing a path at run time. This file uses only the instructions that every CPU has. */
#include <stdlib.h>

#include "lenet5.h"

#if defined(LENET5_NEON) && defined(__linux__)
#include <sys/auxv.h>
#define REPORTS(bit) (getauxval(AT_HWCAP) >> (bit) & 1)
#else
#define REPORTS(bit) 0
#endif
enum { ARM32_NEON_BIT = 12, ARM64_DOT_PRODUCT_BIT = 20 };

extern const Lenet5Path lenet5_portable, lenet5_avx2, lenet5_vnni, lenet5_neon, lenet5_neon_dot;

const Lenet5Path *lenet5_path(int index) {
  const Lenet5Path *paths[3];
  int count = 0;
#if defined(LENET5_X86)
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
    paths[count++] = &lenet5_vnni;
  if (__builtin_cpu_supports("avx2")) paths[count++] = &lenet5_avx2;
#elif defined(__aarch64__)
  if (REPORTS(ARM64_DOT_PRODUCT_BIT)) paths[count++] = &lenet5_neon_dot;
  paths[count++] = &lenet5_neon;
#elif defined(LENET5_NEON)
  if (REPORTS(ARM32_NEON_BIT)) paths[count++] = &lenet5_neon;
#endif
  paths[count++] = &lenet5_portable;
  return index >= 0 && index < count ? paths[index] : NULL;
}

void lenet5_free(void *network) { free(network); }
