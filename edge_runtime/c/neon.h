/* The primitives of portable.c in NEON, but for those on cells: see neon.c and neon_dot.c. */
#include <arm_neon.h>

#define LANES 4
#define TAPS 4
#define OFFSET 0
#include "layout.h"

typedef int32x4_t Vector;

INLINE Vector load_lanes(const void *lanes) { return vreinterpretq_s32_u8(vld1q_u8(lanes)); }

INLINE Vector splat(const void *lane) {
  typedef int32_t __attribute__((may_alias)) Bits;
  return vdupq_n_s32(*(const Bits *)lane);
}

INLINE Vector rescale_by(Vector sums, Vector left, Vector multiplier, Vector right, Vector zero) {
  Vector high = vqrdmulhq_s32(vshlq_s32(sums, left), multiplier), shift = vnegq_s32(right);
  /* The shift rounds ties up, so a negative value that will be shifted first loses one. */
  high = vsraq_n_s32(high, vandq_s32(high, shift), 31);
  return vaddq_s32(vrshlq_s32(high, shift), zero);
}

INLINE Vector rescale(Vector sums, const Rescale *by) {
  return rescale_by(sums, splat(&by->left), splat(&by->multiplier), splat(&by->right),
                    splat(&by->zero_point));
}

INLINE Vector rescale_lanes(Vector sums, const Activation *by, int first) {
  return rescale_by(sums, load_lanes(by->lefts + first), load_lanes(by->multipliers + first),
                    load_lanes(by->rights + first), splat(&by->rescales[0].zero_point));
}

INLINE void store_bytes(uint8_t *bytes, Vector vector) {
  int16x4_t shorts = vqmovn_s32(vector);
  int32_t four = vget_lane_s32(vreinterpret_s32_s8(vqmovn_s16(vcombine_s16(shorts, shorts))), 0);
  memcpy(bytes, &four, 4);
}

INLINE void look_up(uint8_t *bytes, int count, const uint8_t table[256]) {
#ifdef __aarch64__
  uint8x16x4_t quarters[4];
  UNROLLED for (int i = 0; i < 4; i++) quarters[i] = vld1q_u8_x4(table + 64 * i);
  for (int i = 0; i < count; i += 16) {
    uint8x16_t index = vld1q_u8(bytes + i), states = vqtbl4q_u8(quarters[0], index);
    UNROLLED for (int quarter = 1; quarter < 4; quarter++)
      states |= vqtbl4q_u8(quarters[quarter], index ^ vdupq_n_u8((uint8_t)(64 * quarter)));
    vst1q_u8(bytes + i, states);
  }
#else
  for (int i = 0; i < count; i++) bytes[i] = table[bytes[i]];
#endif
}
