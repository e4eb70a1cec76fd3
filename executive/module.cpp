#include "executive/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "ocelot/trace/launch_recorder.h"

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

std::uint64_t newRevision() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

std::string innerName(const ptx::Function& function, std::uint32_t index,
                      const ptx::Variable& variable) {
  return fmt::format("{}/{}/{}", function.name, index, variable.name);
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
  const unsigned device;
  const std::shared_ptr<const Module> twin;
  ptx::Program program;
  std::map<Definition, Module::Variable> variables;
  std::vector<Address> firstPointers;  // For each PTX module.
  std::atomic<std::uint64_t> constantBytes = 0;

  std::mutex mutex;
  std::map<Definition, Kernel> kernels;
  std::map<std::pair<Definition, std::uint32_t>, ProgramSymbol> innerVariables;
  std::atomic<std::uint64_t> revision = newRevision();

  // For a replay: where the recorded module had its symbols, by unit and name.
  std::map<std::pair<std::uint32_t, std::string>, Module::Variable> places;
  std::map<Definition, Address> placedPointers;
  std::map<Address, Definition> placedFunctions;
  std::map<std::pair<Definition, std::uint32_t>, ptx::Variable> placedInner;  // To initialise.

  ~State() {
    for (const auto& [definition, variable] : variables) {
      if (!isBorrowed(definition)) memory.release(variable.address);
    }
    for (const auto& [key, variable] : innerVariables) memory.release(variable.address);
  }

  const ptx::Module& unit(std::uint32_t index) const { return *program.modules()[index]; }

  const ptx::Variable& variableAt(const Definition& definition) const {
    return unit(definition.module).variables()[definition.index];
  }

  bool isBorrowed(const Definition& definition) const {
    return twin && variableAt(definition).managed;
  }

  bool needsMemory(const Definition& definition) const {
    const ptx::Variable& variable = variableAt(definition);
    return (variable.space == ptx::Space::Const || variable.space == ptx::Space::Global) &&
           variable.linkage != ptx::Linkage::Extern &&
           program.resolve(definition.module, variable.name) == definition;
  }

  std::optional<Address> placeOf(std::uint32_t module, const std::string& name,
                                 std::uint64_t size) const {
    if (places.empty()) return std::nullopt;
    const auto place = places.find({module, name});
    if (place == places.end() || place->second.size != size) return std::nullopt;
    return place->second.address;
  }

  // Inner variables too are allocated at once, so that their contents can be restored.
  void placeFunction(const Definition& definition) {
    const ptx::Function& function = unit(definition.module).functions()[definition.index];
    const std::optional<Address> pointer = placeOf(definition.module, function.name, 0);
    if (pointer && inWindow(*pointer, kFunctionWindow)) {
      placedPointers[definition] = *pointer;
      placedFunctions[*pointer] = definition;
    }
    const auto inner = places.lower_bound({definition.module, function.name + '/'});
    if (inner == places.end() || !inner->first.second.starts_with(function.name + '/') ||
        !function.hasBody) {
      return;
    }
    const ptx::Body body = unit(definition.module).parseBody(definition.index);
    for (std::uint32_t index = 0; index < body.variables.size(); ++index) {
      const ptx::Variable& variable = body.variables[index];
      if (placeOf(definition.module, innerName(function, index, variable), sizeOf(variable))) {
        allocateInner(definition, index, variable);
        placedInner[{definition, index}] = variable;
      }
    }
  }

  static std::uint64_t sizeOf(const ptx::Variable& variable) {
    return std::max<std::uint64_t>(variable.size, 1);
  }

  Module::Variable allocate(std::uint32_t module, const std::string& name,
                            const ptx::Variable& variable) {
    const bool constant = variable.space == ptx::Space::Const;
    const AllocationKind kind = constant           ? AllocationKind::Constant
                                : variable.managed ? AllocationKind::Managed
                                                   : AllocationKind::Variable;
    AllocationRequest request{sizeOf(variable), kind, variable.name};
    request.device = device;
    request.address = placeOf(module, name, request.size);
    if (request.address && !memory.place(request)) {
      throw Error(
          fmt::format("variable {} cannot be at {:#x}", demangle(variable.name), *request.address));
    }
    const auto address = request.address ? request.address : memory.allocate(request);
    if (!address) {
      throw Error(fmt::format("no memory for the {} bytes of variable {}", variable.size,
                              demangle(variable.name)));
    }
    if (constant) constantBytes += variable.size;
    return {*address, variable.size};
  }

  Module::Variable allocateInner(const Definition& function, std::uint32_t index,
                                 const ptx::Variable& variable) {
    const std::string name =
        innerName(unit(function.module).functions()[function.index], index, variable);
    const Module::Variable placed = allocate(function.module, name, variable);
    innerVariables[{function, index}] = {function.module, name, placed.address, sizeOf(variable)};
    revision = newRevision();
    return placed;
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

Module::Module(std::vector<ptx::PtxText> texts, DeviceMemory& memory, unsigned device,
               std::shared_ptr<const Module> twin)
    : state_(new State{*this, memory, device, std::move(twin), link(std::move(texts))}) {
  load({});
}

Module::Module(std::vector<ptx::PtxText> texts, DeviceMemory& memory,
               const std::vector<ProgramSymbol>& places)
    : state_(new State{*this, memory, 0, nullptr, link(std::move(texts))}) {
  load(places);
}

void Module::load(const std::vector<ProgramSymbol>& places) {
  for (const ProgramSymbol& place : places) {
    state_->places[{place.unit, place.name}] = {place.address, place.size};
  }
  // Functions with no place get pointers that no other module can have had.
  const std::uint64_t aside = places.empty() ? 0 : kWindowSize / 2;
  const auto& units = state_->program.modules();
  for (std::uint32_t unit = 0; unit < units.size(); ++unit) {
    state_->firstPointers.push_back(reserveFunctionPointers(units[unit]->functions().size()) +
                                    aside);
    for (std::uint32_t index = 0; index < units[unit]->variables().size(); ++index) {
      const Definition definition{Definition::Kind::Variable, unit, index};
      if (!state_->needsMemory(definition)) continue;
      const ptx::Variable& variable = state_->variableAt(definition);
      state_->variables[definition] = state_->isBorrowed(definition)
                                          ? state_->twin->state_->variables.at(definition)
                                          : state_->allocate(unit, variable.name, variable);
    }
  }
  for (std::uint32_t unit = 0; !places.empty() && unit < units.size(); ++unit) {
    for (std::uint32_t index = 0; index < units[unit]->functions().size(); ++index) {
      state_->placeFunction({Definition::Kind::Function, unit, index});
    }
  }
  // Now that every function has its pointer.
  for (const auto& [key, variable] : std::exchange(state_->placedInner, {})) {
    state_->initialise(key.first.module, variable,
                       {state_->innerVariables[key].address, variable.size});
  }
  for (const auto& [definition, placed] : state_->variables) {
    if (state_->isBorrowed(definition)) continue;
    state_->initialise(definition.module, state_->variableAt(definition), placed);
  }
}

Module::~Module() = default;

unsigned Module::device() const { return state_->device; }

bool Module::hasManagedVariables() const {
  return std::ranges::any_of(state_->variables, [&](const auto& entry) {
    return state_->variableAt(entry.first).managed;
  });
}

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
    const auto placed = state_->placedPointers.find(definition);
    if (placed != state_->placedPointers.end()) return placed->second;
    return state_->firstPointers[definition.module] + definition.index * kFunctionSpacing;
  }
  const auto placed = state_->variables.find(definition);
  return placed != state_->variables.end() ? std::optional(placed->second.address) : std::nullopt;
}

