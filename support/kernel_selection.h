#pragma once

#include <string_view>

namespace ocelot {

// Whether this process's configuration wants the kernel, given by its mangled name, checked.
// Thread-safe. A process that asks only about kernels that are not wanted says so when it exits.
bool isCheckedKernel(std::string_view kernel);

}  // namespace ocelot
