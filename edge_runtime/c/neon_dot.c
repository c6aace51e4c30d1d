/* NEON with the dot-product instruction, which of the Pis only the 5 has. */
#include "lenet5.h"
#ifdef __aarch64__
#ifdef __clang__
#define TARGET __attribute__((target("dotprod")))
#else
#pragma GCC target("arch=armv8.2-a+dotprod")
#define TARGET
#endif
#include "neon.h"

INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  return vdotq_s32(sums, vreinterpretq_s8_s32(states), vreinterpretq_s8_s32(weights));
}

#include "network.h"

const Lenet5Path lenet5_neon_dot = {"neon-dot", load, run};
#endif
