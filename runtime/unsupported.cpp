// A weak definition of every symbol, which stands until a face has the real one. This file must not
// see the toolkit's declarations.
#include <atomic>
#include <string>

#include "support/diagnostics.h"

namespace {
int refuse(const char* name, std::atomic_flag& named) {
  if (!named.test_and_set()) ocelot::printError(std::string(name) + " is not supported");
  return 801;
}
}  // namespace

#define OCELOT_SYMBOL(name)                                         \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int name() { \
    static std::atomic_flag named;                                  \
    return refuse(#name, named);                                    \
  }
#include "runtime/cudart/symbols.def"
#include "runtime/driver/symbols.def"
