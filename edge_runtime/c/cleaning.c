/* A word's ink, cleaned and measured. These are the steps of edge_runtime/vision/ink.py and
 * cleaning.py, which explain them and their constants. */
#include "filters.h"

enum { ROWS = 56, HEIGHT = 30, RIM = 5, BODY = ROWS - 2 * RIM, CORE = 9 };
enum { INK = 80, KEPT = 200, GRAIN = 25, FADE = 9, WIDEST_STROKE = 15 };
enum { LOWEST = 20, TAILED = 36, HIGHEST = 42 };
static const float MASKED = 0.25f, MOST_GAIN = 3, MIDDLE = (ROWS - 1) / 2.f;
static const double FAINTEST = 0.2, THINNEST = 1.9, BOLDEST = 5.4;

typedef struct {
  int left, top, right, bottom; /* The last two lie past it. */
} Box;

typedef struct {
  int width;
  Scratch scratch;
  uint8_t *strokes, *levels, *nearby;
  int *pixels; /* Of the marks, one mark after the other. */
  float *gains;
} Work;

/* The lowest level that, with all below it, has this many pixels. */
static int level_of(const int counts[256], double wanted) {
  int level = 0;
  for (int reached = counts[0]; reached < wanted && level < 255;) reached += counts[++level];
  return level;
}

/* `out` is [2, rows, width]: the ink, then the paper. Returns 0 without memory. */
int ink_and_paper(const uint8_t *grey, int rows, int width, int widest, uint8_t *restrict out) {
  size_t room = (size_t)(rows + widest) * (width + widest);
  uint8_t *memory = malloc(2 * room), *paper = out + rows * width;
  if (!memory) return 0;
  ground_of((Scratch){width, memory, memory + room}, grey, rows, widest, widest, GREATEST, paper);
  for (int i = 0; i < rows * width; i++) out[i] = darkness(grey[i], paper[i]);
  int counts[256] = {0};
  for (int y = 0; y < rows; y += 2)
    for (int x = 0; x < width; x += 2) counts[out[y * width + x]]++;
  uint8_t grain = level_of(counts, 0.4 * ((rows + 1) / 2 * ((width + 1) / 2)));
  for (int i = 0; i < rows * width; i++) out[i] = out[i] > grain ? out[i] - grain : 0;
  free(memory);
  return 1;
}

static void find_strokes(Work work, const uint8_t *ink, uint8_t least) {
  for (int i = 0; i < ROWS * work.width; i++) work.strokes[i] = ink[i] > least;
}

/* Put the pixels of the next connected component from `*start` on into `pixels`, and set them to 2
 * in the strokes. Returns their count, which is 0 after the last. */
static int next_mark(Work work, int *start, int *pixels, Box *box) {
  int width = work.width, count = 1;
  uint8_t *first = memchr(work.strokes + *start, 1, ROWS * width - *start);
  if (!first) return 0;
  *first = 2, pixels[0] = *start = first - work.strokes, *box = (Box){width, ROWS, 0, 0};
  for (int done = 0; done < count; done++) {
    int y = pixels[done] / width, x = pixels[done] % width;
    if (x < box->left) box->left = x;
    if (y < box->top) box->top = y;
    if (x >= box->right) box->right = x + 1;
    if (y >= box->bottom) box->bottom = y + 1;
    for (int row = y - (y > 0); row <= y + (y < ROWS - 1); row++)
      for (int at = row * width + x - (x > 0); at <= row * width + x + (x < width - 1); at++) {
        int is_new = work.strokes[at] == 1; /* A branch here could not be foreseen. */
        work.strokes[at] += is_new, pixels[count] = at, count += is_new;
      }
  }
  return count;
}

static inline uint8_t masked(uint8_t ink, uint8_t mask) { return (uint16_t)(ink * mask + 127) / 255; }

