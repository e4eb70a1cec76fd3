#include "runtime/device_runtime/entry_points.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "executive/externals.h"
#include "executive/memory/device_heap.h"
#include "executive/recording/launch_watch.h"
#include "runtime/call.h"
#include "runtime/code/function_attributes.h"
#include "runtime/code/occupancy.h"
#include "runtime/device_runtime/grid.h"
#include "runtime/errors.h"
#include "runtime/machine.h"
#include "runtime/memory/transfer.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

// One thread's call. While it lasts, the thread has its grid's state to itself.
class Call {
 public:
  Call(executive::ExternalCall& call, const char* name)
      : grid(Grid::of(call)),
        call_(call),
        lock_(grid.mutex),
        outerName_(std::exchange(thisCall().name, name)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { thisCall().name = outerName_; }

  std::uint64_t operator[](std::size_t index) const { return call_.argument(index); }

  template <class T>
  T as(std::size_t index) const {
    const std::vector<std::byte> bytes = call_.argumentBytes(index);
    require(bytes.size() == sizeof(T));
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  // These go through the pointer that is the first argument.
  template <class T>
  T load() const {
    T value{};
    require((*this)[0] != 0 &&
            call_.read((*this)[0], std::as_writable_bytes(std::span(&value, 1))));
    return value;
  }
  template <class T>
  void store(const T& value) const {
    require((*this)[0] != 0 && call_.write((*this)[0], std::as_bytes(std::span(&value, 1))));
  }

  std::pair<std::uint64_t, std::uint64_t> thread() const {
    const executive::Launch& launch = call_.launch();
    return {launch.grid.indexOf(call_.block()), launch.block.indexOf(call_.thread())};
  }

  const executive::ExternalCall& external() const { return call_; }

  Grid& grid;

 private:
  executive::ExternalCall& call_;
  const std::lock_guard<std::mutex> lock_;
  const char* const outerName_;
};

// Launches.

Address newBuffer(Grid& grid, const Grid::ParameterBuffer& buffer) {
  require(buffer.size <= executive::kMostParameterBytes);
  const std::optional<Address> address =
      machine().memory.allocate({.size = std::max<std::uint64_t>(buffer.size, 1),
                                 .kind = AllocationKind::Variable,
                                 .name = "launch parameters",
                                 .device = grid.device()});
  if (!address) fail(CUDA_ERROR_OUT_OF_MEMORY);
  grid.buffers[*address] = buffer;
  return *address;
}

// A buffer serves one launch, even one that is refused.
std::vector<std::byte> takeBuffer(Grid& grid, Address address) {
  if (address == 0) return {};
  const auto buffer = grid.buffers.extract(address);
  require(!buffer.empty());
  const std::byte* const first = machine().memory.resolve(address, buffer.mapped().size);
  std::vector<std::byte> bytes(first, first + buffer.mapped().size);
  machine().memory.release(address);
  return bytes;
}

KernelLaunch configureChild(Grid& grid, const LaunchRequest& request) {
  try {
    return configureLaunch(grid.kernelAt(addressOf(request.function)), request);
  } catch (const ApiError& error) {
    require(error.status != CUDA_ERROR_INVALID_VALUE, cudaErrorInvalidConfiguration);
    throw;
  }
}

void launch(Grid& grid, const LaunchRequest& request, Address buffer, std::uint64_t stream) {
  std::vector<std::byte> parameters = takeBuffer(grid, buffer);
  KernelLaunch child = configureChild(grid, request);
  require(parameters.size() >= child.launch.kernel->parameterBytes);
  parameters.resize(child.launch.kernel->parameterBytes);
  child.launch.parameters = std::move(parameters);
  grid.submit(std::move(child), stream);
}

// The kernel is the first argument; the grid, the block and the shared bytes are neighbours.
LaunchRequest requestOf(const Call& call, std::size_t grid) {
  return {pointerTo(call[0]), call.as<Dim3>(grid), call.as<Dim3>(grid + 1), call[grid + 2]};
}

Address getParameterBuffer(Call& call) { return newBuffer(call.grid, {call[1]}); }

Address getConfiguredBuffer(Call& call) {
  const executive::Kernel& kernel = call.grid.kernelAt(call[0])->kernel();
  return newBuffer(call.grid, {kernel.parameterBytes, requestOf(call, 1)});
}

void launchDevice(Call& call) { launch(call.grid, requestOf(call, 2), call[1], call[5]); }

void launchConfigured(Call& call) {
  const auto buffer = call.grid.buffers.find(call[0]);
  require(buffer != call.grid.buffers.end());
  const std::optional<LaunchRequest> request = buffer->second.request;
  if (!request) fail(CUDA_ERROR_INVALID_VALUE);
  launch(call.grid, *request, call[0], call[1]);
}

// Streams and events.

void create(Call& call, std::set<std::uint64_t>& handles) {
  const std::uint64_t handle = call.grid.newHandle();
  call.store(handle);
  handles.insert(handle);
}

void createStream(Call& call) {
  require(call[1] == cudaStreamNonBlocking);
  create(call, call.grid.streams);
}

void createEvent(Call& call) {
  require(call[1] == cudaEventDisableTiming);
  create(call, call.grid.events);
}

void destroyStream(Call& call) {
  require(call.grid.streams.erase(call[0]) != 0, CUDA_ERROR_INVALID_HANDLE);
}

void destroyEvent(Call& call) {
  require(call.grid.events.erase(call[0]) != 0, CUDA_ERROR_INVALID_HANDLE);
}

void checkEvent(const Grid& grid, std::uint64_t event, std::uint64_t stream, std::uint64_t flags) {
  require(flags == 0 && stream != kTailStream && stream != kFireAndForgetStream);
  require(grid.events.contains(event), CUDA_ERROR_INVALID_HANDLE);
  grid.requireStream(stream);
}

void waitForEvent(Call& call) { checkEvent(call.grid, call[1], call[0], call[2]); }
void recordEvent(Call& call) { checkEvent(call.grid, call[0], call[1], 0); }
void recordEventWithFlags(Call& call) { checkEvent(call.grid, call[0], call[1], call[2]); }

// Memory.

template <class Transfer>
void submitTransfer(Grid& grid, const Transfer& transfer, std::uint64_t stream) {
  if (transfer.extent.empty()) return;
  validate(transfer);
  grid.submit(transfer, stream);
}

void submitCopy(Grid& grid, const Copy& copy, std::uint64_t kind, std::uint64_t stream) {
  require(kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  const bool oneRow = copy.extent.height <= 1 && copy.extent.depth <= 1;
  require(oneRow || copy.extent.width <= std::min(copy.destination.pitch, copy.source.pitch),
          cudaErrorInvalidPitchValue);
  submitTransfer(grid, copy, stream);
}

Region regionOf(const cudaPitchedPtr& box, const cudaPos& at = {}) {
  return Region{addressOf(box.ptr), Place::Device, box.pitch, box.pitch * box.ysize}.at(at.x, at.y,
                                                                                        at.z);
}

Extent extentOf(const cudaExtent& extent) { return {extent.width, extent.height, extent.depth}; }

void copy1D(Call& call) {
  submitCopy(call.grid, linearCopy(call[0], Place::Device, call[1], Place::Device, call[2]),
             call[3], call[4]);
}

void copy2D(Call& call) {
  const Region to{call[0], Place::Device, call[1]}, from{call[2], Place::Device, call[3]};
  submitCopy(call.grid, {to, from, {call[4], call[5]}}, call[6], call[7]);
}

void copy3D(Call& call) {
  const auto p = call.load<cudaMemcpy3DParms>();
  require(p.dstArray == nullptr && p.srcArray == nullptr);
  submitCopy(call.grid,
             {regionOf(p.dstPtr, p.dstPos), regionOf(p.srcPtr, p.srcPos), extentOf(p.extent)},
             p.kind, call[1]);
}

void fill1D(Call& call) {
  submitTransfer(call.grid, planarFill(call[0], 0, call[1], 1, call[2], 1), call[3]);
}

void fill2D(Call& call) {
  submitTransfer(call.grid, planarFill(call[0], call[1], call[2], 1, call[3], call[4]), call[5]);
}

void fill3D(Call& call) {
  const Fill fill{regionOf(call.as<cudaPitchedPtr>(0)), extentOf(call.as<cudaExtent>(2)),
                  static_cast<std::uint8_t>(call[1])};
  submitTransfer(call.grid, fill, call[3]);
}

void allocate(Call& call) {
  require(call[0] != 0);
  executive::Device& device = machine().device(call.grid.device());
  const Address address =
      mallocInKernel(device.heap(), call.external(), call[1], device.limits().heapBytes);
  call.store(address);
  require(address != 0, CUDA_ERROR_OUT_OF_MEMORY);
}

void release(Call& call) {
  require(call[0] == 0 ||
          freeInKernel(machine().device(call.grid.device()).heap(), call.external(), call[0]));
}

// Errors.

std::uint64_t peekAtLastError(Call& call) {
  const auto found = call.grid.lastErrors.find(call.thread());
  return found != call.grid.lastErrors.end() ? found->second : 0;
}

std::uint64_t takeLastError(Call& call) {
  const auto taken = call.grid.lastErrors.extract(call.thread());
  return taken ? taken.mapped() : 0;
}

// A copy that kernels can read, and that is never freed.
Address onDevice(std::string_view text) {
  static std::mutex mutex;
  static auto& copies = *new std::map<std::string_view, Address>;
  const std::lock_guard lock(mutex);
  if (const auto known = copies.find(text); known != copies.end()) return known->second;
  const std::optional<Address> address =
      machine().memory.allocate({.size = text.size() + 1,
                                 .kind = AllocationKind::Variable,
                                 .name = "error text",
                                 .rights = executive::AccessRights::everyDevice()});
  if (!address) fail(CUDA_ERROR_OUT_OF_MEMORY);
  std::memcpy(machine().memory.resolve(*address, text.size()), text.data(), text.size());
  return copies[text] = *address;
}

Address errorName(Call& call) { return onDevice(runtimeErrorName(call.as<int>(0))); }
Address errorString(Call& call) { return onDevice(runtimeErrorText(call.as<int>(0))); }

// Questions.

template <int Value>
void answer(Call& call) {
  call.store(Value);
}

void getDevice(Call& call) { call.store(call.grid.device()); }

void getDeviceCount(Call& call) { call.store(static_cast<int>(machine().devices.size())); }

void getAttribute(Call& call) {
  call.store(deviceAttribute(call.as<CUdevice_attribute>(1), requireDevice(call.as<int>(2))));
}

std::uint64_t limitOf(std::uint64_t which, unsigned device) {
  const executive::DeviceLimits limits = machine().device(device).limits();
  switch (which) {
    case cudaLimitStackSize: return limits.stackBytes;
    case cudaLimitPrintfFifoSize: return limits.printfBytes;
    case cudaLimitMallocHeapSize: return limits.heapBytes;
    case cudaLimitDevRuntimePendingLaunchCount: return limits.pendingLaunches;
    default: fail(CUDA_ERROR_UNSUPPORTED_LIMIT);
  }
}

void getLimit(Call& call) { call.store(limitOf(call[1], call.grid.device())); }

void getFunctionAttributes(Call& call) { call.store(attributesOf(*call.grid.kernelAt(call[1]))); }

// The flags of the longer form concern caches, and change no answer.
void getOccupancy(Call& call) {
  call.store(residentBlocksPerMultiprocessor(*call.grid.kernelAt(call[1]),
                                             std::max(call.as<int>(2), 0), call[3]));
}

// A function with no result of its own returns its status. One with a result returns 0 if it fails.
template <class Result>
void define(executive::Device& device, const char* name, Result (*function)(Call&)) {
  device.defineExternal(name, [name, function](executive::ExternalCall& external) {
    Call call(external, name);
    try {
      if constexpr (std::is_void_v<Result>) {
        function(call);
        external.setResult(cudaSuccess);
      } else {
        external.setResult(function(call));
      }
    } catch (const ApiError& error) {
      call.grid.lastErrors[call.thread()] = error.status;
      external.setResult(std::is_void_v<Result> ? error.status : 0);
    }
  });
}

}  // namespace

void defineDeviceRuntime(executive::Device& device) {
#define OCELOT_ENTRY(name, function) define(device, name, &(function));
#include "runtime/device_runtime/entry_points.def"
#undef OCELOT_ENTRY
}

}  // namespace ocelot::runtime
