/* The primitives in plain C. The other paths do the same with vector instructions. */
#define LANES 8
#define TAPS 2
#define OFFSET 128
#define TARGET
#include "layout.h"

/* Each lane is one sum, or one cell of TAPS states or weights. */
typedef union {
  int32_t sums[LANES];
  Tap taps[LANES * TAPS];
  int8_t bytes[LANES * 4];
} Vector;

INLINE Vector load_lanes(const void *lanes) {
  Vector vector;
  memcpy(&vector, lanes, sizeof vector);
  return vector;
}

/* The same 32 bits in every lane. */
INLINE Vector splat(const void *lane) {
  Vector vector;
  for (int i = 0; i < LANES; i++) memcpy(&vector.sums[i], lane, 4);
  return vector;
}

/* Lane i gets state i and those below it. */
INLINE Vector down(const uint8_t *states, int pitch) {
  Vector vector;
  for (int i = 0; i < LANES; i++)
    for (int tap = 0; tap < TAPS; tap++) vector.taps[i * TAPS + tap] = states[i + tap * pitch];
  return vector;
}

/* Lane i gets state i and those to its right. */
INLINE Vector across(const uint8_t *states) { return down(states, 1); }

/* Lane i starts with states 2i and 2i + 1. */
INLINE Vector pairs(const uint8_t *states) {
  Vector vector;
  for (int i = 0; i < 2 * LANES; i++) vector.taps[i] = states[i];
  return vector;
}

/* Each sum gains its lane's states times its lane's weights. */
INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  for (int i = 0; i < LANES; i++)
    sums.sums[i] += states.taps[2 * i] * weights.taps[2 * i] +
                    states.taps[2 * i + 1] * weights.taps[2 * i + 1];
  return sums;
}

/* `count` dot products of four bytes a lane, for the finder, added in turn to `ways` sums. */
INLINE void byte_dots(int count, int ways, Vector sums[], const Vector states[], const Vector weights[]) {
  for (int i = 0; i < count; i++)
    for (int lane = 0; lane < LANES; lane++)
      for (int tap = 0; tap < 4; tap++)
        sums[i % ways].sums[lane] += states[i].bytes[tap] * weights[i].bytes[4 * lane + tap];
}

INLINE int32_t rescale_one(int32_t sum, const Rescale *by) {
  int64_t product = (int64_t)(int32_t)((uint32_t)sum << (by->left + 1)) * by->multiplier;
  return (((int32_t)((product + by->rounding) >> 32) - (sum < by->negative)) >> by->right) +
         by->zero_point;
}

/* From sums to the scale of the tanh's input, all lanes alike. */
INLINE Vector rescale(Vector sums, const Rescale *by) {
  for (int i = 0; i < LANES; i++) sums.sums[i] = rescale_one(sums.sums[i], by);
  return sums;
}

/* The same, where lane i is map `first` + i. */
INLINE Vector rescale_lanes(Vector sums, const Activation *by, int first) {
  for (int i = 0; i < LANES; i++) sums.sums[i] = rescale_one(sums.sums[i], &by->rescales[first + i]);
  return sums;
}

/* Each lane, clipped to int8. */
INLINE void store_bytes(uint8_t *bytes, Vector vector) {
  for (int i = 0; i < LANES; i++) {
    int32_t sum = vector.sums[i];
    bytes[i] = (uint8_t)(sum < -128 ? -128 : sum > 127 ? 127 : sum);
  }
}

/* The tanh, in place. It may go on to the next multiple of 64. */
INLINE void look_up(uint8_t *bytes, int count, const uint8_t table[256]) {
  for (int i = 0; i < count; i++) bytes[i] = table[bytes[i]];
}

#include "network.h"
#include "finder.h"

const Lenet5Path lenet5_portable = {"portable", load, run, load_finder, run_finder};
