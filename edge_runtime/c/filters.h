/* Filters of small pictures of bytes, which give what OpenCV's do. On so small a picture, OpenCV's
 * time goes to being called. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GREATEST = 0, LEAST = 255 }; /* With its bits flipped, the least is the greatest. */

typedef struct {
  int width;
  uint8_t *one, *other; /* Each has room for the picture with the widest margins. */
} Scratch;

static inline void greater(uint8_t *restrict out, const uint8_t *restrict in, int size, int apart) {
  for (int i = 0; i < size; i++) out[i] = in[i] > in[i + apart] ? in[i] : in[i + apart];
}

/* The greatest or least level in a window round each pixel. Each pass doubles the window. */
static inline void extreme(Scratch s, const uint8_t *in, int rows, int tall, int wide, uint8_t flip,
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
static inline void ground_of(Scratch s, const uint8_t *in, int rows, int tall, int wide, uint8_t first,
                      uint8_t *out) {
  extreme(s, in, rows, tall, wide, first, out);
  extreme(s, out, rows, tall, wide, ~first, out);
}

/* To the nearest level, and a half to the even one. Floats near 2^23 have no fraction. */
static inline int rounded(float value) {
  int level = (int)(value + 0x1.8p23f) - 0xc00000;
  return level < 255 ? level : 255;
}

static inline int mirrored(int at, int size) {
  while (at < 0 || at >= size) at = at < 0 ? -at : 2 * size - 2 - at;
  return at;
}

/* How much darker a pixel is than its ground. `DARK` keeps noise in black areas from being ink. */
static inline int darkness(int grey, int ground) {
  enum { DARK = 24 };
  return rounded((ground - grey) * 255.f / rounded((ground + DARK) * (255.f / (255 + DARK))));
}
