/* Runs one case through every path of this CPU, with no Python, so that it can be cross-compiled
 * and sanitised. It reads the case from standard input (see tests/edge_runtime/test_c.py) and
 * writes, for each path, its name and then the distances of each input and the finder's maps. */
#include <stdio.h>
#include <stdlib.h>

#include "lenet5.h"

static void *owned[1024];
static int owned_count;

/* Each block has an allocation of exactly its size, so the sanitiser sees any overreach. */
static void *block(void) {
  uint32_t size;
  if (fread(&size, sizeof size, 1, stdin) != 1) exit(2);
  void *content = owned[owned_count++] = malloc(size);
  if (fread(content, 1, size, stdin) != size) exit(2);
  return content;
}

static int32_t number(void) { return *(int32_t *)block(); }

int main(void) {
  Lenet5Layer layers[6];
  for (Lenet5Layer *layer = layers; layer < layers + 6; layer++) {
    layer->weights = block();
    layer->biases = block();
    layer->multipliers = block();
    layer->exponents = block();
    layer->table = block();
    layer->input_zero_point = number();
    layer->zero_point = number();
  }
  const int16_t *prototypes = block();
  int labels = number(), inputs = number(), first = owned_count;
  for (int i = 0; i < 3 * inputs; i++) block();
  int last = owned_count, depth = number();
  Lenet5FinderLayer stack[32];
  for (Lenet5FinderLayer *layer = stack; layer < stack + depth; layer++) {
    layer->weights = block();
    layer->biases = block();
    layer->multipliers = block();
    int32_t *shape = block();
    layer->maps = shape[0], layer->size = shape[1], layer->inputs = shape[3];
    layer->stride = number();
    layer->skip = number();
  }
  const float *scales = block();
  const int32_t *sides = block();
  const int8_t *detail = block();
  const Lenet5Path *path;
  for (int index = 0; (path = lenet5_path(index)); index++) {
    void *network = path->load(layers, prototypes, labels);
    printf("%s\n", path->name);
    for (void **input = owned + first; input < owned + last; input += 3) {
      size_t count = *(uint32_t *)input[0], width = *(uint32_t *)input[1];
      size_t size = count * ((width - 28) / 4) * (size_t)labels * sizeof(float);
      float *distances = malloc(size);
      path->run(network, input[2], count, width, distances);
      fwrite(distances, 1, size, stdout);
      free(distances);
    }
    lenet5_free(network);
    void *finder = path->load_finder(stack, depth, scales);
    size_t size = (size_t)(stack[depth - 1].maps * sides[0] * sides[1] / 16) * sizeof(float);
    float *maps = malloc(size);
    if (!path->run_finder(finder, detail, sides[0], sides[1], maps)) return 3;
    fwrite(maps, 1, size, stdout);
    free(maps);
    lenet5_free(finder);
  }
  return 0;
}
