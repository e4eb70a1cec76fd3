#include "runtime/errors.h"

#include <algorithm>
#include <iterator>

namespace ocelot::runtime {

ErrorDescription describeError(int status) {
  static constexpr ErrorDescription kErrors[] = {
#include "runtime/errors.def"
  };
  const auto* found = std::ranges::find(kErrors, status, &ErrorDescription::status);
  return found != std::end(kErrors) ? *found : ErrorDescription{status};
}

}  // namespace ocelot::runtime
