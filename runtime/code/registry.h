#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/code/library.h"

namespace ocelot::runtime {

// The device code that nvcc's constructors announce, by the host addresses that stand for it.
// Announcing reads nothing and starts nothing. Thread-safe.
class Registry {
 public:
  // nvcc's code holds a `void**` to this, and may read the image through it.
  struct Binary {
    const void* image;
    std::shared_ptr<Library> library;
    std::vector<const void*> hostAddresses;
  };

  Binary& addBinary(const void* image);
  void removeBinary(Binary& binary);
  // The names must live as long as the binary.
  void addKernel(Binary& binary, const void* hostFunction, const char* name);
  void addVariable(Binary& binary, const void* hostVariable, const char* name);

  // Null if the address is not a kernel's.
  std::shared_ptr<LibraryKernel> findKernel(const void* hostFunction);
  // Fails if the address is not a variable's.
  Module::Variable variable(Context& context, const void* hostVariable);

  // See ocelot/linked_kernels.h.
  void linkIntoAll(ptx::PtxText unit);
  std::shared_ptr<Function> findLinkedKernel(Context& context, const char* name, Address function);

 private:
  struct Symbol {
    Binary* binary;
    const char* name;
    std::shared_ptr<LibraryKernel> kernel;  // Made at first use.
  };
  // Several binaries may hold one instance of a template.
  using Symbols = std::unordered_multimap<const void*, Symbol>;

  void add(Symbols& symbols, Binary& binary, const void* hostAddress, const char* name);
  std::vector<ptx::PtxText> textsOf(const void* image);

  std::mutex mutex_;
  std::list<Binary> binaries_;
  Symbols kernels_, variables_;

  std::mutex linkedUnitsMutex_;  // Taken while a library holds its own.
  std::vector<ptx::PtxText> linkedUnits_;
};

Registry& registry();

}  // namespace ocelot::runtime
