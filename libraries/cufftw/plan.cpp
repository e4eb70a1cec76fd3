#include "libraries/cufftw/plan.h"

#include <cuda_runtime_api.h>
#include <cufftXt.h>

#include <memory>

#include "libraries/frame/entry.h"

namespace ocelot::libraries::cufftw {
namespace {

void requireCufft(cufftResult status, const char* reason) {
  require(status == CUFFT_SUCCESS, status, reason);
}

cufftType typeOf(const Arrays& arrays) {
  const bool isDouble = arrays.complexBytes() == sizeof(fftw_complex);
  if (arrays.inBytes == arrays.outBytes) return isDouble ? CUFFT_Z2Z : CUFFT_C2C;
  if (arrays.inBytes < arrays.outBytes) return isDouble ? CUFFT_D2Z : CUFFT_R2C;
  return isDouble ? CUFFT_Z2D : CUFFT_C2R;
}

StridedArray layoutOf(const Dimensions& dimensions, std::ptrdiff_t fftw_iodim64::* stride,
                      const Arrays& arrays, std::size_t elementBytes) {
  StridedArray array(elementBytes);
  for (auto axis = dimensions.rbegin(); axis != dimensions.rend(); ++axis) {
    require(axis->n > 0, CUFFT_INVALID_SIZE,
            "a size, or the number of transforms, is not positive");
    require((*axis).*stride >= 0, CUFFT_INVALID_VALUE, "a stride is negative");
    const bool isRow = axis == dimensions.rbegin();
    array.addOuterAxis(isRow ? arrays.rowLength(elementBytes, axis->n) : axis->n,
                       (*axis).*stride * elementBytes);
  }
  return array;
}

std::unique_ptr<void, decltype(&cudaFree)> allocate(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes) == cudaSuccess, CUFFT_ALLOC_FAILED,
          "the device has too little memory for a copy of the arrays");
  return {memory, cudaFree};
}

}  // namespace

Plan::Plan(const Dimensions& dimensions, const Arrays& arrays, int sign)
    : arrays_(arrays),
      sign_(sign),
      input_(layoutOf(dimensions, &fftw_iodim64::is, arrays, arrays.inBytes)),
      output_(layoutOf(dimensions, &fftw_iodim64::os, arrays, arrays.outBytes)) {
  std::vector<long long> sizes;
  for (std::size_t i = 1; i < dimensions.size(); ++i) sizes.push_back(dimensions[i].n);
  std::size_t workSize = 0;
  requireCufft(cufftCreate(&handle_), "cuFFT cannot create a plan");
  const cufftResult status =
      cufftMakePlanMany64(handle_, static_cast<int>(sizes.size()), sizes.data(), nullptr, 1, 0,
                          nullptr, 1, 0, typeOf(arrays), dimensions[0].n, &workSize);
  if (status != CUFFT_SUCCESS) cufftDestroy(handle_);
  requireCufft(status, "cuFFT cannot plan a transform of this size");
}

Plan::~Plan() { cufftDestroy(handle_); }

void Plan::execute(void* in, void* out) const {
  require(sign_ == FFTW_FORWARD || sign_ == FFTW_BACKWARD, CUFFT_INVALID_VALUE,
          "the plan's sign is neither FFTW_FORWARD nor FFTW_BACKWARD");
  require(in != nullptr && out != nullptr, CUFFT_INVALID_VALUE, "an array is null");
  const auto packedIn = allocate(input_.packedBytes()), packedOut = allocate(output_.packedBytes());
  input_.pack(in, packedIn.get());
  requireCufft(cufftXtExec(handle_, packedIn.get(), packedOut.get(), sign_),
               "the transform failed");
  output_.unpack(packedOut.get(), out);
  requireCuda(cudaStreamSynchronize(nullptr));
}

}  // namespace ocelot::libraries::cufftw
