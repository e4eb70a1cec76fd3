#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "executive/memory/device_memory.h"
#include "executive/prepared_kernel.h"
#include "ptx/fatbin.h"
#include "ptx/program.h"

namespace ocelot {
struct ProgramSymbol;
}

namespace ocelot::executive {

class Module;

inline constexpr std::uint64_t kMostParameterBytes = 32764;

// A kernel's declaration. It lives as long as its module.
struct Kernel {
  struct Parameter {
    std::uint32_t offset, size;
  };

  Module& module;
  ptx::Definition definition;
  std::string name;  // Mangled.
  std::vector<Parameter> parameters;
  std::uint32_t parameterBytes = 0;
  unsigned architecture = 0;                      // Of its `.target`.
  std::optional<std::uint32_t> maxThreads;        // .maxntid
  std::optional<Dim3> requiredBlock;              // .reqntid
  std::optional<Dim3> requiredCluster;            // .reqnctapercluster
  std::optional<std::uint32_t> maxClusterBlocks;  // .maxclusterrank
  std::optional<std::uint32_t> maxRegisters;      // .maxnreg
  bool explicitCluster = false;

  std::shared_ptr<const PreparedKernel> prepared;  // The device's, guarded by the device.
};

std::vector<Kernel::Parameter> layOutParameters(const ptx::Signature& signature);

// A linked program whose variables are in device memory. It belongs to one device. Thread-safe.
class Module {
 public:
  struct Variable {
    Address address;  // Generic.
    std::uint64_t size;
  };

  // Indexes and links the texts, then allocates and initialises their variables. Throws Error.
  // `twin` is an earlier module of the same texts, whose __managed__ variables this one shares.
  Module(std::vector<ptx::PtxText> texts, DeviceMemory& memory, unsigned device = 0,
         std::shared_ptr<const Module> twin = nullptr);
  // The same, with symbols where an earlier module had them if their names and sizes agree. Throws
  // Error if such a place is taken.
  Module(std::vector<ptx::PtxText> texts, DeviceMemory& memory,
         const std::vector<ProgramSymbol>& places);
  ~Module();

  unsigned device() const;
  bool hasManagedVariables() const;
  Kernel* findKernel(std::string_view name);
  std::vector<Kernel*> kernels();
  std::optional<Variable> findVariable(std::string_view name) const;
  std::uint64_t constantBytes() const;

  const ptx::Program& program() const;
  // The generic address of a global or constant variable, or a function's pointer. Nothing if the
  // program only declares the variable.
  std::optional<Address> addressOf(const ptx::Definition& definition) const;
  // The same for such a variable that a function declares. It is allocated at the first call.
  Address addressOfInner(const ptx::Definition& function, std::uint32_t index,
                         const ptx::Variable& variable);
  std::optional<ptx::Definition> functionAt(Address pointer) const;
  std::vector<ProgramSymbol> symbols() const;
  // Changes when symbols() does. No two modules have the same.
  std::uint64_t revision() const;

 private:
  struct State;
  void load(const std::vector<ProgramSymbol>& places);

  std::unique_ptr<State> state_;
};

}  // namespace ocelot::executive
