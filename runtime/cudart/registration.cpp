// The calls that nvcc writes into a program. Those that register run before main, and start
// nothing.
#include <vector>

#include "runtime/code/registry.h"
#include "runtime/contexts/context.h"
#include "runtime/cudart/face.h"
#include "runtime/machine.h"
#include "runtime/per_thread.h"

using namespace ocelot::runtime;

namespace {

struct CallConfiguration {
  dim3 grid, block;
  size_t sharedBytes;
  cudaStream_t stream;
};

// A stack, because the arguments of one launch may launch another.
std::vector<CallConfiguration>& configurations() {
  return perThread<std::vector<CallConfiguration>>();
}

Registry::Binary& binaryOf(void** handle) { return *reinterpret_cast<Registry::Binary*>(handle); }

}  // namespace

OCELOT_API void** __cudaRegisterFatBinary(void* image) noexcept {
  return reinterpret_cast<void**>(&registry().addBinary(image));
}

OCELOT_API void __cudaRegisterFatBinaryEnd(void**) noexcept {}

OCELOT_API void __cudaUnregisterFatBinary(void** handle) noexcept {
  // In a forked child, a lock may be held by a thread that is not there.
  if (!Machine::forked()) registry().removeBinary(binaryOf(handle));
}

OCELOT_API void __cudaRegisterFunction(void** handle, const char* hostFunction, char*,
                                       const char* name, int, uint3*, uint3*, dim3*, dim3*,
                                       int*) noexcept {
  registry().addKernel(binaryOf(handle), hostFunction, name);
}

OCELOT_API void __cudaRegisterVar(void** handle, char* hostVariable, char*, const char* name, int,
                                  size_t, int, int) noexcept {
  registry().addVariable(binaryOf(handle), hostVariable, name);
}

OCELOT_API void __cudaRegisterManagedVar(void** handle, void** hostPointer, char*, const char* name,
                                         int, size_t, int, int) noexcept {
  registry().addVariable(binaryOf(handle), hostPointer, name);
  binaryOf(handle).library->addManagedVariable(hostPointer, name);
}

// Precedes the host's first use of a __managed__ variable.
OCELOT_API char __cudaInitModule(void** handle) {
  const cudaError_t status = runtimeCall(__func__, [&] {
    binaryOf(handle).library->moduleIn(Context::currentEvenIfFailed(), "a __managed__ variable");
  });
  return status == cudaSuccess ? 1 : 0;
}

OCELOT_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes,
                                                cudaStream_t stream) noexcept {
  configurations().push_back({grid, block, sharedBytes, stream});
  return 0;
}

OCELOT_API cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes,
                                                  void* stream) noexcept {
  std::vector<CallConfiguration>& stack = configurations();
  if (stack.empty()) return thisCall().lastError = cudaErrorMissingConfiguration;
  *grid = stack.back().grid;
  *block = stack.back().block;
  *sharedBytes = stack.back().sharedBytes;
  *static_cast<cudaStream_t*>(stream) = stack.back().stream;
  stack.pop_back();
  // The stubs of clang, and of nvcc before CUDA 13, go on with cudaLaunchKernel.
  thisCall().statusIsHidden = true;
  return cudaSuccess;
}

// A stub asks once and keeps the answer, so this does not depend on the device's state.
OCELOT_API cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* hostFunction) noexcept {
  const auto found = registry().findKernel(hostFunction);
  *kernel = found ? found->handle() : nullptr;
  return found ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}
