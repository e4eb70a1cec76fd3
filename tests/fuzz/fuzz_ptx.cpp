// A text is refused, or else prints as a text that parses.
#include <cstdint>

#include "ptx/module.h"
#include "ptx/printer.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ocelot;
  std::string printed;
  try {
    printed = ptx::print(ptx::Module({data, data + size}, "input"));
  } catch (const Error&) {
    return 0;
  }
  ptx::print(ptx::Module(printed, "printed"));
  return 0;
}
