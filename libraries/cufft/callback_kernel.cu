// Calls a program's callback for each element. It is linked into the program's own device code.
#include "libraries/cufft/callback_job.h"

using ocelot::libraries::cufft::CallbackJob;

template <class Element>
static __device__ void call(const CallbackJob& job, size_t offset) {
  extern __shared__ double2 cufft_shared[];
  Element& staged = static_cast<Element*>(job.staged)[offset];
  if (job.type < CUFFT_CB_ST_COMPLEX) {
    const auto load = reinterpret_cast<Element (*)(void*, size_t, void*, void*)>(job.function);
    staged = load(job.data, offset, job.callerInfo, cufft_shared);
  } else {
    const auto store =
        reinterpret_cast<void (*)(void*, size_t, Element, void*, void*)>(job.function);
    store(job.data, offset, staged, job.callerInfo, cufft_shared);
  }
}

extern "C" __global__ void cufft_callback(const __grid_constant__ CallbackJob job) {
  std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x, offset = 0;
  if (index >= job.count) return;
  for (int axis = 3; axis >= 0; index /= job.extents[axis--])
    offset += index % job.extents[axis] * job.strides[axis];
  switch (job.type % CUFFT_CB_ST_COMPLEX) {
    case CUFFT_CB_LD_COMPLEX: return call<cufftComplex>(job, offset);
    case CUFFT_CB_LD_COMPLEX_DOUBLE: return call<cufftDoubleComplex>(job, offset);
    case CUFFT_CB_LD_REAL: return call<cufftReal>(job, offset);
    default: return call<cufftDoubleReal>(job, offset);
  }
}
