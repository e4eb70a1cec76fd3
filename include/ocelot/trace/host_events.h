// What the host asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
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

// A call of either API, or of a library. One that another makes is not told of.
struct ApiCallEvent {
  std::string_view call;
  int status = 0;
  std::string_view statusName, statusText;  // For a failure: "cudaErrorInvalidValue", and in words.
  std::string_view reason;                  // What exactly was wrong, if Ocelot has said so.
  // It is a <<<>>> launch, whose status the program can only get as the thread's last error.
  bool statusIsHidden = false;
  bool byLibrary = false;  // The status is one of the library's own, and has no text.
};

// A context's work is done, and its memory is about to be freed.
struct ContextEndEvent {
  enum class Cause : std::uint8_t {
    Call,         // cudaDeviceReset, cuCtxDestroy and the like.
    ProcessExit,  // Once for all contexts, after all static destructors.
  };
  Cause cause;
  bool faulted;                      // A sticky error has kept the program from freeing anything.
  std::span<const Address> unfreed;  // What API calls have allocated or registered.
};

}  // namespace ocelot
