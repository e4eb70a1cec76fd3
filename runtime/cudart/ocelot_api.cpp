// The functions of ocelot/api/ocelot.h.
#include "runtime/cudart/face.h"

// After the face's header, which says how the toolkit's are to be read.
#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "executive/attachments.h"
#include "executive/worker_pool.h"
#include "ocelot/api/ocelot.h"
#include "ocelot/trace/allocations.h"
#include "runtime/code/external_functions.h"
#include "runtime/code/image.h"
#include "runtime/code/launch.h"
#include "runtime/code/library.h"
#include "runtime/code/passes.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"
#include "runtime/properties.h"
#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/path_pattern.h"
#include "trace/plugins/original_adapter.h"
#include "trace/session.h"

namespace ocelot {
namespace {

using namespace runtime;

struct TextureReference {
  CUlibrary module;
  std::string name;
  bool normalize = false;
};

struct Registered {
  std::mutex mutex;
  std::map<std::string, CUlibrary> modules;
  std::map<const void*, TextureReference> textures;
};

Registered& registered() {
  static auto& all = *new Registered;
  return all;
}

struct PendingCall {
  LaunchRequest request;
  CUstream stream;
  std::vector<std::byte> arguments;
};
thread_local std::optional<PendingCall> pendingCall;

// As an API call, but a failure is thrown.
template <class Body>
void throwingCall(const char* name, const std::string& subject, const Body& body) {
  if (const cudaError_t status = runtimeCall(name, body))
    throw Error(fmt::format("{}({}): {}", name, subject, cudaGetErrorString(status)));
}

CUlibrary moduleNamed(const std::string& name) {
  const std::lock_guard lock(registered().mutex);
  const auto found = registered().modules.find(name);
  if (found == registered().modules.end()) throw Error("no module is registered as " + name);
  return found->second;
}

TextureReference textureOf(const void* reference) {
  const std::lock_guard lock(registered().mutex);
  const auto found = registered().textures.find(reference);
  require(found != registered().textures.end(), cudaErrorInvalidTexture);
  return found->second;
}

// A .texref is a variable that holds the handle of a texture object.
void* variableOf(const TextureReference& texture) {
  CUdeviceptr address = 0;
  std::size_t size = 0;
  check(cuLibraryGetGlobal, &address, &size, texture.module, texture.name.c_str());
  require(size == sizeof(cudaTextureObject_t), cudaErrorInvalidTexture);
  return pointerTo(address);
}

void describe(::executive::DeviceProperties& properties, unsigned device) {
  const auto value = [device](int which) {
    return deviceAttribute(static_cast<CUdevice_attribute>(which), device);
  };
  properties = {};
  deviceName(device).copy(properties.name, sizeof properties.name - 1);
  properties.totalMemory = machine().memory.capacity();
  properties.multiprocessorCount = value(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  properties.maxThreadsPerBlock = value(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  for (int axis = 0; axis < 3; ++axis) {
    properties.maxThreadsDim[axis] = value(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    properties.maxGridSize[axis] = value(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
  }
  properties.sharedMemPerBlock = value(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  properties.totalConstantMemory = value(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  properties.regsPerBlock = value(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  properties.SIMDWidth = value(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  properties.memPitch = value(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  properties.textureAlign = value(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  properties.clockRate = value(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  properties.memcpyOverlap = value(CU_DEVICE_ATTRIBUTE_GPU_OVERLAP);
  properties.integrated = value(CU_DEVICE_ATTRIBUTE_INTEGRATED);
  properties.concurrentKernels = value(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
  properties.unifiedAddressing = value(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  properties.major = value(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  properties.minor = value(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

// Launches that are already under way are not for the generator. A failure stays with the context.
void attachAfterWork(executive::Attachment attachment) {
  if (Machine::started())
    driverCall("ocelot::addTraceGenerator", [] { return cuCtxSynchronize(); });
  executive::attach(std::move(attachment));
}

// For the calls that the body makes.
template <class Body>
void onDevice(unsigned device, const Body& body) {
  Context::stack().push_back(
      PrimaryContext::of(static_cast<int>(device)).useFromRuntime().shared());
  const std::shared_ptr<void> pop(nullptr, [](void*) { Context::stack().pop_back(); });
  body();
}

std::vector<Allocation> plainAllocationsOf(unsigned device) {
  std::vector<Allocation> found;
  for (auto next = machine().memory.after(0); next; next = machine().memory.after(next->address)) {
    if (!next->freed && next->device == device && next->kind == AllocationKind::Device &&
        next->origin == AllocationOrigin::Plain) {
      found.push_back(*next);
    }
  }
  return found;
}

}  // namespace

void addTraceGenerator(Generator& generator, bool persistent) {
  constexpr Events kOfHost = Events::Allocations | Events::Copies | Events::ApiCalls |
                             Events::Ordering | Events::Work | Events::Contexts |
                             Events::HostProtection;
  if (overlap(generator.subscriptions(), kOfHost)) {
    throw Error(
        "ocelot::addTraceGenerator gives only the events of kernels; load a generator that "
        "wants the host's as a plugin");
  }
  attachAfterWork({std::shared_ptr<Generator>(&generator, [](Generator*) {}), persistent});
}

void addTraceGenerator(::trace::TraceGenerator& generator, bool persistent) {
  if (generator.database.empty()) generator.database = expandPath(configuration().metrics.database);
  const auto shown = std::make_shared<::executive::ExecutableKernel>();
  const auto device = std::make_shared<::executive::Device>();
  const auto beforeLaunch = [shown, device](const executive::Kernel& kernel) {
    describe(device->description, kernel.module.device());
    shown->device = device.get();
    shown->constantBytes = kernel.module.constantBytes();
    shown->argumentBytes = kernel.parameterBytes;
  };
  attachAfterWork({trace::adaptOriginal(generator, shown), persistent, beforeLaunch});
}

void clearTraceGenerators() { executive::detachAll(); }

std::shared_ptr<GeneratorServices> generatorServices() {
  throwingCall("ocelot::generatorServices", "", [] {});
  return trace::makeServices(configuration(), machine().memory);
}

void limitWorkerThreads(unsigned limit) { executive::limitThreadsPerJob(limit); }

void addPTXPass(transforms::Pass& pass) { addPass(pass); }

void removePTXPass(transforms::Pass& pass) { removePass(pass); }

void clearPTXPasses() { clearPasses(); }

void registerPTXModule(std::istream& ptx, const std::string& name) {
  if (!ptx) throw Error(fmt::format("the stream of the module {} cannot be read", name));
  const std::string text(std::istreambuf_iterator<char>(ptx), {});
  const std::lock_guard lock(registered().mutex);
  if (registered().modules.contains(name)) throw Error("a module is already registered as " + name);
  CUlibrary library = nullptr;
  throwingCall("ocelot::registerPTXModule", name, [&] {
    // Under a name of its own, it may call external functions that are registered later.
    Texts texts = readImage(std::as_bytes(std::span(text)), name, {});
    for (ptx::PtxText& unit : texts) unit.name = name;
    std::vector<std::string> kernels = checkLink(texts, {});
    library = Library::makePublished(nullptr, [texts] { return texts; }, kernels)->handle();
  });
  registered().modules[name] = library;
}

void unregisterModule(const std::string& name) {
  const CUlibrary library = moduleNamed(name);
  throwingCall("ocelot::unregisterModule", name, [&] { return cuLibraryUnload(library); });
  const std::lock_guard lock(registered().mutex);
  registered().modules.erase(name);
  std::erase_if(registered().textures,
                [&](const auto& entry) { return entry.second.module == library; });
}

void launching::configureCall(const unsigned (&grid)[3], const unsigned (&block)[3],
                              std::size_t sharedBytes, void* stream) {
  pendingCall = {
      {nullptr, {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, sharedBytes},
      static_cast<CUstream>(stream)};
}

bool launching::setupArgument(const void* argument, std::size_t size, std::size_t offset) {
  if (!pendingCall || argument == nullptr ||
      std::max({size, offset, size + offset}) > executive::kMostParameterBytes) {
    return false;
  }
  std::vector<std::byte>& bytes = pendingCall->arguments;
  bytes.resize(std::max(bytes.size(), offset + size));
  std::copy_n(static_cast<const std::byte*>(argument), size, bytes.data() + offset);
  return true;
}

void launch(const std::string& module, const std::string& kernel) {
  if (!pendingCall) throw Error("ocelot::launch needs a cudaConfigureCall before it");
  PendingCall call = *std::exchange(pendingCall, std::nullopt);
  const CUlibrary library = moduleNamed(module);
  throwingCall("ocelot::launch", module + ", " + kernel, [&] {
    CUkernel function = nullptr;
    check(cuLibraryGetKernel, &function, library, kernel.c_str());
    std::size_t size = call.arguments.size();
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, call.arguments.data(),
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    call.request.function = function;
    call.request.extra = extra;
    launchKernel(call.request, call.stream);
  });
}

void registerTexture(const void* reference, const std::string& module, const std::string& texture,
                     bool normalize) {
  const TextureReference named{moduleNamed(module), texture, normalize};
  throwingCall("ocelot::registerTexture", module + ", " + texture, [&] {
    require(reference != nullptr);
    variableOf(named);
  });
  const std::lock_guard lock(registered().mutex);
  registered().textures[reference] = named;
}

// Launches that are under way keep the old binding.
cudaError_t launching::bindTexture(const void* reference, const cudaResourceDesc* resource,
                                   const cudaTextureDesc* sampling) {
  return runtimeCall(resource != nullptr ? "cudaBindTexture" : "cudaUnbindTexture", [&] {
    check(cudaDeviceSynchronize);
    cudaTextureDesc wanted = sampling != nullptr ? *sampling : cudaTextureDesc{};
    const TextureReference texture = textureOf(reference);
    if (texture.normalize) wanted.readMode = cudaReadModeNormalizedFloat;
    void* const variable = variableOf(texture);
    cudaTextureObject_t old = 0, object = 0;
    if (resource != nullptr) check(cudaCreateTextureObject, &object, resource, &wanted, nullptr);
    check(cudaMemcpy, &old, variable, sizeof old, cudaMemcpyDeviceToHost);
    check(cudaMemcpy, variable, &object, sizeof object, cudaMemcpyHostToDevice);
    check(cudaDeviceSynchronize);
    check(cudaDestroyTextureObject, old);
  });
}

void registerExternalFunction(const std::string& name, void* function) {
  throwingCall("ocelot::registerExternalFunction", name, [&] {
    require(function != nullptr);
    addExternal(name, function);
  });
}

void removeExternalFunction(const std::string& name) { removeExternal(name); }

bool isExternalFunction(const std::string& name) { return hasExternal(name); }

void clearErrors() { cudaGetLastError(); }

void reset() {
  clearTraceGenerators();
  clearPTXPasses();
  throwingCall("ocelot::reset", "", [] {
    for (int device = 0; std::cmp_less(device, machine().devices.size()); ++device)
      PrimaryContext::of(device).reset();
    clearExternals();
    const std::lock_guard lock(registered().mutex);
    registered().textures.clear();
    for (const auto& [name, library] : std::exchange(registered().modules, {}))
      check(cuLibraryUnload, library);
  });
  clearErrors();
}

PointerMap contextSwitch(unsigned destination, unsigned source) {
  PointerMap moved;
  throwingCall("ocelot::contextSwitch", fmt::format("{}, {}", destination, source), [&] {
    requireDevice(static_cast<int>(destination));
    onDevice(source, [] { check(cudaDeviceSynchronize); });
    for (const Allocation& allocation : plainAllocationsOf(source)) {
      void* const from = pointerTo(allocation.address);
      void*& to = moved[from] = from;
      if (destination == source) continue;
      onDevice(destination, [&] {
        check(cudaMalloc, &to, allocation.size);
        check(cudaMemcpy, to, from, allocation.size, cudaMemcpyDefault);
        check(cudaDeviceSynchronize);
      });
      check(cudaFree, from);
    }
  });
  return moved;
}

void getDeviceProperties(::executive::DeviceProperties& properties, int deviceIndex) {
  throwingCall("ocelot::getDeviceProperties", std::to_string(deviceIndex), [&] {
    describe(properties, deviceIndex == -1 ? Context::currentDevice() : requireDevice(deviceIndex));
  });
}

}  // namespace ocelot
