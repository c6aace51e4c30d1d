
/* Local contrast normalisation, as the model was trained with. */
enum { REACH = $reach };

$tables

/* Blurs one row or column of 32 numbers, in place. */
static void blur_line(float *line, int stride, float *copy) {
  for (int i = 0; i < 32; i++) copy[i] = line[i * stride];
  for (int i = 0; i < 32; i++) {
    float sum = gaussian[0] * copy[i];
    for (int j = 1; j <= REACH && j <= i; j++) sum += gaussian[j] * copy[i - j];
    for (int j = 1; j <= REACH && j < 32 - i; j++) sum += gaussian[j] * copy[i + j];
    line[i * stride] = sum * gaussian_shares[i];
  }
}

/* One row of the local mean, less 128. It is worked out twice, which saves a second plane. */
static void mean_row(const uint8_t *grey, int y, float *mean, float *copy) {
  const int top = y > REACH ? y - REACH : 0, bottom = y + REACH < 32 ? y + REACH : 31;
  for (int x = 0; x < 32; x++) {
    float sum = 0;
    for (int j = top; j <= bottom; j++)
      sum += gaussian[j > y ? j - y : y - j] * tone[grey[32 * j + x]];
    mean[x] = sum * gaussian_shares[y];
  }
  blur_line(mean, 1, copy);
}

/* Halving the exponent gives a first guess, and Newton's method the rest. */
static float square_root(float square) {
  union { float value; uint32_t bits; } root = {square};
  root.bits = (root.bits >> 1) + 0x1fc00000;
  for (int i = 0; i < 3; i++) root.value = 0.5f * (root.value + square / root.value);
  return root.value;
}

typedef char plane_fits[sizeof(float[34 * 32]) + 3 <= LENET5_WORK_BYTES ? 1 : -1];

void lenet5_prepare(uint8_t pixels[32 * 32], void *work) {
  float *plane = (float *)aligned(work), *mean = plane + 32 * 32, *copy = mean + 32, usual = 0;
  for (int y = 0; y < 32; y++) {
    mean_row(pixels, y, mean, copy);
    for (int x = 0; x < 32; x++) {
      const float detail = tone[pixels[32 * y + x]] - mean[x];
      plane[32 * y + x] = detail * detail;
    }
    blur_line(plane + 32 * y, 1, copy);
  }
  for (int x = 0; x < 32; x++) blur_line(plane + x, 32, copy);
  for (int i = 0; i < 32 * 32; i++) usual += plane[i] = square_root(plane[i]);
  usual *= $least / (32 * 32);
  for (int y = 0; y < 32; y++) {
    mean_row(pixels, y, mean, copy);
    for (int x = 0, i = 32 * y; x < 32; x++, i++) {
      const float detail = tone[pixels[i]] - mean[x];
      const float spread = (plane[i] > usual ? plane[i] : usual) + $floor;
      plane[i] = 128.5f + $gain * detail / spread + $brightness * mean[x];
    }
  }
  for (int i = 0; i < 32 * 32; i++)
    pixels[i] = (uint8_t)(plane[i] < 0 ? 0 : plane[i] > 255 ? 255 : plane[i]);
}
