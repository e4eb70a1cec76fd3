#include "libraries/cublas/handle.h"

#include <cublasLt.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "libraries/cublas/binding.h"
#include "libraries/cublas/checks.h"
#include "libraries/cublas/open_blas.h"

namespace ocelot::libraries::blas {
namespace {

// Never destroyed: static destructors use handles.
struct Handles {
  std::mutex mutex;
  std::map<const void*, std::unique_ptr<Handle>> live;
  Handle legacy;
  std::atomic<int> legacyStatus = 0;
};

Handles& handles() {
  static auto& all = *new Handles;
  return all;
}

void start() {
  // Unlike most calls, this one is allowed during a capture, and fails with no device.
  int device = 0;
  require(cudaGetDevice(&device) == cudaSuccess, CUBLAS_STATUS_NOT_INITIALIZED);
}

template <class Opaque>
void create(Opaque* result) {
  checkNotNull("handle", result);
  start();
  auto handle = std::make_unique<Handle>();
  *result = reinterpret_cast<Opaque>(handle.get());
  const std::lock_guard lock(handles().mutex);
  handles().live[*result] = std::move(handle);
}

void destroyLight(Handle& handle) {
  const std::lock_guard lock(handles().mutex);
  handles().live.erase(&handle);
}

// It frees its workspace, for which a GPU waits. A sticky error does not keep it alive.
void destroy(Handle& handle) {
  cudaDeviceSynchronize();
  destroyLight(handle);
}

template <auto kSetting>
void get(Handle& handle, std::remove_reference_t<decltype(Handle{}.*kSetting)>* value) {
  checkNotNull("the pointer for the result", value);
  *value = handle.*kSetting;
}

template <auto kSetting, int kMost>
void set(Handle& handle, std::remove_reference_t<decltype(Handle{}.*kSetting)> value) {
  checkRange("the value", value, 0, kMost);
  handle.*kSetting = value;
}

constexpr auto setPointerMode = set<&Handle::pointerMode, CUBLAS_POINTER_MODE_DEVICE>;
constexpr auto setAtomicsMode = set<&Handle::atomicsMode, CUBLAS_ATOMICS_ALLOWED>;
constexpr auto setMathMode =
    set<&Handle::mathMode, 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION - 1>;
constexpr auto setTileSize = set<&Handle::tileSize, std::numeric_limits<int>::max()>;
constexpr auto setPinning = set<&Handle::pinning, CUBLASXT_PINNING_ENABLED>;
constexpr auto setEmulationStrategy =
    set<&Handle::emulationStrategy, CUBLAS_EMULATION_STRATEGY_EAGER>;

void setStream(Handle& handle, cudaStream_t stream) { handle.stream = stream; }

void setSmCountTarget(Handle& handle, int count) {
  int device = 0, most = 0;
  requireCuda(cudaGetDevice(&device));
  requireCuda(cudaDeviceGetAttribute(&most, cudaDevAttrMultiProcessorCount, device));
  checkRange("smCountTarget", count, 0, most);
  handle.smCountTarget = count;
}

// None is needed.
void setWorkspace(Handle&, void*, std::size_t) {}

// cuBLAS-XT deals tiles out to devices and to the program's own BLAS. Here all are one CPU.
void selectDevices(Handle&, int count, const int* devices) {
  checkAtLeast("nbDevices", count, 1);
  checkNotNull("deviceId", devices);
  int present = 0;
  requireCuda(cudaGetDeviceCount(&present));
  for (int i = 0; i < count; ++i) checkRange("a device's number", devices[i], 0, present - 1);
}

void setCpuRoutine(Handle&, cublasXtBlasOp_t, cublasXtOpType_t, void*) {}
void setCpuRatio(Handle&, cublasXtBlasOp_t, cublasXtOpType_t, float) {}

void allocate(Index count, Index elementSize, void** result) {
  checkAtLeast("n", count, 1);
  checkAtLeast("elemSize", elementSize, 1);
  require(cudaMalloc(result, count * elementSize) == cudaSuccess, CUBLAS_STATUS_ALLOC_FAILED);
}

void release(void* memory) {
  require(cudaFree(memory) == cudaSuccess, CUBLAS_STATUS_INTERNAL_ERROR);
}

}  // namespace

Handle& Handle::of(const void* handle) {
  if (handle == &legacyHandle()) return legacyHandle();
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().live.find(handle);
  require(found != handles().live.end(), CUBLAS_STATUS_NOT_INITIALIZED,
          "the handle was never created, or has been destroyed");
  return *found->second;
}

Scalar Handle::scalar(const char* name, Data data) const {
  checkNotNull(name, data.address);
  if (pointerMode == CUBLAS_POINTER_MODE_DEVICE) return {name, data};
  return {name, data, loadNumber(data.address, data.type)};
}

void Handle::submit(Type computed, Index items, std::function<void(Operands&)> work) const {
  if (items == 0) return;
  libraries::submit(stream, [computed, items, work = std::move(work)](LibraryWork& running) {
    startOpenBlas(running.threads());
    Operands operands(running, computed);
    for (Index item = 0; item < items; ++item) {
      work(operands);
      operands.finishItem();
    }
  });
}

void Handle::submitFor(Data result, Type computed, std::function<Number(Operands&)> work) const {
  checkNotNull("result", result.address);
  if (pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
    return submit(computed, [=](Operands& on) { on.store("result", result, work(on)); });
  }
  const auto value = std::make_shared<Number>();
  submit(computed, [=](Operands& on) { *value = work(on); });
  requireCuda(cudaStreamSynchronize(stream));
  storeNumber(result.address, result.type, *value);
}

Data locate(Data data) {
  cudaPointerAttributes attributes{};
  requireCuda(cudaPointerGetAttributes(&attributes, data.address));
  data.isHosts = attributes.type == cudaMemoryTypeUnregistered && data.address != nullptr;
  return data;
}

Handle& legacyHandle() { return handles().legacy; }
void noteLegacyStatus(int status) { handles().legacyStatus = status; }

OCELOT_V2_ALONE(create<cublasHandle_t>, 1, Create);
OCELOT_V2_ALONE(destroy, 1, Destroy);
OCELOT_PLAIN(create<cublasLtHandle_t>, 1, LtCreate);
OCELOT_PLAIN(create<cublasXtHandle_t>, 1, XtCreate);
OCELOT_PLAIN(destroyLight, 1, LtDestroy, XtDestroy);
OCELOT_V2_ALONE(get<&Handle::stream>, 2, GetStream);
OCELOT_V2_ALONE(setStream, 2, SetStream);
OCELOT_V2_ALONE(get<&Handle::pointerMode>, 2, GetPointerMode);
OCELOT_V2_ALONE(setPointerMode, 2, SetPointerMode);
OCELOT_V2_ALONE(setWorkspace, 3, SetWorkspace);
OCELOT_PLAIN(get<&Handle::mathMode>, 2, GetMathMode);
OCELOT_PLAIN(setMathMode, 2, SetMathMode);
OCELOT_PLAIN(get<&Handle::atomicsMode>, 2, GetAtomicsMode);
OCELOT_PLAIN(setAtomicsMode, 2, SetAtomicsMode);
OCELOT_PLAIN(get<&Handle::smCountTarget>, 2, GetSmCountTarget);
OCELOT_PLAIN(setSmCountTarget, 2, SetSmCountTarget);
OCELOT_API cublasStatus_t cublasGetEmulationStrategy(cublasHandle_t handle,
                                                     cublasEmulationStrategy_t* strategy) {
  return call(__func__, get<&Handle::emulationStrategy>, handle, strategy);
}
OCELOT_API cublasStatus_t cublasSetEmulationStrategy(cublasHandle_t handle,
                                                     cublasEmulationStrategy_t strategy) {
  return call(__func__, setEmulationStrategy, handle, strategy);
}

OCELOT_PLAIN(selectDevices, 3, XtDeviceSelect);
OCELOT_PLAIN(get<&Handle::tileSize>, 2, XtGetBlockDim);
OCELOT_PLAIN(setTileSize, 2, XtSetBlockDim);
OCELOT_PLAIN(get<&Handle::pinning>, 2, XtGetPinningMemMode);
OCELOT_PLAIN(setPinning, 2, XtSetPinningMemMode);
OCELOT_PLAIN(setCpuRoutine, 4, XtSetCpuRoutine);
OCELOT_PLAIN(setCpuRatio, 4, XtSetCpuRatio);

OCELOT_PLAIN(allocate, 3, Alloc);
OCELOT_PLAIN(release, 1, Free);
OCELOT_API cublasStatus_t cublasInit() { return call(__func__, start); }
OCELOT_API cublasStatus_t cublasShutdown() {
  return call(__func__, setStream, &legacyHandle(), nullptr);
}
OCELOT_API cublasStatus_t cublasGetError() {
  return cublasStatus_t(handles().legacyStatus.exchange(0));
}
OCELOT_API cublasStatus_t cublasSetKernelStream(cudaStream_t stream) {
  return call(__func__, setStream, &legacyHandle(), stream);
}

}  // namespace ocelot::libraries::blas
