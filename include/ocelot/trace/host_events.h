// What the host asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ocelot/trace/basics.h"

namespace ocelot {

// A copy or fill as the host asked for it, before it is validated. The extents span all rows.
struct CopyEvent {
  struct Side {
    Address address;
    std::uint64_t extent;
    bool mustBeDevice;  // The call says that this is device memory.
  };
  std::string_view call;  // "cudaMemcpy"
  std::uint64_t stream;
  Side destination;
  std::optional<Side> source;  // A fill has none.
};

// A call that frees memory was refused.
struct InvalidFreeEvent {
  std::string_view call;
  Address address;
};

// An API call has returned.
struct ApiCallEvent {
  std::string_view call;
  int status;
};

}  // namespace ocelot