static int contrast_of(Work work, const uint8_t *ink, const uint8_t *mask) {
  int width = work.width, total = BODY * width, paler = 0;
  uint8_t *restrict writing = work.strokes;
  for (int i = 0; i < total; i++) writing[i] = masked(ink[RIM * width + i], mask[RIM * width + i]);
  /* Most pixels are 0, and counting them in one place would make each wait for the one before. */
  int parts[4][256] = {0}, counts[256];
  for (int i = 0; i < total; i++) parts[i % 4][writing[i]]++;
  for (int i = 0; i < 256; i++) counts[i] = parts[0][i] + parts[1][i] + parts[2][i] + parts[3][i];
  for (int level = 0.35 * level_of(counts, total - HEIGHT / 2); level >= 0; level--)
    paler += counts[level];
  int full = level_of(counts, paler + 0.8 * (total - paler));
  return full > 6 ? full : 6;
}

static void unmask_digits(Work work, uint8_t *mask, Box inside) {
  int width = work.width, dimmed = 0;
  for (int i = 0; i < ROWS * width; i++) dimmed += work.strokes[i] & (mask[i] <= KEPT);
  Box box;
  for (int start = 0; dimmed >= LOWEST && next_mark(work, &start, work.pixels, &box);) {
    if (box.right - box.left > HIGHEST || box.left <= inside.left || box.right >= inside.right) continue;
    int height = box.bottom - box.top, sum = 0, count = 0;
    int ends = (box.top > inside.top) + (box.bottom < inside.bottom);
    for (int y = box.top; y < box.bottom; y++)
      for (int at = y * width + box.left; at < y * width + box.right; at++)
        if (work.strokes[at]) sum += mask[at], count++;
    int is_centred = fabsf((box.top + box.bottom) / 2.f - MIDDLE) < HEIGHT / 4.f;
    int stands_free = ends == 2 && is_centred && height >= LOWEST && height <= HIGHEST;
    int is_own = ends == 2 || (ends == 1 && inside.bottom - inside.top == ROWS);
    int has_tail = is_own && height > TAILED && box.right - box.left < TAILED && sum > KEPT / 2 * count;
    if (has_tail || (stands_free && sum < KEPT * count))
      for (int y = box.top - (box.top > 0); y < box.bottom + (box.bottom < ROWS); y++)
        memset(mask + y * width + box.left - 1, 255, box.right - box.left + 2);
  }
}

static void one_contrast(Work work, uint8_t *restrict ink, const uint8_t *mask, int full) {
  int width = work.width;
  uint8_t *restrict levels = memset(work.levels, 0, width);
  for (int y = RIM; y < ROWS - RIM; y++)
    for (int x = 0; x < width; x++) {
      uint8_t level = masked(ink[y * width + x], mask[y * width + x]);
      levels[x] = level > levels[x] ? level : levels[x];
    }
  extreme(work.scratch, levels, 1, 1, HEIGHT / 2, GREATEST, work.nearby);
  for (int x = 0; x < width; x++) {
    int sum = FADE / 2;
    for (int i = -FADE / 2; i <= FADE / 2; i++) sum += work.nearby[mirrored(x + i, width)];
    work.gains[x] = fmaxf(fminf((float)(0.9 * full) / (sum / FADE + 1), MOST_GAIN) - 1, 0);
  }
  for (int y = 0; y < ROWS; y++)
    for (int x = 0; x < width; x++) {
      float share = mask[y * width + x] * (1 / 255.f);
      float weight = MASKED + (1 - MASKED) * share + share * share * share * work.gains[x];
      int level = rounded(ink[y * width + x] * weight * (275.f / full) - GRAIN);
      ink[y * width + x] = level > 0 ? level : 0;
    }
}

static double one_pen(Work work, uint8_t *ink) {
  int width = work.width, area = 0, outline = 0;
  find_strokes(work, ink, INK + 15);
  for (int y = RIM; y < ROWS - RIM; y++) {
    const uint8_t *row = work.strokes + y * width, *above = y > RIM ? row - width : row;
    for (int x = 0; x < width; x++) area += row[x], outline += row[x] > above[x];
    for (int x = 1; x < width; x++) outline += row[x] > row[x - 1];
  }
  double pen = 1.25 * area / (outline ? outline : 1);
  if (pen < THINNEST) extreme(work.scratch, ink, ROWS, 2, 2, GREATEST, ink);
  if (pen > BOLDEST)
    extreme(work.scratch, ink, ROWS, 1, fmin(2 + pen - BOLDEST, WIDEST_STROKE), LEAST, ink);
  return pen;
}

