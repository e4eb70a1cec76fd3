// An editor's messages are read and can be answered, or are refused.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "support/diagnostics.h"
#include "tools/debug/adapter_stream.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int input = dup2(memfd_create("messages", 0), STDIN_FILENO);
  if (ftruncate(input, 0) != 0 || pwrite(input, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  lseek(input, 0, SEEK_SET);
  try {
    for (ocelot::debugger::AdapterStream stream; stream.fill();) {
      while (const auto request = stream.take()) stream.respond(*request, *request);
    }
  } catch (const ocelot::Error&) {
    // Refused.
  }
  return 0;
}
