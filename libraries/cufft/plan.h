// What a cufftHandle stands for. These functions fail the call with cuFFT's statuses.
#pragma once

#include <cufft.h>

#include <memory>
#include <vector>

#include "libraries/cufft/callbacks.h"
#include "libraries/cufft/transform.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufft {

struct Plan {
  static cufftHandle create();
  static std::shared_ptr<Plan> find(cufftHandle handle);
  static void destroy(cufftHandle handle);

  void make(const Problem& made);
  // One size for each device.
  void tellWorkSizes(std::size_t* sizes, const Problem& asked) const;
  void requireMade(bool expected = true) const;
  // The type of the transform is the plan's, whichever function runs it.
  void execute(void* in, void* out, int direction) const;

  Problem problem;
  std::shared_ptr<Transform> transform;  // Null until it is made.
  cudaStream_t stream = nullptr;
  std::size_t workSize = 0;
  void* workArea = nullptr;
  bool allocatesWorkArea = true, hasOwnWorkArea = false;
  bool isPatient = false;
  Callback load, store;
  std::vector<int> devices;  // Empty unless there are several.
};

template <class Body>
cufftResult call(const char* name, const Body& body) {
  return cufftResult(enter(name, body));
}

template <class Body>
cufftResult call(const char* name, cufftHandle handle, const Body& body) {
  return call(name, [&] { body(*Plan::find(handle)); });
}

}  // namespace ocelot::libraries::cufft
