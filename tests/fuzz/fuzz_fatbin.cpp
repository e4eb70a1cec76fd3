// A fatbin, cubin, object file or library is read or refused.
#include <cstdint>

#include "ptx/fatbin.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ocelot::ptx::extractFromFile(std::as_bytes(std::span(data, size)), "input");
  } catch (const ocelot::Error&) {
    // Refused.
  }
  return 0;
}
