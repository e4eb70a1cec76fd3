// A weak definition of every symbol, which stands until a face has the real one. This file must not
// see the toolkit's declarations.
#include "runtime/symbols.h"

#define OCELOT_REFUSAL(symbol, name)                                  \
  extern "C" [[gnu::weak, gnu::visibility("default")]] int symbol() { \
    return ocelot::runtime::refuseSymbol(#name);                      \
  }
#define OCELOT_SYMBOL(name) OCELOT_REFUSAL(name, name)
#define OCELOT_CUDA_12_SYMBOL(name) OCELOT_REFUSAL(cuda12_##name, name)
#include "runtime/cudart/symbols.def"
#include "runtime/cudart/symbols_12.def"
#include "runtime/driver/symbols.def"
#undef OCELOT_SYMBOL

void* ocelot::runtime::findDriverSymbol(std::string_view name) {
  struct Symbol {
    std::string_view name;
    int (*address)();
  };
  static constexpr Symbol kSymbols[] = {
#define OCELOT_SYMBOL(name) {#name, name},
#include "runtime/driver/symbols.def"
  };
  for (const Symbol& symbol : kSymbols) {
    if (symbol.name == name) return reinterpret_cast<void*>(symbol.address);
  }
  return nullptr;
}
