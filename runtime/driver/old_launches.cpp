// Launches that CUDA has deprecated: those of version 3, and those over several devices.
#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/call.h"
#include "runtime/code/function.h"
#include "runtime/code/launch.h"
#include "runtime/contexts/context.h"
#include "runtime/properties.h"

using namespace ocelot::runtime;
using ocelot::Dim3;
using ocelot::executive::kMostParameterBytes;

namespace {

// What the calls before cuLaunch have said about a function.
struct Setup {
  Dim3 block;
  unsigned sharedBytes = 0;
  std::vector<std::byte> parameters;
  size_t parameterBytes = 0;
};

void withSetup(CUfunction name, const std::function<void(Setup&)>& use) {
  static std::mutex mutex;
  static auto& setups = *new std::map<CUfunction, Setup>;
  const CUfunction function = functionOf(name)->handle();
  const std::lock_guard lock(mutex);
  if (!setups.contains(function)) {
    std::erase_if(setups, [](const auto& entry) { return !Function::find(entry.first); });
  }
  use(setups[function]);
}

void setParameter(CUfunction function, int offset, const void* value, size_t bytes) {
  require(offset >= 0 && offset + bytes <= kMostParameterBytes);
  const auto given = listOf(static_cast<const std::byte*>(value), bytes);
  withSetup(function, [&](Setup& setup) {
    setup.parameters.resize(std::max(setup.parameters.size(), offset + bytes));
    std::ranges::copy(given, setup.parameters.begin() + offset);
  });
}

}  // namespace

OCELOT_API CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return driverCall(__func__, [&] {
    const Dim3 block{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
    const int most = deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    require(std::min({x, y, z}) > 0 && std::max({x, y, z}) <= most && x * y * z <= most);
    withSetup(function, [&](Setup& setup) { setup.block = block; });
  });
}

OCELOT_API CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return driverCall(__func__,
                    [&] { withSetup(function, [&](Setup& setup) { setup.sharedBytes = bytes; }); });
}

OCELOT_API CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return driverCall(__func__, [&] {
    require(bytes <= kMostParameterBytes);
    withSetup(function, [&](Setup& setup) { setup.parameterBytes = bytes; });
  });
}

OCELOT_API CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return driverCall(__func__, [&] { setParameter(function, offset, &value, sizeof value); });
}

OCELOT_API CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return driverCall(__func__, [&] { setParameter(function, offset, &value, sizeof value); });
}

OCELOT_API CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return driverCall(__func__, [&] { setParameter(function, offset, value, bytes); });
}

OCELOT_API CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  return driverCall(__func__, [&] {
    Setup setup;
    withSetup(function, [&](const Setup& kept) { setup = kept; });
    setup.parameters.resize(setup.parameterBytes + 1);  // Never empty, so that it has an address.
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, setup.parameters.data(),
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &setup.parameterBytes, CU_LAUNCH_PARAM_END};
    const Dim3 grid{static_cast<unsigned>(width), static_cast<unsigned>(height), 1};
    launchKernel({function, grid, setup.block, setup.sharedBytes, nullptr, extra}, stream);
  });
}

OCELOT_API CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return driverCall(__func__, [&] { return cuLaunchGridAsync(function, width, height, nullptr); });
}

OCELOT_API CUresult cuLaunch(CUfunction function) {
  return driverCall(__func__, [&] { return cuLaunchGrid(function, 1, 1); });
}

// CUDA 13 has no group that spans devices, so these are cooperative launches that start together.
OCELOT_API CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS* list, unsigned count,
                                                         unsigned flags) {
  return driverCall(__func__, [&] {
    constexpr unsigned kNoWaitBefore = CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_PRE_LAUNCH_SYNC;
    constexpr unsigned kNoWaitAfter = CUDA_COOPERATIVE_LAUNCH_MULTI_DEVICE_NO_POST_LAUNCH_SYNC;
    require(count != 0 && (flags & ~(kNoWaitBefore | kNoWaitAfter)) == 0);
    std::vector<std::pair<std::shared_ptr<Stream>, KernelLaunch>> launches;
    std::set<unsigned> devices;
    for (const CUDA_LAUNCH_PARAMS& p : listOf(list, count)) {
      const std::shared_ptr<Stream> stream = Stream::Handled::of(p.hStream);
      stream->context().requireUsable();
      KernelLaunch kernel = makeLaunch({p.function,
                                        {p.gridDimX, p.gridDimY, p.gridDimZ},
                                        {p.blockDimX, p.blockDimY, p.blockDimZ},
                                        p.sharedMemBytes,
                                        p.kernelParams,
                                        nullptr,
                                        true});
      require(kernel.function->device() == stream->context().device(), CUDA_ERROR_INVALID_HANDLE);
      require(devices.insert(stream->context().device()).second, CUDA_ERROR_INVALID_DEVICE);
      launches.emplace_back(stream, std::move(kernel));
    }
    const auto meet = [&] {
      Stream& first = *launches.front().first;
      for (const auto& [stream, kernel] : launches) orderStreams(*stream, first);
      for (const auto& [stream, kernel] : launches) orderStreams(first, *stream);
    };
    if ((flags & kNoWaitBefore) == 0) meet();
    for (auto& [stream, kernel] : launches) stream->submit(std::move(kernel));
    if ((flags & kNoWaitAfter) == 0) meet();
  });
}
