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

INLINE Vector down(const uint8_t *states, int pitch) {
  uint8x16_t upper = vzip1q_u8(vld1q_u8(states), vld1q_u8(states + pitch));
  uint8x16_t lower = vzip1q_u8(vld1q_u8(states + 2 * pitch), vld1q_u8(states + 3 * pitch));
  return vreinterpretq_s32_u16(
      vzip1q_u16(vreinterpretq_u16_u8(upper), vreinterpretq_u16_u8(lower)));
}

INLINE Vector across(const uint8_t *states) {
  const uint8x16_t order = {0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6};
  return vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(states), order));
}

INLINE Vector pairs(const uint8_t *states) {
  return vreinterpretq_s32_u32(vmovl_u16(vreinterpret_u16_u8(vld1_u8(states))));
}

INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  return vdotq_s32(sums, vreinterpretq_s8_s32(states), vreinterpretq_s8_s32(weights));
}

#include "network.h"
#include "finder.h"

const Lenet5Path lenet5_neon_dot = {"neon-dot", load, run, load_finder, run_finder};
#endif
