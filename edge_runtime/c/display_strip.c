/* A display's ink at one contrast. It is `_inked` of edge_runtime/vision/display_strip.py, which
 * explains the constants. On so small a picture, OpenCV's time goes to being called. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FIELD = 32, RIM = 4, ROWS = FIELD + 2 * RIM, CORE = 7, SMOOTH = 5 };
enum { STROKE = 9, BEZEL = 41, NEARBY = 29, FADE = 15 };
enum { DIGIT_COLUMNS = 5, LEAST_CONTRAST = 8, DARK = 24 };
enum { GREATEST = 0, LEAST = 255 }; /* With its bits flipped, the least is the greatest. */

typedef struct {
  int width;
  uint8_t *one, *other; /* Each has room for the picture with the widest margins. */
} Scratch;

static void greater(uint8_t *restrict out, const uint8_t *restrict in, int size, int apart) {
  for (int i = 0; i < size; i++) out[i] = in[i] > in[i + apart] ? in[i] : in[i + apart];
}

/* The greatest or least level in a window round each pixel. Each pass doubles the window. */
static void extreme(Scratch s, const uint8_t *in, int rows, int tall, int wide, uint8_t flip,
                    uint8_t *out) {
  int width = s.width, pitch = width + wide - 1, size = (rows + tall - 1) * pitch;
  memset(s.one, 0, size);
  for (int y = 0; y < rows; y++) {
    uint8_t *row = s.one + (y + tall / 2) * pitch + wide / 2;
    for (int x = 0; x < width; x++) row[x] = in[y * width + x] ^ flip;
  }
  for (int down = 0; down < 2; down++)
    for (int covered = 1, wanted = down ? tall : wide; covered < wanted; covered *= 2) {
      int apart = (2 * covered < wanted ? covered : wanted - covered) * (down ? pitch : 1);
      greater(s.other, s.one, size -= apart, apart);
      s = (Scratch){width, s.other, s.one};
    }
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < width; x++) out[y * width + x] = s.one[y * pitch + x] ^ flip;
}

/* An opening if `first` is LEAST, else a closing. */
static void ground_of(Scratch s, const uint8_t *in, int rows, int tall, int wide, uint8_t first,
                      uint8_t *out) {
  extreme(s, in, rows, tall, wide, first, out);
  extreme(s, out, rows, tall, wide, ~first, out);
}

/* To the nearest level, and a half to the even one. Floats near 2^23 have no fraction. */
static inline int rounded(float value) {
  int level = (int)(value + 0x1.8p23f) - 0xc00000;
  return level < 255 ? level : 255;
}

static inline int mirrored(int at, int size) { return at < size ? abs(at) : 2 * size - 2 - at; }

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
    for (int i = 0; i < FIELD * width; i++) {
      int lit = rounded((behind[i] + DARK) * (255.f / (255 + DARK)));
      out[i] = rounded((behind[i] - own[i]) * 255.f / lit);
    }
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
