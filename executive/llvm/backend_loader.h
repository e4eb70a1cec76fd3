#pragma once

#include <string>

#include "executive/llvm/backend.h"

namespace ocelot::jit {

// Why nothing can be compiled on this machine or with this build; empty if it can. Loads nothing.
const std::string& whyUnavailable();
// Changes when the code that a plan gives might: with the CPU, and with the build.
std::string backendIdentity();

bool isBackendLoaded();
// Throws Error if it cannot be loaded.
Backend& backend();

}  // namespace ocelot::jit
