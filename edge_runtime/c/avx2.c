/* The primitives of portable.c in AVX2. Its byte multiply saturates, so taps are 16 bits wide. */
#include "lenet5.h"
#ifdef LENET5_X86
#include <immintrin.h>

#define LANES 8
#define TAPS 2
#define OFFSET 128
#define TARGET __attribute__((target("avx2")))
#include "layout.h"

typedef __m256i Vector;

INLINE Vector load_lanes(const void *lanes) { return _mm256_loadu_si256(lanes); }

INLINE Vector splat(const void *lane) { return _mm256_broadcastd_epi32(_mm_loadu_si32(lane)); }

INLINE Vector down(const uint8_t *states, int pitch) {
  return _mm256_cvtepu8_epi16(
      _mm_unpacklo_epi8(_mm_loadu_si64(states), _mm_loadu_si64(states + pitch)));
}

INLINE Vector across(const uint8_t *states) {
  const Vector spread = _mm256_setr_epi8(0, -1, 1, -1, 1, -1, 2, -1, 2, -1, 3, -1, 3, -1, 4, -1, //
                                         4, -1, 5, -1, 5, -1, 6, -1, 6, -1, 7, -1, 7, -1, 8, -1);
  Vector both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)states));
  return _mm256_shuffle_epi8(both, spread);
}

INLINE Vector pairs(const uint8_t *states) {
  return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)states));
}

INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  sums = _mm256_add_epi32(sums, _mm256_madd_epi16(states, weights));
  __asm__("" : "+x"(sums)); /* Else GCC multiplies everything first, and runs out of registers. */
  return sums;
}

/* The finder's states have seven bits, so here the byte multiply never saturates. */
INLINE void byte_dots(int count, int ways, Vector sums[], const Vector states[], const Vector weights[]) {
  UNROLLED for (int i = 0; i < count; i++)
    sums[i % ways] = dot(sums[i % ways], _mm256_maddubs_epi16(states[i], weights[i]), _mm256_set1_epi16(1));
}

/* The upper halves of sums × multipliers + rounding. Even and odd lanes multiply apart. */
INLINE Vector high_product(Vector sums, Vector even_by, Vector odd_by, Vector rounding) {
  Vector even = _mm256_add_epi64(_mm256_mul_epi32(sums, even_by), rounding);
  Vector odd = _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(sums, 32), odd_by), rounding);
  return _mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA);
}

INLINE Vector rescale(Vector sums, const Rescale *by) {
  Vector multiplier = splat(&by->multiplier);
  Vector doubled = _mm256_sllv_epi32(_mm256_add_epi32(sums, sums), splat(&by->left));
  Vector high = high_product(doubled, multiplier, multiplier, _mm256_set1_epi64x(by->rounding));
  high = _mm256_add_epi32(high, _mm256_cmpgt_epi32(splat(&by->negative), sums));
  return _mm256_add_epi32(_mm256_srav_epi32(high, splat(&by->right)), splat(&by->zero_point));
}

INLINE Vector rescale_lanes(Vector sums, const Activation *by, int first) {
  Vector multipliers = load_lanes(by->multipliers + first), right = load_lanes(by->rights + first);
  Vector doubled = _mm256_sllv_epi32(_mm256_add_epi32(sums, sums), load_lanes(by->lefts + first));
  Vector high = high_product(doubled, multipliers, _mm256_srli_epi64(multipliers, 32),
                             _mm256_set1_epi64x(INT64_C(1) << 31));
  Vector half = _mm256_srli_epi32(_mm256_sllv_epi32(_mm256_set1_epi32(1), right), 1);
  Vector size = _mm256_srlv_epi32(_mm256_add_epi32(_mm256_abs_epi32(high), half), right);
  return _mm256_add_epi32(_mm256_sign_epi32(size, high), splat(&by->rescales[0].zero_point));
}

INLINE void store_bytes(uint8_t *bytes, Vector vector) {
  __m128i shorts =
      _mm_packs_epi32(_mm256_castsi256_si128(vector), _mm256_extracti128_si256(vector, 1));
  _mm_storeu_si64(bytes, _mm_packs_epi16(shorts, shorts));
}

/* A shuffle reads 16 entries, and gives 0 for a negative index. So a byte's index counts down by
 * 16, and the differences between neighbouring rows of the table add up to its own row. */
INLINE void look_up(uint8_t *bytes, int count, const uint8_t table[256]) {
  Vector steps[16];
  for (int row = 0; row < 16; row++) {
    __m128i step = _mm_loadu_si128((const void *)(table + 16 * row));
    if (row % 8) step = _mm_xor_si128(step, _mm_loadu_si128((const void *)(table + 16 * row - 16)));
    steps[row] = _mm256_broadcastsi128_si256(step);
  }
  for (int i = 0; i < count; i += 32) {
    Vector sums = load_lanes(bytes + i), index = _mm256_and_si256(sums, _mm256_set1_epi8(127));
    Vector positive = _mm256_setzero_si256(), negative = positive;
    UNROLLED for (int row = 0; row < 8; row++) {
      positive = _mm256_xor_si256(positive, _mm256_shuffle_epi8(steps[row], index));
      negative = _mm256_xor_si256(negative, _mm256_shuffle_epi8(steps[8 + row], index));
      index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256((void *)(bytes + i), _mm256_blendv_epi8(positive, negative, sums));
  }
}

#include "network.h"
#include "finder.h"

const Lenet5Path lenet5_avx2 = {"avx2", load, run, load_finder, run_finder};
#endif
