// Normal values depend on the last bits of the device's logarithm, sine and so on. The build makes
// these kernels into PTX, so that the emulated device gives a GPU's bits.
#include "libraries/curand/values.h"

using namespace ocelot::libraries::curand;

template <class Real>
__device__ void run(const NormalJob<Real>& job) {
  const std::uint64_t part = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (part < job.parts()) job.run(part);
}

extern "C" {
__device__ std::uint64_t curand_partners[kPartnerPlaces][2];
__global__ void curand_normal(NormalJob<float> job) { run(job); }
__global__ void curand_normal_double(NormalJob<double> job) { run(job); }
}
