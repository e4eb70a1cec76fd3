#pragma once

#include <map>
#include <memory>
#include <string>

#include "executive/emulated/machine/code.h"
#include "executive/module.h"

namespace ocelot::emulated {

// A function that the host defines.
struct External {
  Effect effect;
  bool returns = true;
};
using Externals = std::map<std::string, External, std::less<>>;

// Decodes a kernel and every function that it can reach. Throws Error.
std::shared_ptr<const DecodedKernel> decodeKernel(const executive::Kernel& kernel,
                                                  const Externals& externals,
                                                  std::shared_ptr<const executive::Hooks> hooks,
                                                  std::uint64_t seed,
                                                  std::shared_ptr<Speedup> speedup);

}  // namespace ocelot::emulated
