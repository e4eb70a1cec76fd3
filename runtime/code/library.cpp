#include "runtime/code/library.h"

#include <fmt/core.h>

#include "runtime/contexts/context.h"

namespace ocelot::runtime {

Library::Library(Source source, std::vector<std::string> kernelNames)
    : source_(std::move(source)), kernelNames_(std::move(kernelNames)) {}

std::shared_ptr<LibraryKernel> Library::kernel(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<LibraryKernel>& kernel = kernels_[name];
  if (!kernel) kernel = LibraryKernel::makeListed(shared(), name);
  return kernel;
}

std::shared_ptr<Module> Library::moduleIn(Context& user, std::string_view neededFor) {
  Context& context = user.base();
  const std::lock_guard lock(mutex_);
  if (std::shared_ptr<Module> loaded = modules_[context.life()].lock()) return loaded;
  std::erase_if(modules_, [](const auto& entry) { return entry.second.expired(); });

  std::shared_ptr<Module> module =
      Module::makePublished(&context, readTexts(neededFor), context.device(), managedBy_.get());
  modules_[context.life()] = module;
  if (!managedBy_ && module->hasManagedVariables()) {
    managedBy_ = module;
    bindManagedVariables();
  }
  return module;
}

std::shared_ptr<Module> Library::loadedIn(Context& user) {
  const std::lock_guard lock(mutex_);
  return modules_[user.base().life()].lock();
}

void Library::bindManagedVariables() const {
  for (const auto& [hostPointer, name] : managedVariables_) {
    if (const auto variable = managedBy_->findVariable(name)) {
      *hostPointer = pointerTo(variable->address);
    }
  }
}

std::vector<ptx::PtxText> Library::readTexts(std::string_view neededFor) const {
  try {
    return source_();
  } catch (const Error& error) {
    const bool noPtx = dynamic_cast<const ptx::NoPtxError*>(&error) != nullptr;
    fail(noPtx ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_ERROR_INVALID_IMAGE,
         fmt::format("cannot load {}: {}", demangle(neededFor), error.what()));
  }
}

void Library::addManagedVariable(void** hostPointer, std::string name) {
  const std::lock_guard lock(mutex_);
  managedVariables_.push_back({hostPointer, std::move(name)});
}

// Work that is still queued keeps its code and variables alive.
void Library::unload() {
  const std::lock_guard lock(mutex_);
  for (const auto& [life, loaded] : modules_) {
    if (const std::shared_ptr<Module> module = loaded.lock()) module->retire();
  }
  retire();
}

std::shared_ptr<Library> LibraryKernel::library() const {
  std::shared_ptr<Library> library = library_.lock();
  require(library != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return library;
}

std::shared_ptr<Function> LibraryKernel::functionIn(Context& context) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Function> function = lastLife_ == context.life() ? lastFunction_.lock() : nullptr;
  if (function) return function;
  function = library()->moduleIn(context, name_)->findFunction(name_);
  if (!function) {
    fail(CUDA_ERROR_NOT_FOUND,
         fmt::format("cannot load {}: the program's PTX does not define it", demangle(name_)));
  }
  lastLife_ = context.life();
  lastFunction_ = function;
  return function;
}

}  // namespace ocelot::runtime
