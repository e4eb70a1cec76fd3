// A weak definition of every symbol of a library, which stands unless it has a real one. This file
// must not see the toolkit's declarations.
#include "libraries/frame/entry.h"

namespace ocelot::libraries {
namespace {

[[gnu::noinline, gnu::cold]] int refuse(const char* name) {
  return enter(name, [] { failUnsupported("this function"); });
}

}  // namespace

#define OCELOT_SYMBOL(name) \
  OCELOT_API [[gnu::weak]] int name() { return refuse(#name); }
#include "symbols.def"

}  // namespace ocelot::libraries
