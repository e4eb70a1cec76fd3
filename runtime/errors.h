#pragma once

namespace ocelot::runtime {

struct ErrorDescription {
  int status;
  const char* runtimeName;  // Null if only the other API has this status.
  const char* driverName;
  const char* text;
};

// All null for an unknown status.
ErrorDescription describeError(int status);

}  // namespace ocelot::runtime
