#include "executive/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

namespace ocelot::executive {
namespace {

using ptx::Definition;

constexpr std::uint64_t kFunctionSpacing = 16;

// Function pointers differ between modules, so that one from another module is noticed.
Address reserveFunctionPointers(std::uint64_t count) {
  static std::atomic<std::uint64_t> reserved = 1;
  const std::uint64_t offset = reserved.fetch_add(count) * kFunctionSpacing;
  return kFunctionWindow + offset % (kWindowSize / 2);
}

ptx::Program link(std::vector<ptx::PtxText> texts) {
  std::vector<std::shared_ptr<const ptx::Module>> modules;
  for (ptx::PtxText& text : texts) {
    modules.push_back(std::make_shared<ptx::Module>(std::move(text.text), std::move(text.name)));
  }
  return ptx::Program(std::move(modules));
}

Dim3 shapeOf(const ptx::Directive& directive) {
  const auto at = [&](std::size_t i) {
    return static_cast<std::uint32_t>(i < directive.values.size() ? directive.values[i] : 1);
  };
  return {at(0), at(1), at(2)};
}

void applyDirective(Kernel& kernel, const ptx::Directive& directive) {
  const Dim3 shape = shapeOf(directive);
  if (directive.name == "maxntid") kernel.maxThreads = shape.volume();
  if (directive.name == "reqntid") kernel.requiredBlock = shape;
  if (directive.name == "reqnctapercluster") kernel.requiredCluster = shape;
  if (directive.name == "maxclusterrank") kernel.maxClusterBlocks = shape.x;
  if (directive.name == "maxnreg") kernel.maxRegisters = shape.x;
  if (directive.name == "explicitcluster") kernel.explicitCluster = true;
}

}  // namespace

std::vector<Kernel::Parameter> layOutParameters(const ptx::Signature& signature) {
  std::vector<Kernel::Parameter> parameters;
  std::uint64_t end = 0;
  for (const ptx::Variable& parameter : signature.parameters) {
    // Absurd sizes are cut short here, and refused when the kernel is prepared.
    const std::uint64_t offset =
        std::min(alignUp(end, parameter.alignment), kMostParameterBytes + 1);
    const std::uint64_t size = std::min(parameter.size, kMostParameterBytes + 1);
    parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
    end = offset + size;
  }
  return parameters;
}

struct Module::State {
  Module& owner;
  DeviceMemory& memory;
  ptx::Program program;
  std::map<Definition, Module::Variable> variables;
  std::vector<Address> firstPointers;  // For each PTX module.
  std::atomic<std::uint64_t> constantBytes = 0;

  std::mutex mutex;
  std::map<Definition, Kernel> kernels;
  std::map<std::pair<Definition, std::uint32_t>, Module::Variable> innerVariables;

  ~State() {
    for (const auto& [definition, variable] : variables) memory.release(variable.address);
    for (const auto& [key, variable] : innerVariables) memory.release(variable.address);
  }

  const ptx::Module& unit(std::uint32_t index) const { return *program.modules()[index]; }

  const ptx::Variable& variableAt(const Definition& definition) const {
    return unit(definition.module).variables()[definition.index];
  }

  bool needsMemory(const Definition& definition) const {
    const ptx::Variable& variable = variableAt(definition);
    return (variable.space == ptx::Space::Const || variable.space == ptx::Space::Global) &&
           variable.linkage != ptx::Linkage::Extern &&
           program.resolve(definition.module, variable.name) == definition;
  }

  Module::Variable allocate(const ptx::Variable& variable) {
    const bool constant = variable.space == ptx::Space::Const;
    const AllocationKind kind = constant           ? AllocationKind::Constant
                                : variable.managed ? AllocationKind::Managed
                                                   : AllocationKind::Variable;
    const auto address = memory.allocate({variable.size, kind, variable.name});
    if (!address) {
      throw Error(fmt::format("no memory for the {} bytes of variable {}", variable.size,
                              demangle(variable.name)));
    }
    if (constant) constantBytes += variable.size;
    return {*address, variable.size};
  }

  std::uint64_t valueOf(std::uint32_t module, const ptx::Relocation& relocation) {
    const auto target = program.resolve(module, relocation.symbol);
    const auto address = target ? owner.addressOf(*target) : std::nullopt;
    if (!address) {
      throw Error(fmt::format("{}: an initial value needs {}, which is not defined",
                              unit(module).name(), demangle(relocation.symbol)));
    }
    const bool isOffset = !relocation.generic && inWindow(*address, kConstantWindow);
    return (*address - (isOffset ? kConstantWindow : 0) + relocation.addend) >> relocation.shift;
  }

