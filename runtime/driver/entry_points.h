#pragma once

#include <string_view>

#include "runtime/api.h"

namespace ocelot::runtime {

struct EntryPoint {
  void* address;
  CUdriverProcAddressQueryResult result;
};

// The function that `name` meant in the headers of this CUDA version.
EntryPoint findEntryPoint(std::string_view name, int version, bool perThreadStream);

}  // namespace ocelot::runtime
