#include "tools/preload/jumps.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "tools/preload/guard.h"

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

// NVIDIA's functions are 16 bytes apart, however short.
bool hasRoomForJump(const Elf64_Sym& function) {
  return function.st_size >= sizeof(Jump) || function.st_value % 16 == 0;
}

void protectCode(const LoadedObject& object, int protection) {
  for (const Elf64_Phdr& segment : object.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X) continue;
    const std::size_t skew = segment.p_vaddr % getauxval(AT_PAGESZ);
    if (mprotect(object.at(segment.p_vaddr - skew), segment.p_memsz + skew, protection) != 0) {
      stop("cannot replace NVIDIA's code in %s: %s. Link with `-cudart shared` and no RPATH.",
           object.name(), std::strerror(errno));
    }
  }
}

}  // namespace ocelot::preload
