#include "tools/preload/jumps.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "tools/preload/messages.h"

namespace ocelot::preload {

// movabs $target, %r11; jmp *%r11
Jump jumpTo(const void* target) {
  Jump code{0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};
  std::memcpy(&code[2], &target, sizeof target);
  return code;
}

Jump callOf(const void* target) {
  Jump code = jumpTo(target);
  code.back() = 0xd3;  // call *%r11
  return code;
}

Patcher::~Patcher() {
  if (isWritable_) protectCode(PROT_READ | PROT_EXEC);
}

void Patcher::write(const Elf64_Sym& function, const Jump& jump) {
  // NVIDIA's functions are 16 bytes apart, however short.
  if (function.st_size < sizeof jump && function.st_value % 16 != 0) return;
  if (!std::exchange(isWritable_, true)) protectCode(PROT_READ | PROT_WRITE | PROT_EXEC);
  std::memcpy(object_.at(function.st_value), jump.data(), jump.size());
}

void Patcher::protectCode(int protection) const {
  for (const Elf64_Phdr& segment : object_.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X) continue;
    const std::size_t skew = segment.p_vaddr % getauxval(AT_PAGESZ);
    if (mprotect(object_.at(segment.p_vaddr - skew), segment.p_memsz + skew, protection) != 0) {
      stop("cannot replace NVIDIA's code in %s: %s. Link with `-cudart shared` and no RPATH.",
           object_.name(), std::strerror(errno));
    }
  }
}

}  // namespace ocelot::preload
