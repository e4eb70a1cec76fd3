// libcudart.so.12. Each function jumps to the one of libcudart.so.13 that does its work. Those are
// looked up at run time, because a linker confuses two versions of one name.
#define _GNU_SOURCE
#include <dlfcn.h>

struct Target {
  void* address;
  const char* name;
};

extern struct Target targets[] __attribute__((visibility("hidden")));

// The first mention of a name counts.
__asm__(
    ".macro forward name, target\n"
    "  .ifndef \\name\n"
    "    .text\n"
    "    .globl \\name\n"
    "    .type \\name, @function\n"
    "    \\name: jmp *1f(%rip)\n"
    "    .data\n"
    "    1: .quad 0, 2f\n"
    "    .section .rodata\n"
    "    2: .string \"\\target\"\n"
    "  .endif\n"
    ".endm\n"
    ".pushsection .data\n"
    ".p2align 3\n"
    "targets:\n"
#define OCELOT_CUDA_12_SYMBOL(name) "forward " #name ", cuda12_" #name "\n"
#include "runtime/cudart/symbols_12.def"
#define OCELOT_SYMBOL(name) "forward " #name ", " #name "\n"
#include "runtime/cudart/symbols.def"
    ".data\n"
    ".quad 0, 0\n"
    ".popsection\n");

__attribute__((constructor)) static void findTargets(void) {
  for (struct Target* target = targets; target->name; ++target) {
    target->address = dlvsym(RTLD_DEFAULT, target->name, "libcudart.so.13");
  }
}
