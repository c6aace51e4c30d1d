/* A display's ink at one contrast. It is `_inked` of edge_runtime/vision/display_strip.py, which
 * explains the constants. */
#include "filters.h"

enum { FIELD = 32, RIM = 4, ROWS = FIELD + 2 * RIM, CORE = 7, SMOOTH = 5 };
enum { STROKE = 9, BEZEL = 41, NEARBY = 29, FADE = 15 };
enum { DIGIT_COLUMNS = 5, LEAST_CONTRAST = 8 };

/* Each column's strongest ink, averaged over a few rows of the core. */
static void column_levels(const uint8_t *ink, int width, uint8_t *restrict levels) {
  int rows = FIELD - 2 * CORE;
  memset(levels, 0, width);
  for (int y = 0; y < rows; y++) {
    const uint8_t *near[SMOOTH];
    for (int i = 0; i < SMOOTH; i++)
      near[i] = ink + (CORE + mirrored(y + i - SMOOTH / 2, rows)) * width;
    for (int x = 0; x < width; x++) {
      uint16_t sum = SMOOTH / 2;
      for (int i = 0; i < SMOOTH; i++) sum += near[i][x];
      uint8_t mean = sum / SMOOTH;
      levels[x] = mean > levels[x] ? mean : levels[x];
    }
  }
}

/* `grey` is [ROWS, width], from FIELD columns up. `out` is [FIELD + 1, width]: the strip, then its
 * columns' levels. Returns the contrast, or -1 without memory. */
int display_ink(const uint8_t *grey, int width, int light, uint8_t *out) {
  size_t room = (size_t)(ROWS + STROKE) * (width + BEZEL);
  float *gains = malloc(width * sizeof *gains + 3 * room);
  if (!gains) return -1;
  uint8_t *ground = (uint8_t *)(gains + width), *levels = out + FIELD * width;
  Scratch scratch = {width, ground + room, ground + 2 * room};

  ground_of(scratch, grey, ROWS, STROKE, STROKE, light ? LEAST : GREATEST, ground);
  const uint8_t *own = grey + RIM * width, *behind = ground + RIM * width;
  if (light)
    for (int i = 0; i < FIELD * width; i++) out[i] = own[i] - behind[i];
  else
    for (int i = 0; i < FIELD * width; i++) out[i] = darkness(own[i], behind[i]);
  ground_of(scratch, out, FIELD, 1, BEZEL, LEAST, ground);
  for (int i = 0; i < FIELD * width; i++) out[i] -= ground[i];

  column_levels(out, width, levels);
  int counts[256] = {0}, contrast = 255;
  for (int x = 0; x < width; x++) counts[levels[x]]++;
  for (int reached = counts[255]; reached < DIGIT_COLUMNS;) reached += counts[--contrast];
  extreme(scratch, levels, 1, 1, NEARBY, GREATEST, ground);
  for (int x = 0; x < width; x++) {
    int sum = 0;
    for (int i = -FADE / 2; i <= FADE / 2; i++) sum += ground[mirrored(x + i, width)];
    float level = sqrtf((float)sum / FADE * contrast);
    gains[x] = 250 / (level > LEAST_CONTRAST ? level : LEAST_CONTRAST);
  }
  for (int y = 0; y < FIELD; y++)
    for (int x = 0; x < width; x++) out[y * width + x] = rounded(out[y * width + x] * gains[x]);
  free(gains);
  return contrast;
}
