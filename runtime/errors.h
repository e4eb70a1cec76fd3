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

// What cudaGetErrorName and cudaGetErrorString give, on the host and in kernels. Never null.
const char* runtimeErrorName(int status);
const char* runtimeErrorText(int status);

}  // namespace ocelot::runtime
