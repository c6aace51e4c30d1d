/* The output layer, for the delegate and the native engine alike. docs/arithmetic.md derives it. */
#ifndef RBF_H
#define RBF_H

#include <stdint.h>

enum { UNITS = 84, PROTOTYPE_STEPS = 16 };
#define RBF_STEP (1.7159 / 128 / PROTOTYPE_STEPS)

/* `states` are F6's, times PROTOTYPE_STEPS. Places past UNITS must be 0 on both sides. */
static inline __attribute__((always_inline)) float
rbf_distance(const int16_t *states, const int16_t *prototype, int length) {
  int32_t sum = 0;
  for (int unit = 0; unit < length; unit++) {
    int16_t difference = (int16_t)(states[unit] - prototype[unit]);
    sum += difference * difference;
  }
  return (float)sum * (float)(RBF_STEP * RBF_STEP);
}

#endif
