#pragma once

#include <string_view>

namespace ocelot::runtime {

// Names an entry point that is not implemented, once, and returns "not supported".
int refuseSymbol(const char* name);

// Null unless libcuda.so.1 has this symbol.
void* findDriverSymbol(std::string_view name);

}  // namespace ocelot::runtime
