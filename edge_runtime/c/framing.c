/* The band of a box that holds a row of digits. It is `_best_band` of
 * edge_runtime/vision/framing.py, which explains the constants. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 40, BLOCKS = 8, WIDEST = 4 * ROWS, LEAST_ROWS = 11 };

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void richness(const uint8_t *grey, int width, const uint8_t roots[256], int blocks[][BLOCKS]) {
  uint8_t edges[ROWS][WIDEST] = {0}, least[WIDEST];
  for (int y = 0; y < ROWS; y++, grey += width)
    for (int x = 1; x < width - 1; x++) edges[y][x] = abs(grey[x + 1] - grey[x - 1]);
  memset(least, 255, sizeof least);
  for (int y = 2; y < ROWS - 2; y++)
    for (int x = 0; x < WIDEST; x++) least[x] = edges[y][x] < least[x] ? edges[y][x] : least[x];
  for (int y = 0, each = width / BLOCKS; y < ROWS; y++) {
    for (int x = 0; x < WIDEST; x++) edges[y][x] -= edges[y][x] < least[x] ? edges[y][x] : least[x];
    for (int block = 0; block < BLOCKS; block++) {
      int sum = 0;
      for (int x = 0; x < each; x++) sum += roots[edges[y][block * each + x]];
      blocks[y][block] = sum;
    }
  }
}

/* `grey` is [ROWS, width], and BLOCKS divides its width. `lines` is [count, ROWS, BLOCKS]: the
 * blocks along each sloping line. Returns the slope's index, the top and the bottom, a byte each. */
int best_band(const uint8_t *grey, int width, const uint8_t roots[256],
              const int16_t lines[][ROWS][BLOCKS], const double *worths, int count, double bar) {
  int blocks[ROWS][BLOCKS], rows[ROWS], ranked[ROWS], band = 0;
  const int *flat = (const int *)blocks;
  double cost = 0, most = -1e30;
  richness(grey, width, roots, blocks);
  for (int slope = 0; slope < count; slope++) {
    for (int y = 0; y < ROWS; y++) {
      rows[y] = 0;
      for (int block = 0; block < BLOCKS; block++) rows[y] += flat[lines[slope][y][block]];
    }
    if (!slope) {
      qsort(memcpy(ranked, rows, sizeof rows), ROWS, sizeof *rows, ascending);
      double low = ranked[1], high = ranked[ROWS - (LEAST_ROWS + 1) / 2];
      cost = bar * high + (1 - bar) * (low < high / 2 ? low : high / 2);
    }
    double sums[ROWS + 1] = {0};
    for (int y = 0; y < ROWS; y++) sums[y + 1] = sums[y] + (rows[y] - cost);
    for (int bottom = LEAST_ROWS, top = 0; bottom <= ROWS; bottom++) {
      if (sums[bottom - LEAST_ROWS] < sums[top]) top = bottom - LEAST_ROWS;
      double gain = (sums[bottom] - sums[top]) * worths[slope];
      if (gain > most) most = gain, band = slope << 16 | top << 8 | bottom;
    }
  }
  return band;
}
