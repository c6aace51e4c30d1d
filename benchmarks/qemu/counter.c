/* A plugin for Debian 12's qemu-aarch64. At each getppid, it logs the instructions so far.
 * Debian ships no header for plugins, so the few names of version 1 are declared here. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

typedef void Translated(uint64_t id, void *block);
typedef void Called(uint64_t id, unsigned cpu, int64_t number, uint64_t, uint64_t, uint64_t,
                    uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, Translated *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, Called *);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *sum, uint64_t term);
size_t qemu_plugin_tb_n_insns(const void *block);

enum { ADD = 0, GETPPID = 173 };

int qemu_plugin_version = 1;
static uint64_t instructions;

static void translated(uint64_t id, void *block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, ADD, &instructions, qemu_plugin_tb_n_insns(block));
}

static void called(uint64_t id, unsigned cpu, int64_t number, uint64_t a, uint64_t b, uint64_t c,
                   uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h) {
  if (number == GETPPID) printf("%" PRIu64 "\n", instructions), fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_vcpu_syscall_cb(id, called);
  return 0;
}
