/* A bare Cortex-M under QEMU, with no C library. It runs the example's check, then classifies the
 * file `inputs` into the file `results`, both through semihosting. */
#include "lenet5_model.h"

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x18, FINISHED = 0x20026, FAULT = 0x20023 };
enum { PAINT = 0x5a6b7c1d, LOOPS = 500000 };

#define SYSTICK ((volatile uint32_t *)0xE000E010) /* Control, reload, count. It counts down. */
#define CPACR (*(volatile uint32_t *)0xE000ED88)

extern uint32_t stack_limit[];

static uint8_t pixels[32 * 32];
static uint8_t work[LENET5_WORK_BYTES + 1];
static struct {
  float distances[LENET5_OUTPUTS];
  uint32_t nearest, ticks, ticks_a_million, stack_bytes;
} result;

static uintptr_t host(uintptr_t operation, uintptr_t argument) {
  register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static uintptr_t call(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
  const uintptr_t arguments[] = {a, b, c};
  return host(operation, (uintptr_t)arguments);
}

static uint32_t ticks_since(uint32_t start) { return (start - SYSTICK[2]) & 0xffffff; }

static void fault(void) { host(EXIT, FAULT); }

static __attribute__((noinline)) void run(void) {
  if (lenet5_verify(work)) fault();
  const uintptr_t inputs = call(OPEN, (uintptr_t) "inputs", 1, 6);
  const uintptr_t results = call(OPEN, (uintptr_t) "results", 5, 7);

  /* With -icount, time is a count of instructions. A million of them give the scale. */
  SYSTICK[1] = 0xffffff, SYSTICK[2] = 0, SYSTICK[0] = 5;
  uint32_t loops = LOOPS, start = SYSTICK[2];
  __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(loops) : : "cc");
  result.ticks_a_million = ticks_since(start);

  volatile uint32_t *top, *word;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  while (!call(READ, inputs, (uintptr_t)pixels, sizeof pixels)) {
    for (word = stack_limit; word < top; word++) *word = PAINT;
    start = SYSTICK[2];
    result.nearest = (uint32_t)lenet5_classify(pixels, result.distances, work + 1); /* Odd. */
    result.ticks = ticks_since(start);
    for (word = stack_limit; *word == PAINT;) word++;
    result.stack_bytes = 4 * (uint32_t)(top - word);
    call(WRITE, results, (uintptr_t)&result, sizeof result);
  }
  host(EXIT, FINISHED);
}

static void reset(void) {
#ifdef __ARM_FP
  CPACR |= 15 << 20;
  __asm__ volatile("dsb\nisb");
#endif
  run();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault, fault};
