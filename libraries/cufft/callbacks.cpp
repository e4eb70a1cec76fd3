#include "libraries/cufft/callbacks.h"

#include <link.h>

#include <cstring>

#include "libraries/cufft/plan.h"
#include "libraries/frame/kernels.h"
#include "ocelot/linked_kernels.h"

OCELOT_EMBED_PTX(kCallbackPtx, "callback_kernel.ptx");

namespace ocelot::libraries::cufft {
namespace {

// Only the static cuFFT has callbacks. We stand for that one if the shared one is not loaded.
const bool kHasCallbacks = []() noexcept {
  const auto isShared = [](dl_phdr_info* object, std::size_t, void*) {
    const char* const path = object->dlpi_name;
    return int{std::strstr(path, "libcufft.so") != nullptr ||
               std::strstr(path, "libcufftw.so") != nullptr};
  };
  if (dl_iterate_phdr(isShared, nullptr) != 0) return false;
  linkIntoPrograms("cuFFT's callback kernel", kCallbackPtx);
  return true;
}();

void requireCallbacks() {
  require(kHasCallbacks, CUFFT_NOT_IMPLEMENTED, "callbacks need -lcufft_static, as on a GPU");
}

Callback& callbackOf(Plan& plan, cufftXtCallbackType type) {
  plan.requireMade();
  require(unsigned{type} < CUFFT_CB_UNDEFINED, CUFFT_INVALID_TYPE);
  return type < CUFFT_CB_ST_COMPLEX ? plan.load : plan.store;
}

bool suits(cufftXtCallbackType type, const Problem& problem) {
  const bool isLoad = type < CUFFT_CB_ST_COMPLEX;
  const bool isReal = (isLoad ? problem.input(false) : problem.output(false)).width == 1;
  const int element = (isReal ? CUFFT_CB_LD_REAL : CUFFT_CB_LD_COMPLEX) +
                      int{problem.precision == Precision::Double};
  return problem.numberBytes() > 2 && type % CUFFT_CB_ST_COMPLEX == element;
}

}  // namespace

Staging::Staging(const Callback& callback, Address data, const Layout& layout,
                 std::uint64_t numberBytes, cudaStream_t stream)
    : callback_(callback),
      stream_(stream),
      job_{callback.type, callback.function, callback.callerInfo, reinterpret_cast<void*>(data)} {
  if (callback.function == nullptr) return;
  job_.count = product(layout.extents);
  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    job_.extents[axis] = layout.extents[axis];
    job_.strides[axis] = layout.strides[axis] / layout.width;
  }
  requireCuda(cudaMallocAsync(&job_.staged, layout.span() * numberBytes, stream));
}

Staging::~Staging() {
  if (job_.staged != nullptr) cudaFreeAsync(job_.staged, stream_);
}

Address Staging::address() const {
  return reinterpret_cast<Address>(job_.staged != nullptr ? job_.staged : job_.data);
}

void Staging::runCallback() const {
  if (job_.staged != nullptr)
    launchThreads(callback_.kernel, job_.count, &job_, stream_, callback_.sharedBytes);
}

OCELOT_API cufftResult cufftXtSetCallback(cufftHandle handle, void** routines,
                                          cufftXtCallbackType type, void** callerInfos) {
  return call(__func__, handle, [&](Plan& plan) {
    requireCallbacks();
    Callback& callback = callbackOf(plan, type);
    require(routines != nullptr && routines[0] != nullptr, CUFFT_INVALID_VALUE);
    require(suits(type, plan.problem), CUFFT_INVALID_TYPE,
            "the callback's type is not that of the plan's elements");
    cudaFunction_t kernel =
        findLinkedKernel("cufft_callback", reinterpret_cast<Address>(*routines));
    require(kernel != nullptr, CUFFT_INVALID_VALUE,
            "the routine is not a device function's address; read that with cudaMemcpyFromSymbol");
    callback = {type, *routines, callerInfos != nullptr ? *callerInfos : nullptr, kernel,
                callback.sharedBytes};
  });
}

OCELOT_API cufftResult cufftXtClearCallback(cufftHandle handle, cufftXtCallbackType type) {
  return call(__func__, handle, [&](Plan& plan) {
    requireCallbacks();
    Callback& callback = callbackOf(plan, type);
    if (callback.type == type) callback = {};
  });
}

OCELOT_API cufftResult cufftXtSetCallbackSharedSize(cufftHandle handle, cufftXtCallbackType type,
                                                    size_t bytes) {
  return call(__func__, handle, [&](Plan& plan) {
    constexpr std::size_t kMostBytes = 16 << 10;
    require(kHasCallbacks, CUFFT_INVALID_PLAN);
    Callback& callback = callbackOf(plan, type);
    require(bytes <= kMostBytes, CUFFT_ALLOC_FAILED);
    callback.sharedBytes = bytes;
  });
}

}  // namespace ocelot::libraries::cufft
