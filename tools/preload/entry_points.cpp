#include "tools/preload/entry_points.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "tools/preload/guard.h"
#include "tools/preload/messages.h"

#ifndef __x86_64__
#error "The entry points are written for x86-64."
#endif

namespace ocelot::preload {
namespace {

constexpr std::string_view kNames[] = {
#define OCELOT_SYMBOL(name) #name,
#include "tools/preload/symbols.def"
#undef OCELOT_SYMBOL
};
constexpr std::size_t kCount = std::size(kNames);
constexpr std::size_t kEntryBytes = 16;

}  // namespace

extern "C" {
[[gnu::visibility("hidden")]] extern const char ocelotEntryPoints[];
// Where each entry point jumps. While that is null, it asks ocelotBind.
[[gnu::used]] std::atomic<void*> ocelotTargets[kCount];
[[gnu::used]] void* ocelotBind(unsigned index, const void* caller);
}

// An entry point puts its index in r11, which no call preserves or passes. It leaves the stack as
// it finds it, so libocelot sees the program as its direct caller.
asm(R"(
  .pushsection .text
  .macro ocelot_entry name
    .p2align 4
    .globl \name
    .type \name, @function
  \name:
    movl $.Lindex, %r11d
    jmp .Lenter
    .size \name, . - \name
    .set .Lindex, .Lindex + 1
  .endm

  .set .Lindex, 0
  .p2align 4
  .globl ocelotEntryPoints
  .hidden ocelotEntryPoints
ocelotEntryPoints:
  .cfi_startproc
)"
#define OCELOT_SYMBOL(name) "ocelot_entry " #name "\n"
#include "tools/preload/symbols.def"
#undef OCELOT_SYMBOL
    R"(
  .p2align 4
.Lenter:
  leaq ocelotTargets(%rip), %rax
  movq (%rax,%r11,8), %rax
  testq %rax, %rax
  jz .Lbind
  jmp *%rax

.Lbind:
  .irp register, rdi, rsi, rdx, rcx, r8, r9
    pushq %\register
    .cfi_adjust_cfa_offset 8
  .endr
  subq $136, %rsp
  .cfi_adjust_cfa_offset 136
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
  .endr
  movl %r11d, %edi
  movq 184(%rsp), %rsi
  call ocelotBind
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
  .endr
  addq $136, %rsp
  .cfi_adjust_cfa_offset -136
  .irp register, r9, r8, rcx, rdx, rsi, rdi
    popq %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%rax
  .cfi_endproc
  .popsection
)");

namespace {

// NVIDIA's runtime starts by looking up the driver's functions, so these callers are examined.
bool isGuarded(std::size_t index) { return kNames[index].starts_with("cuGetProcAddress"); }

void* lookUp(std::size_t index) {
  static std::atomic<void*> library;
  if (!library) {
    // All at once: later calls then never wait for the loader's lock.
    void* opened = openOwnLibrary(OCELOT_LIBRARY);
    if (!opened) stop("cannot load the emulator: %s", dlerror());
    for (std::size_t other = 0; other < kCount; ++other) {
      if (!isGuarded(other)) ocelotTargets[other] = dlsym(opened, kNames[other].data());
    }
    library = opened;
  }
  void* target = dlsym(library, kNames[index].data());
  if (!target) stop(OCELOT_LIBRARY " has no %s: rebuild Ocelot", kNames[index].data());
  return target;
}

int refuse() {
  constexpr int kNotSupported = 801;
  return kNotSupported;
}

}  // namespace

void* openOwnLibrary(const char* name) {
  if (void* loaded = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return loaded;
  Dl_info self{};
  dladdr(ocelotEntryPoints, &self);
  const int folder = static_cast<int>(std::strrchr(self.dli_fname, '/') - self.dli_fname);
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%.*s/../%s", folder, self.dli_fname, name);
  return dlopen(path, RTLD_LAZY);
}

void* ocelotBind(unsigned index, const void* caller) {
  const int error = errno;
  void* target =
      isGuarded(index) && !mayUseDriver(caller) ? reinterpret_cast<void*>(refuse) : lookUp(index);
  errno = error;
  return target;
}

const void* findEntryPoint(std::string_view name, std::string_view prefix) {
  const auto* found = std::ranges::find_if(kNames, [&](std::string_view known) {
    return known.size() == prefix.size() + name.size() && known.ends_with(name) &&
           known.starts_with(prefix);
  });
  return found == std::end(kNames) ? nullptr : ocelotEntryPoints + (found - kNames) * kEntryBytes;
}

}  // namespace ocelot::preload
