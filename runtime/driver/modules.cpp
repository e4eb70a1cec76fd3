// Modules, libraries and the linker.
#include <algorithm>
#include <iterator>

#include "runtime/call.h"
#include "runtime/code/image.h"
#include "runtime/code/library.h"
#include "runtime/context.h"
#include "runtime/machine.h"

using namespace ocelot::runtime;

namespace {

// Used by one thread at a time.
struct Linker final : Handled<Linker, CUlinkState> {
  explicit Linker(const JitOptions& given) : options(given) {}

  void add(CUjitInputType type, Texts more) {
    // An archive is the device runtime or the like, of which a linker takes only what is used.
    if (type != CU_JIT_INPUT_LIBRARY || !isDeviceRuntime(more)) {
      std::ranges::move(more, std::back_inserter(texts));
    }
  }

  static bool isDeviceRuntime(const Texts& candidates) {
    return std::ranges::any_of(candidates, [](const ocelot::ptx::PtxText& candidate) {
      return candidate.text.find("__cuda_syscall") != std::string::npos;
    });
  }

  const JitOptions options;
  Texts texts;
  std::string image;
};

void requireLinkable(CUjitInputType type) {
  require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES);
  if (type == CU_JIT_INPUT_NVVM) failUnsupported("NVVM input");
}

CUmodule loadModule(Context& context, Texts texts, const JitOptions& options) {
  checkLink(texts, options);
  return Module::makePublished(&context.base(), std::move(texts), context.device())->handle();
}

CUlibrary loadLibrary(Texts texts, const JitOptions& options) {
  std::vector<std::string> kernels = checkLink(texts, options);
  const auto source = [kept = std::move(texts)] { return kept; };
  return Library::makePublished(nullptr, source, std::move(kernels))->handle();
}

std::shared_ptr<Module> moduleOf(CUlibrary library) {
  return Library::of(library)->moduleIn(Context::current(), "a library");
}

Module::Variable storeVariable(CUdeviceptr* address, size_t* bytes, const Module& module,
                               const char* name) {
  require(address != nullptr || bytes != nullptr);
  const std::optional<Module::Variable> variable = module.findVariable(&required(name));
  require(variable.has_value(), CUDA_ERROR_NOT_FOUND);
  storeIfWanted(address, variable->address);
  storeIfWanted(bytes, variable->size);
  return *variable;
}

}  // namespace

OCELOT_API CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                                       CUjit_option* keys, void** values) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(module != nullptr);
    const JitOptions options(count, keys, values);
    *module = loadModule(context, readImage(image, options), options);
  });
}

OCELOT_API CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driverCall(__func__,
                    [&] { return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr); });
}

OCELOT_API CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(module != nullptr);
    *module = loadModule(context, readImageFile(path, {}), {});
  });
}

OCELOT_API CUresult cuModuleUnload(CUmodule module) {
  return driverCall(__func__, [&] {
    Context::current();
    Module::of(module)->retire();
  });
}

OCELOT_API CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return driverCall(__func__, [&] { required(mode) = CU_MODULE_LAZY_LOADING; });
}

OCELOT_API CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Function> found = Module::of(module)->findFunction(&required(name));
    require(found != nullptr, CUDA_ERROR_NOT_FOUND);
    required(function) = found->handle();
  });
}

OCELOT_API CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return driverCall(__func__, [&] { required(count) = Module::of(module)->functions().size(); });
}

OCELOT_API CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned capacity,
                                               CUmodule module) {
  return driverCall(__func__, [&] {
    require(functions != nullptr);
    const auto all = Module::of(module)->functions();
    for (size_t i = 0; i < all.size() && i < capacity; ++i) functions[i] = all[i]->handle();
  });
}

OCELOT_API CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module,
                                         const char* name) {
  return driverCall(__func__, [&] { storeVariable(address, bytes, *Module::of(module), name); });
}

OCELOT_API CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* keys,
                                      void** values, unsigned count, CUlibraryOption*, void**,
                                      unsigned) {
  return driverCall(__func__, [&] {
    require(library != nullptr);
    const JitOptions options(count, keys, values);
    *library = loadLibrary(readImage(image, options), options);
  });
}

OCELOT_API CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* keys,
                                          void** values, unsigned count, CUlibraryOption*, void**,
                                          unsigned) {
  return driverCall(__func__, [&] {
    require(library != nullptr);
    const JitOptions options(count, keys, values);
    *library = loadLibrary(readImageFile(path, options), options);
  });
}

OCELOT_API CUresult cuLibraryUnload(CUlibrary library) {
  return driverCall(__func__, [&] { Library::of(library)->unload(); });
}

OCELOT_API CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Library> library = Library::of(handle);
    const std::string wanted = &required(name);
    require(std::ranges::count(library->kernelNames(), wanted) != 0, CUDA_ERROR_NOT_FOUND);
    required(kernel) = library->kernel(wanted)->handle();
  });
}

OCELOT_API CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return driverCall(__func__,
                    [&] { required(count) = Library::of(library)->kernelNames().size(); });
}

OCELOT_API CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned capacity,
                                              CUlibrary handle) {
  return driverCall(__func__, [&] {
    require(kernels != nullptr);
    const std::shared_ptr<Library> library = Library::of(handle);
    const std::vector<std::string>& names = library->kernelNames();
    for (size_t i = 0; i < names.size() && i < capacity; ++i) {
      kernels[i] = library->kernel(names[i])->handle();
    }
  });
}

OCELOT_API CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driverCall(__func__, [&] { required(module) = moduleOf(library)->handle(); });
}

OCELOT_API CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                                       const char* name) {
  return driverCall(__func__, [&] { storeVariable(address, bytes, *moduleOf(library), name); });
}

OCELOT_API CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                                        const char* name) {
  return driverCall(__func__, [&] {
    const Module::Variable variable = storeVariable(address, bytes, *moduleOf(library), name);
    require(machine().memory.find(variable.address)->kind == ocelot::AllocationKind::Managed,
            CUDA_ERROR_NOT_FOUND);
  });
}

OCELOT_API CUresult cuLinkCreate_v2(unsigned count, CUjit_option* keys, void** values,
                                    CUlinkState* state) {
  return driverCall(__func__, [&] {
    Context::current();
    require(state != nullptr);
    *state = Linker::makePublished(nullptr, JitOptions(count, keys, values))->handle();
  });
}

OCELOT_API CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void* data,
                                     size_t bytes, const char* name, unsigned, CUjit_option*,
                                     void**) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    requireLinkable(type);
    require(data != nullptr && bytes != 0);
    const std::span image(static_cast<const std::byte*>(data), bytes);
    linker->add(type, readImage(image, name != nullptr ? name : "input", linker->options));
  });
}

OCELOT_API CUresult cuLinkAddFile_v2(CUlinkState state, CUjitInputType type, const char* path,
                                     unsigned, CUjit_option*, void**) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    requireLinkable(type);
    linker->add(type, readImageFile(path, linker->options));
  });
}

OCELOT_API CUresult cuLinkComplete(CUlinkState state, void** image, size_t* bytes) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Linker> linker = Linker::of(state);
    checkLink(linker->texts, linker->options);
    linker->image = packImage(linker->texts);
    required(image) = linker->image.data();
    storeIfWanted(bytes, linker->image.size() + 1);
  });
}

OCELOT_API CUresult cuLinkDestroy(CUlinkState state) {
  return driverCall(__func__, [&] { Linker::of(state)->retire(); });
}
