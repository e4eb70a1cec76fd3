#pragma once

#include <string>

namespace ocelot {

struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
  std::string function;  // Demangled; empty if unknown.
  std::string role;      // Why a finding lists it: "access", "inlined at", "allocated", "freed"...
};

}  // namespace ocelot
