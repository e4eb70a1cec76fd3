// Functions of the application that its kernels call. Thread-safe.
#pragma once

#include <string>

namespace ocelot::runtime {

// The machine must have started.
void addExternal(const std::string& name, void* function);
bool hasExternal(const std::string& name);

// A kernel that still calls one fails.
void removeExternal(const std::string& name);
void clearExternals();

}  // namespace ocelot::runtime
