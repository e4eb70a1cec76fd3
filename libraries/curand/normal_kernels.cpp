#include "libraries/curand/normal_kernels.h"

#include "libraries/frame/kernels.h"

OCELOT_EMBED_PTX(kNormalPtx, "normal.ptx");

namespace ocelot::libraries::curand {
namespace {

cudaLibrary_t kernels() {
  static cudaLibrary_t library = [] {
    cudaLibrary_t loaded = nullptr;
    requireCuda(cudaLibraryLoadData(&loaded, kNormalPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    return loaded;
  }();
  return library;
}

cudaKernel_t kernelNamed(const char* name) {
  cudaKernel_t kernel = nullptr;
  requireCuda(cudaLibraryGetKernel(&kernel, kernels(), name));
  return kernel;
}

}  // namespace

void* partnersOnDevice(unsigned place) {
  void* places = nullptr;
  requireCuda(cudaLibraryGetGlobal(&places, nullptr, kernels(), "curand_partners"));
  return static_cast<std::uint64_t*>(places) + std::size_t{2} * (place % kPartnerPlaces);
}

void launch(NormalJob<float> job, cudaStream_t stream) {
  launchThreads(kernelNamed("curand_normal"), job.parts(), &job, stream);
}

void launch(NormalJob<double> job, cudaStream_t stream) {
  launchThreads(kernelNamed("curand_normal_double"), job.parts(), &job, stream);
}

}  // namespace ocelot::libraries::curand