  void initialise(std::uint32_t module, const ptx::Variable& variable,
                  const Module::Variable& placed) {
    std::byte* const bytes = memory.resolve(placed.address, placed.size);
    std::copy_n(reinterpret_cast<const std::byte*>(variable.initialBytes.data()),
                std::min<std::size_t>(variable.initialBytes.size(), placed.size), bytes);
    for (const ptx::Relocation& relocation : variable.relocations) {
      const std::uint64_t value = valueOf(module, relocation);
      if (relocation.offset + relocation.size > placed.size) {
        throw Error(fmt::format("the initial value of {} does not fit", demangle(variable.name)));
      }
      std::memcpy(bytes + relocation.offset, &value, relocation.size);
    }
  }

  Kernel* kernelAt(const Definition& definition) {
    if (definition.kind != Definition::Kind::Function) return nullptr;
    const ptx::Function& function = unit(definition.module).functions()[definition.index];
    if (!function.isKernel || !function.hasBody) return nullptr;

    const std::lock_guard lock(mutex);
    if (const auto known = kernels.find(definition); known != kernels.end()) return &known->second;
    Kernel kernel{owner, definition, function.name};
    kernel.parameters = layOutParameters(function.signature);
    for (const auto [offset, size] : kernel.parameters) kernel.parameterBytes = offset + size;
    kernel.architecture = unit(definition.module).header().architecture;
    for (const ptx::Directive& directive : function.directives) applyDirective(kernel, directive);
    return &kernels.emplace(definition, std::move(kernel)).first->second;
  }
};

Module::Module(std::vector<ptx::PtxText> texts, DeviceMemory& memory)
    : state_(new State{*this, memory, link(std::move(texts))}) {
  const auto& units = state_->program.modules();
  for (std::uint32_t unit = 0; unit < units.size(); ++unit) {
    state_->firstPointers.push_back(reserveFunctionPointers(units[unit]->functions().size()));
    for (std::uint32_t index = 0; index < units[unit]->variables().size(); ++index) {
      const Definition definition{Definition::Kind::Variable, unit, index};
      if (!state_->needsMemory(definition)) continue;
      state_->variables[definition] = state_->allocate(state_->variableAt(definition));
    }
  }
  for (const auto& [definition, placed] : state_->variables) {
    state_->initialise(definition.module, state_->variableAt(definition), placed);
  }
}

Module::~Module() = default;

Kernel* Module::findKernel(std::string_view name) {
  const auto definition = state_->program.find(name);
  return definition ? state_->kernelAt(*definition) : nullptr;
}

std::vector<Kernel*> Module::kernels() {
  std::vector<Kernel*> found;
  const auto& units = state_->program.modules();
  for (std::uint32_t unit = 0; unit < units.size(); ++unit) {
    for (std::uint32_t index = 0; index < units[unit]->functions().size(); ++index) {
      const Definition definition{Definition::Kind::Function, unit, index};
      if (program().resolve(unit, units[unit]->functions()[index].name) != definition) continue;
      if (Kernel* kernel = state_->kernelAt(definition)) found.push_back(kernel);
    }
  }
  return found;
}

std::optional<Module::Variable> Module::findVariable(std::string_view name) const {
  const auto definition = state_->program.find(name);
  const auto placed = definition ? state_->variables.find(*definition) : state_->variables.end();
  return placed != state_->variables.end() ? std::optional(placed->second) : std::nullopt;
}

std::uint64_t Module::constantBytes() const { return state_->constantBytes; }

const ptx::Program& Module::program() const { return state_->program; }

std::optional<Address> Module::addressOf(const Definition& definition) const {
  if (definition.kind == Definition::Kind::Function) {
    return state_->firstPointers[definition.module] + definition.index * kFunctionSpacing;
  }
  const auto placed = state_->variables.find(definition);
  return placed != state_->variables.end() ? std::optional(placed->second.address) : std::nullopt;
}

std::optional<Definition> Module::functionAt(Address pointer) const {
  for (std::uint32_t unit = 0; unit < state_->firstPointers.size(); ++unit) {
    const std::uint64_t offset = pointer - state_->firstPointers[unit];
    const std::uint64_t index = offset / kFunctionSpacing;
    if (offset % kFunctionSpacing == 0 && index < state_->unit(unit).functions().size()) {
      return Definition{Definition::Kind::Function, unit, static_cast<std::uint32_t>(index)};
    }
  }
  return std::nullopt;
}

Address Module::addressOfInner(const Definition& function, std::uint32_t index,
                               const ptx::Variable& variable) {
  const std::lock_guard lock(state_->mutex);
  const auto key = std::pair(function, index);
  if (!state_->innerVariables.contains(key)) {
    const Variable placed = state_->innerVariables[key] = state_->allocate(variable);
    state_->initialise(function.module, variable, placed);
  }
  return state_->innerVariables[key].address;
}

}  // namespace ocelot::executive
