/* NEON for every Pi from the 2 on. A 32-bit Pi OS compiles for ARMv6, hence the pragma. */
#include "lenet5.h"
#ifdef LENET5_NEON
#ifndef __aarch64__
#pragma GCC target("arch=armv7-a", "fpu=neon")
#endif
#define TARGET
#include "neon.h"

/* Weights stay within ±127, so two products always fit in 16 bits. */
INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  int8x16_t a = vreinterpretq_s8_s32(states), b = vreinterpretq_s8_s32(weights);
  int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
#ifdef __aarch64__
  return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(a, b)));
#else
  int16x8_t high = vmull_s8(vget_high_s8(a), vget_high_s8(b));
  return vpadalq_s16(sums, vcombine_s16(vpadd_s16(vget_low_s16(low), vget_high_s16(low)),
                                        vpadd_s16(vget_low_s16(high), vget_high_s16(high))));
#endif
}

#include "network.h"

const Lenet5Path lenet5_neon = {"neon", load, run};
#endif
