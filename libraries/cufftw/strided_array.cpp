#include "libraries/cufftw/strided_array.h"

#include <cuda_runtime_api.h>

#include <limits>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufftw {

void StridedArray::addOuterAxis(std::size_t count, std::size_t stride) {
  constexpr std::size_t kMostPitch = std::numeric_limits<int>::max();
  if (count == 1) return;
  const bool isOneRun = rows_.count == 1 && others_.empty();
  if (isOneRun && stride == runBytes_) {
    runBytes_ *= count;
  } else if (isOneRun && stride > runBytes_ && stride <= kMostPitch) {
    rows_ = {count, stride};
  } else {
    others_.push_back({count, stride});
  }
}

std::size_t StridedArray::packedBytes() const {
  std::size_t bytes = runBytes_ * rows_.count;
  for (const Axis& axis : others_) bytes *= axis.count;
  return bytes;
}

void StridedArray::copy(void* array, void* packed, bool packs) const {
  const std::size_t copyBytes = runBytes_ * rows_.count, copies = packedBytes() / copyBytes;
  for (std::size_t i = 0; i < copies; ++i) {
    auto* spread = static_cast<char*>(array);
    for (std::size_t index = i; const Axis& axis : others_) {
      spread += index % axis.count * axis.stride;
      index /= axis.count;
    }
    char* const dense = static_cast<char*>(packed) + i * copyBytes;
    char *const to = packs ? dense : spread, *const from = packs ? spread : dense;
    const std::size_t toPitch = packs ? runBytes_ : rows_.stride,
                      fromPitch = packs ? rows_.stride : runBytes_;
    requireCuda(rows_.count == 1 ? cudaMemcpy(to, from, runBytes_, cudaMemcpyDefault)
                                 : cudaMemcpy2D(to, toPitch, from, fromPitch, runBytes_,
                                                rows_.count, cudaMemcpyDefault));
  }
}

}  // namespace ocelot::libraries::cufftw
