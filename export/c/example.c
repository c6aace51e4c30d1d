/* `lenet5 verify` for a board: replays recorded inputs, and compares with the desktop's distances.
 *
 *   cc -O2 example.c lenet5_model.c -o example && ./example
 *
 * Arduino and ESP-IDF have their own main(). Call lenet5_verify() there. */
#include "lenet5_model.h"

#define RECORDS $records

static const uint8_t inputs[RECORDS][32 * 32] = {
$inputs
};

static const float recorded[RECORDS][LENET5_OUTPUTS] = {
$distances
};

static const int answers[RECORDS] = {$answers};

static int is_as_recorded(int record, void *work) {
  float distances[LENET5_OUTPUTS];
  int equal = lenet5_classify(inputs[record], distances, work) == answers[record];
  for (int output = 0; output < LENET5_OUTPUTS; output++)
    equal &= distances[output] == recorded[record][output];
  return equal;
}

int lenet5_verify(void *work) {
  int failures = 0;
  for (int record = 0; record < RECORDS; record++) failures += !is_as_recorded(record, work);
  return failures;
}

#if !defined(ARDUINO) && !defined(ESP_PLATFORM) && !defined(LENET5_NO_MAIN)
#if __STDC_HOSTED__
#include <stdio.h>
#else
#define puts(text) (void)(text)
#endif

int main(void) {
  static uint8_t work[LENET5_WORK_BYTES];
  const int failures = lenet5_verify(work);
  puts(failures ? "FAILED: the distances are not the desktop's."
                : "Passed: all $records recorded inputs give the desktop's distances.");
  return failures != 0;
}
#endif
