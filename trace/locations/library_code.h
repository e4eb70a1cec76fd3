// Tells the code of the CUDA toolkit and the standard library from the user's own.
#pragma once

#include <string_view>

namespace ocelot::trace {

// A header of the toolkit or the system, or a file that nvcc generated.
bool isLibraryFile(std::string_view path);
// By its demangled name, for code without line information.
bool isLibraryFunction(std::string_view name);

}  // namespace ocelot::trace
