/* A LeNet-5 in int8, written by `lenet5 export --c`. C99, with no heap and no library. */
#ifndef LENET5_MODEL_H
#define LENET5_MODEL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LENET5_OUTPUTS $outputs
#define LENET5_WORK_BYTES $work_bytes

/* Output i is exp(-distances[i] / LENET5_TEMPERATURE) likely, against the same sum over all
 * outputs and over LENET5_RUBBISH, the distance of "none of these". From LENET5_SURE it is sure. */
#define LENET5_TEMPERATURE $temperature
#define LENET5_RUBBISH $rubbish
#define LENET5_SURE $sure

/* The outputs' names, in UTF-8. */
extern const char *const lenet5_labels[LENET5_OUTPUTS];

/* Fills `distances`, and returns the nearest output.
 *
 * `pixels` go row by row from the top left.
$preparation
 *
 * `work` is LENET5_WORK_BYTES of scratch memory, with any alignment and any content. Nothing else
 * is written, so tasks with their own `work` may call at the same time. */
int lenet5_classify(const uint8_t pixels[32 * 32], float distances[LENET5_OUTPUTS], void *work);
$prepare_h
/* In example.c. Returns the number of recorded inputs whose distances are not the desktop's. */
int lenet5_verify(void *work);

#ifdef __cplusplus
}
#endif

#endif
