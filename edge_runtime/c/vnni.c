/* The primitives of portable.c in AVX-512 with VNNI. */
#include "lenet5.h"
#ifdef LENET5_X86
#include <immintrin.h>

#define LANES 16
#define TAPS 4
#define OFFSET 128
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#include "layout.h"

typedef __m512i Vector;

INLINE Vector load_lanes(const void *lanes) { return _mm512_loadu_si512(lanes); }

INLINE Vector splat(const void *lane) { return _mm512_broadcastd_epi32(_mm_loadu_si32(lane)); }

INLINE Vector widened(const uint8_t *states) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)states));
}

INLINE Vector down(const uint8_t *states, int pitch) {
  Vector upper = widened(states) | _mm512_slli_epi32(widened(states + pitch), 8);
  return upper | _mm512_slli_epi32(widened(states + 2 * pitch), 16) |
         _mm512_slli_epi32(widened(states + 3 * pitch), 24);
}

INLINE Vector across(const uint8_t *states) {
  const Vector words = _mm512_setr_epi32(0, 1, 0, 0, 1, 2, 0, 0, 2, 3, 0, 0, 3, 4, 0, 0);
  const Vector bytes = _mm512_set4_epi32(0x06050403, 0x05040302, 0x04030201, 0x03020100);
  Vector row = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)states));
  return _mm512_shuffle_epi8(_mm512_permutexvar_epi32(words, row), bytes);
}

INLINE Vector pairs(const uint8_t *states) {
  return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)states));
}

INLINE Vector dot(Vector sums, Vector states, Vector weights) {
  return _mm512_dpbusd_epi32(sums, states, weights);
}

/* The upper halves of sums × multipliers + rounding. Even and odd lanes multiply apart. */
INLINE Vector high_product(Vector sums, Vector even_by, Vector odd_by, Vector rounding) {
  Vector even = _mm512_add_epi64(_mm512_mul_epi32(sums, even_by), rounding);
  Vector odd = _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(sums, 32), odd_by), rounding);
  return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

INLINE Vector rescale(Vector sums, const Rescale *by) {
  Vector multiplier = splat(&by->multiplier);
  Vector doubled = _mm512_sllv_epi32(_mm512_add_epi32(sums, sums), splat(&by->left));
  Vector high = high_product(doubled, multiplier, multiplier, _mm512_set1_epi64(by->rounding));
  __mmask16 negative = _mm512_cmplt_epi32_mask(sums, splat(&by->negative));
  high = _mm512_mask_sub_epi32(high, negative, high, _mm512_set1_epi32(1));
  return _mm512_add_epi32(_mm512_srav_epi32(high, splat(&by->right)), splat(&by->zero_point));
}

INLINE Vector rescale_lanes(Vector sums, const Activation *by, int first) {
  Vector multipliers = load_lanes(by->multipliers + first), right = load_lanes(by->rights + first);
  Vector doubled = _mm512_sllv_epi32(_mm512_add_epi32(sums, sums), load_lanes(by->lefts + first));
  Vector high = high_product(doubled, multipliers, _mm512_srli_epi64(multipliers, 32),
                             _mm512_set1_epi64(INT64_C(1) << 31));
  Vector zero = _mm512_setzero_si512();
  Vector half = _mm512_srli_epi32(_mm512_sllv_epi32(_mm512_set1_epi32(1), right), 1);
  Vector size = _mm512_srlv_epi32(_mm512_add_epi32(_mm512_abs_epi32(high), half), right);
  Vector rounded = _mm512_mask_sub_epi32(size, _mm512_cmplt_epi32_mask(high, zero), zero, size);
  return _mm512_add_epi32(rounded, splat(&by->rescales[0].zero_point));
}

INLINE void store_bytes(uint8_t *bytes, Vector vector) {
  _mm_storeu_si128((void *)bytes, _mm512_cvtsepi32_epi8(vector));
}

/* Not every CPU with VNNI can permute bytes, so this permutes pairs of entries and picks one.
 * Returns the entry for each short's low byte, in its low byte. */
INLINE Vector entries(Vector shorts, const Vector table[4]) {
  Vector pair = _mm512_srli_epi16(shorts, 1);
  Vector both = _mm512_mask_blend_epi16(_mm512_test_epi16_mask(shorts, _mm512_set1_epi16(128)),
                                        _mm512_permutex2var_epi16(table[0], pair, table[1]),
                                        _mm512_permutex2var_epi16(table[2], pair, table[3]));
  return _mm512_mask_srli_epi16(both, _mm512_test_epi16_mask(shorts, _mm512_set1_epi16(1)), both, 8);
}

INLINE void look_up(uint8_t *bytes, int count, const uint8_t table[256]) {
  Vector quarters[4];
  for (int i = 0; i < 4; i++) quarters[i] = load_lanes(table + 64 * i);
  for (int i = 0; i < count; i += 64) {
    Vector sums = load_lanes(bytes + i), even = entries(sums, quarters);
    Vector odd = _mm512_slli_epi16(entries(_mm512_srli_epi16(sums, 8), quarters), 8);
    _mm512_storeu_si512(bytes + i, _mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, even, odd));
  }
}

#include "network.h"
#include "finder.h"

const Lenet5Path lenet5_vnni = {"vnni", load, run, load_finder, run_finder};
#endif
