#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ocelot/trace/source_location.h"

struct Dwfl_Module;

namespace ocelot::trace {

// The symbols and lines in one ELF file of this process, read with libdw. It looks at no other
// file and never at the network. Not thread-safe; lasts until the process ends.
class DebugInfo {
 public:
  // Happens by itself when needed; call it first to keep the loader out of a locked region.
  static void loadLibrary();

  DebugInfo(const std::string& path, std::uintptr_t loadBias);

  // The function at this address, then those that it was inlined into. Without -g there is one,
  // with no line; without symbols or without libdw there is none.
  std::vector<SourceLocation> framesAt(std::uintptr_t address) const;

 private:
  Dwfl_Module* module_ = nullptr;
};

}  // namespace ocelot::trace
