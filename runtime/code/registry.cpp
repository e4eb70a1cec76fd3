#include "runtime/code/registry.h"

#include <algorithm>

#include "executive/llvm/stepping/shadows.h"
#include "executive/memory/gdb_view.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

namespace ocelot::runtime {

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

Registry::Binary& Registry::addBinary(const void* image) {
  // Before main, or gdb would take a breakpoint in a kernel for one on the next line of host code.
  if (executive::isUnderGdb()) jit::stepping::loadShadows(image, computeCapability());
  auto library = Library::makeListed([this, image] { return textsOf(image); });
  const std::lock_guard lock(mutex_);
  return binaries_.emplace_front(Binary{image, std::move(library)});
}

std::vector<ptx::PtxText> Registry::textsOf(const void* image) {
  std::vector<ptx::PtxText> texts = ptx::extractFromImage(image, computeCapability());
  const std::lock_guard lock(linkedUnitsMutex_);
  texts.insert(texts.end(), linkedUnits_.begin(), linkedUnits_.end());
  return texts;
}

void Registry::linkIntoAll(ptx::PtxText unit) {
  const std::lock_guard lock(linkedUnitsMutex_);
  linkedUnits_.push_back(std::move(unit));
}

std::shared_ptr<Function> Registry::findLinkedKernel(Context& context, const char* name,
                                                     Address function) {
  const std::lock_guard lock(mutex_);
  for (const Binary& binary : binaries_) {
    const std::shared_ptr<Module> module = binary.library->loadedIn(context);
    std::shared_ptr<Function> kernel = module ? module->findFunction(name) : nullptr;
    if (kernel && kernel->kernel().module.functionAt(function)) return kernel;
  }
  return nullptr;
}

void Registry::removeBinary(Binary& binary) {
  binary.library->unload();
  const std::lock_guard lock(mutex_);
  for (const void* address : binary.hostAddresses) {
    for (Symbols* symbols : {&kernels_, &variables_}) {
      auto [next, end] = symbols->equal_range(address);
      while (next != end) next = next->second.binary == &binary ? symbols->erase(next) : ++next;
    }
  }
  // Binaries go in the reverse order of their coming, so the search is short.
  binaries_.erase(std::ranges::find_if(binaries_, [&](Binary& each) { return &each == &binary; }));
}

void Registry::addKernel(Binary& binary, const void* hostFunction, const char* name) {
  add(kernels_, binary, hostFunction, name);
}

void Registry::addVariable(Binary& binary, const void* hostVariable, const char* name) {
  add(variables_, binary, hostVariable, name);
}

void Registry::add(Symbols& symbols, Binary& binary, const void* hostAddress, const char* name) {
  const std::lock_guard lock(mutex_);
  symbols.emplace(hostAddress, Symbol{&binary, name});
  binary.hostAddresses.push_back(hostAddress);
}

std::shared_ptr<LibraryKernel> Registry::findKernel(const void* hostFunction) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(hostFunction);
  if (found == kernels_.end()) return nullptr;
  Symbol& symbol = found->second;
  if (!symbol.kernel) {
    symbol.kernel = symbol.binary->library->kernel(symbol.name);
    symbol.kernel->hostFunction = hostFunction;
  }
  return symbol.kernel;
}

Module::Variable Registry::variable(Context& context, const void* hostVariable) {
  // The host knows a __managed__ variable by its real address.
  if (const auto extent = machine().memory.find(addressOf(hostVariable))) {
    const bool managed = extent->kind == AllocationKind::Managed;
    if (managed && extent->address == addressOf(hostVariable) &&
        !machine().memory.atOrBefore(extent->address)->name.empty()) {
      return {extent->address, extent->size};
    }
  }
  std::unique_lock lock(mutex_);
  const auto found = variables_.find(hostVariable);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  const std::shared_ptr<Library> library = found->second.binary->library;
  const std::string name = found->second.name;
  lock.unlock();
  const auto variable = library->moduleIn(context, name)->findVariable(name);
  require(variable.has_value(), cudaErrorInvalidSymbol);
  return *variable;
}

}  // namespace ocelot::runtime
