// Modules and libraries.
#include <algorithm>

#include "runtime/call.h"
#include "runtime/code/image.h"
#include "runtime/code/library.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"

using namespace ocelot::runtime;

namespace {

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
