// Tells the code of the CUDA toolkit and the standard library from the user's own.
#pragma once

#include <string_view>

namespace ocelot::trace {

// A header of the toolkit or the system, or a file that nvcc generated.
bool isLibraryFile(std::string_view path);
// By its demangled name, for code without line information.
bool isLibraryFunction(std::string_view name);
// What nvcc writes to launch a kernel, and the host's function of that kernel's name, which calls
// it.
bool isLaunchStub(std::string_view name);
bool isKernelOfStub(std::string_view name, std::string_view stub);

}  // namespace ocelot::trace
