#pragma once

#include <memory>
#include <string_view>

#include "executive/emulated/machine/speedup.h"
#include "executive/llvm/options.h"

namespace ocelot::jit {

// For the kernel with this mangled name. Null if it must always be interpreted.
std::shared_ptr<emulated::Speedup> makeSpeedup(std::string_view kernel,
                                               const executive::Hooks& hooks, std::uint64_t seed,
                                               const Options& options);

}  // namespace ocelot::jit