/* Returns the count of points. `extent` gets the top and the bottom row of those that cross the middle. */
static int stroke_points(Work work, const uint8_t *ink, float *points, double extent[2]) {
  int width = work.width, rows[256] = {0}, body = 0, count = 0, size;
  Box box;
  find_strokes(work, ink, INK);
  for (int start = 0; (size = next_mark(work, &start, work.pixels, &box));)
    if (box.top < ROWS / 2 + CORE && box.bottom > ROWS / 2 - CORE)
      for (body += size; size--;) work.strokes[work.pixels[size]] = 3;
  for (int y = 0; y < ROWS; y++)
    for (int x = 0; x < width; x++) {
      int kind = work.strokes[y * width + x];
      if (!kind) continue;
      int is_body = kind == 3 || !body;
      rows[y] += is_body;
      if (is_body || fabs(y - MIDDLE) < 0.65 * HEIGHT) points[2 * count] = x, points[2 * count++ + 1] = y;
    }
  if (!body) body = count;
  extent[0] = level_of(rows, (int)(0.025 * body) + 1), extent[1] = level_of(rows, (int)(0.975 * body) + 1);
  return count;
}

static double slant_of(const uint8_t *ink, int width) {
  int64_t across = 0, both = 0;
  for (int y = 0; y < ROWS; y++) {
    const uint8_t *up = ink + mirrored(y - 1, ROWS) * width, *row = ink + y * width;
    const uint8_t *down = ink + mirrored(y + 1, ROWS) * width;
    /* So many columns' sums fit 32 bits. The first and the last column have no gradient across. */
    for (int start = 1; start < width - 1; start += 1024) {
      int squares = 0, products = 0, end = start + 1024 < width - 1 ? start + 1024 : width - 1;
      for (int x = start; x < end; x++) {
        int16_t dx = up[x + 1] - up[x - 1] + 2 * (row[x + 1] - row[x - 1]) + down[x + 1] - down[x - 1];
        int16_t dy = down[x - 1] - up[x - 1] + 2 * (down[x] - up[x]) + down[x + 1] - up[x + 1];
        squares += dx * dx, products += dx * dy;
      }
      across += squares, both += products;
    }
  }
  return -(double)both / (across + 1);
}

/* `ink` and `mask` are [ROWS, width], and both are changed. `points` has room for x and y of each
 * pixel. `measures` gets the contrast, the pen, the slant, and the top and the bottom row.
 * Returns the count of points, or -1 without memory. */
int clean_ink(uint8_t *ink, uint8_t *mask, int width, int left, int top, int across, int down,
              float *points, double measures[5]) {
  if (width < 1) return 0;
  size_t size = (size_t)ROWS * width, room = (size_t)(ROWS + 1) * (width + WIDEST_STROKE);
  int *pixels = malloc((size + 1) * sizeof(int) + width * sizeof(float) + size + 2 * width + 2 * room);
  if (!pixels) return -1;
  float *gains = (float *)(pixels + size + 1);
  uint8_t *strokes = (uint8_t *)(gains + width), *levels = strokes + size, *spare = levels + 2 * width;
  Work work = {width, {width, spare, spare + room}, strokes, levels, levels + width, pixels, gains};

  int full = contrast_of(work, ink, mask);
  find_strokes(work, ink, FAINTEST * full);
  unmask_digits(work, mask, (Box){left, top, left + across, top + down});
  one_contrast(work, ink, mask, full);
  measures[0] = full, measures[1] = one_pen(work, ink), measures[2] = slant_of(ink, width);
  int count = stroke_points(work, ink, points, measures + 3);
  free(pixels);
  return count;
}
