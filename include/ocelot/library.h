// For libraries that compute on the host what NVIDIA's compute in kernels. See docs/libraries.md.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ocelot/trace/work_events.h"

struct CUstream_st;

#pragma GCC visibility push(default)

namespace ocelot {

// How a call of a library ends.
struct LibraryStatus {
  int code = 0;           // The library's own; 0 is success.
  std::string_view name;  // "CUBLAS_STATUS_INVALID_VALUE"
  std::string reason;     // If there is one, the user is told, once.
};

// Runs `body`, which must not throw, as one API call, and returns its code. CUDA calls inside are
// part of it, and leave the thread's last error alone. `name` must last as long as the process.
int runLibraryCall(const char* name, const std::function<LibraryStatus()>& body);

// What work can ask for while it runs, on its own thread.
class LibraryWork {
 public:
  // Declares a use of device memory, and gives the place of the box's first byte. The others lie at
  // the same distances as on the device, until the work returns. An empty box gives null.
  // If only some of the box is used, such as a triangle, `parts` says which.
  //
  // If the box is misaligned, or not inside one allocation that the device may use in this way, an
  // exception ends the work, which must let it pass. The context then fails as after a bad access.
  virtual std::byte* reach(const Operand& operand, std::span<const Box> parts = {}) = 0;
  // The number of threads that it may keep busy.
  virtual unsigned threads() const = 0;

 protected:
  ~LibraryWork() = default;
};

// Within runLibraryCall: puts work into a stream, or into the graph that the stream captures, under
// the call's name. A graph may run it many times, and on several threads at once. Returns a
// cudaError_t.
int submitLibraryWork(CUstream_st* stream, std::function<void(LibraryWork&)> work);

}  // namespace ocelot

#pragma GCC visibility pop
