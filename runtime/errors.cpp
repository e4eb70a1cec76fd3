#include "runtime/errors.h"

#include <algorithm>
#include <iterator>

namespace ocelot::runtime {
namespace {

constexpr const char* kUnknownError = "unrecognized error code";

}  // namespace

ErrorDescription describeError(int status) {
  static constexpr ErrorDescription kErrors[] = {
#include "runtime/errors.def"
  };
  const auto* found = std::ranges::find(kErrors, status, &ErrorDescription::status);
  return found != std::end(kErrors) ? *found : ErrorDescription{status};
}

const char* runtimeErrorName(int status) {
  const char* const name = describeError(status).runtimeName;
  return name != nullptr ? name : kUnknownError;
}

const char* runtimeErrorText(int status) {
  const ErrorDescription description = describeError(status);
  return description.runtimeName != nullptr ? description.text : kUnknownError;
}

}  // namespace ocelot::runtime
