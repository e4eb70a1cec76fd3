// The device functions through which a plan loads its input and stores its output.
#pragma once

#include "libraries/cufft/callback_job.h"
#include "libraries/cufft/problem.h"

namespace ocelot::libraries::cufft {

struct Callback {
  cufftXtCallbackType type = CUFFT_CB_UNDEFINED;
  void *function = nullptr, *callerInfo = nullptr;
  cudaFunction_t kernel = nullptr;  // Ours, in the module that has the function.
  std::size_t sharedBytes = 0;
};

// What stands for one of the program's arrays during a transform: the array itself, or memory that
// a callback fills from it or empties into it.
class Staging {
 public:
  Staging(const Callback& callback, Address data, const Layout& layout, std::uint64_t numberBytes,
          cudaStream_t stream);
  Staging(const Staging&) = delete;
  ~Staging();

  Address address() const;
  void runCallback() const;

 private:
  const Callback& callback_;
  cudaStream_t stream_;
  CallbackJob job_;
};

}  // namespace ocelot::libraries::cufft
