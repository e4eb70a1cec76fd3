#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ocelot/trace/source_location.h"

namespace ocelot {

struct FunctionListing;

// One PTX instruction. Its address identifies it for as long as its module is loaded.
class InstructionInfo {
 public:
  virtual ~InstructionInfo() = default;
  virtual std::string_view function() const = 0;  // Mangled.
  virtual std::uint32_t index() const = 0;        // Within the function.
  virtual std::string_view opcode() const = 0;    // Without modifiers: "ld".
  virtual std::string text() const = 0;
  // Its source line, then the lines where that was inlined. Empty without -lineinfo or -G.
  virtual std::vector<SourceLocation> sourceChain() const = 0;
  // All of its function, in detail.
  virtual const FunctionListing& listing() const = 0;
};

// A call that has not returned.
struct CallSite {
  const InstructionInfo* instruction = nullptr;
  const CallSite* caller = nullptr;
};

}  // namespace ocelot
