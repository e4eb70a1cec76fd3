// What the file of each check in support/checks.def defines.
#pragma once

#include <memory>
#include <vector>

#include "ocelot/trace/generator.h"
#include "support/configuration.h"

namespace ocelot::trace {

using Generators = std::vector<std::shared_ptr<Generator>>;

struct CheckSetup {
  std::shared_ptr<GeneratorServices> services;
  const Configuration& configuration;

  bool runs(Check check) const { return configuration.checks.contains(check); }
};

// Called once in a process, if the check runs.
template <Check>
Generators generatorsFor(const CheckSetup& setup);

#define OCELOT_CHECK(id, ...) \
  template <>                 \
  Generators generatorsFor<Check::id>(const CheckSetup& setup);
#include "support/checks.def"
#undef OCELOT_CHECK

}  // namespace ocelot::trace