std::optional<Definition> Module::functionAt(Address pointer) const {
  const auto placed = state_->placedFunctions.find(pointer);
  if (placed != state_->placedFunctions.end()) return placed->second;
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
    // One whose value cannot be had must not be there for the next caller.
    for (const ptx::Relocation& relocation : variable.relocations)
      state_->valueOf(function.module, relocation);
    state_->initialise(function.module, variable, state_->allocateInner(function, index, variable));
  }
  return state_->innerVariables[key].address;
}

std::vector<ProgramSymbol> Module::symbols() const {
  std::vector<ProgramSymbol> symbols;
  for (const auto& [definition, placed] : state_->variables) {
    const ptx::Variable& variable = state_->variableAt(definition);
    symbols.push_back({definition.module, variable.name, placed.address, State::sizeOf(variable)});
  }
  for (std::uint32_t unit = 0; unit < state_->firstPointers.size(); ++unit) {
    const std::vector<ptx::Function>& functions = state_->unit(unit).functions();
    for (std::uint32_t index = 0; index < functions.size(); ++index) {
      const Address pointer = addressOf({Definition::Kind::Function, unit, index}).value();
      symbols.push_back({unit, functions[index].name, pointer});
    }
  }
  const std::lock_guard lock(state_->mutex);
  for (const auto& [key, symbol] : state_->innerVariables) symbols.push_back(symbol);
  return symbols;
}

std::uint64_t Module::revision() const { return state_->revision; }

}  // namespace ocelot::executive
