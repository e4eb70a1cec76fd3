// The preloaded library reads the symbols of every program and library, whatever their files hold.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "tools/preload/elf_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int memory = memfd_create("elf", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(memory);
  if (ftruncate(memory, 0) != 0 || pwrite(memory, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  const ocelot::preload::ElfFile file(path.c_str());
  file.hasSection(".nvFatBinSegment");
  if (file.segments().size_bytes() > size) std::abort();
  file.forEachFunction("", [&](std::string_view name, const Elf64_Sym&) {
    if (name.size() >= size) std::abort();
  });
  return 0;
}
