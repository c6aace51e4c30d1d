/* NEON for every Pi from the 2 on. A 32-bit Pi OS compiles for ARMv6, hence the pragma. */
#include "lenet5.h"
#ifdef LENET5_NEON
#ifndef __aarch64__
#pragma GCC target("arch=armv7-a", "fpu=neon")
#endif
#define TARGET
#define SPLIT_CELLS /* A dot product is then three instructions, and not four or five. */
#include "neon.h"

INLINE Vector joined(uint8x8_t first, uint8x8_t last) {
  return vreinterpretq_s32_u8(vcombine_u8(first, last));
}

INLINE Vector down(const uint8_t *states, int pitch) {
  return joined(vzip_u8(vld1_u8(states), vld1_u8(states + pitch)).val[0],
                vzip_u8(vld1_u8(states + 2 * pitch), vld1_u8(states + 3 * pitch)).val[0]);
}

#ifdef __aarch64__
#define SHUFFLE(bytes, order) vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(bytes), order))
#define ADD_LAST(sums, a, b) vmlal_high_s8(sums, a, b)
/* The A53 runs in order, and would wait for each result. So all products go through each step
 * together, and this empty statement keeps GCC from undoing that. armv7 lacks the registers. */
#define IN_ORDER(value) __asm__ volatile("" : "+w"(value))
#else
#define SHUFFLE(bytes, order)                                                                      \
  joined(vtbl1_u8(vld1_u8(bytes), vget_low_u8(order)), vtbl1_u8(vld1_u8(bytes), vget_high_u8(order)))
#define ADD_LAST(sums, a, b) vmlal_s8(sums, vget_high_s8(a), vget_high_s8(b))
#define IN_ORDER(value) (void)0
#endif

INLINE Vector splat_cell(const void *cell) {
  const uint8x16_t order = {0, 1, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 2, 3, 2, 3};
  return SHUFFLE(cell, order);
}

INLINE Vector across(const uint8_t *states) {
  const uint8x16_t order = {0, 1, 1, 2, 2, 3, 3, 4, 2, 3, 3, 4, 4, 5, 5, 6};
  return SHUFFLE(states, order);
}

INLINE Vector pairs(const uint8_t *states) { return joined(vld1_u8(states), vdup_n_u8(0)); }

/* Weights stay within ±127, so two products always fit in 16 bits. */
INLINE void dots(int count, int ways, Vector sums[], const Vector states[], const Vector weights[]) {
  int8x16_t a[8], b[8];
  int16x8_t products[8];
  UNROLLED for (int i = 0; i < count; i++) {
    a[i] = vreinterpretq_s8_s32(states[i]), b[i] = vreinterpretq_s8_s32(weights[i]);
    if (ways == 1) IN_ORDER(b[i]);
  }
  UNROLLED for (int i = 0; i < count; i++) {
    products[i] = vmull_s8(vget_low_s8(a[i]), vget_low_s8(b[i]));
    IN_ORDER(products[i]);
  }
  UNROLLED for (int i = 0; i < count; i++) {
    products[i] = ADD_LAST(products[i], a[i], b[i]);
    IN_ORDER(products[i]);
  }
  UNROLLED for (int i = 0; i < count; i++) sums[i % ways] = vpadalq_s16(sums[i % ways], products[i]);
}

#include "network.h"
#include "finder.h"

const Lenet5Path lenet5_neon = {"neon", load, run, load_finder, run_finder};
#endif
