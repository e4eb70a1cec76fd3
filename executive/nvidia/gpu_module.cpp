#include "executive/nvidia/gpu_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "executive/externals.h"
#include "executive/nvidia/handle_lookups.h"

namespace ocelot::nvidia {
namespace {

using ptx::Definition;

bool namesTextureReference(const ptx::Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::Address &&
           operand.elements[0].kind != ptx::Operand::Kind::Register;
  });
}

bool isLibraryOfDeviceRuntime(const ptx::Module& unit) {
  return std::ranges::any_of(unit.functions(), [](const ptx::Function& function) {
    return function.name.starts_with("__cuda_syscall");
  });
}

}  // namespace

ReachedCode codeReachedBy(const executive::Kernel& kernel) {
  const ptx::Program& program = kernel.module.program();
  const auto refuse = [&](std::string_view what) {
    throw Error(fmt::format("it uses {}, which the nvidia device lacks", what));
  };
  ReachedCode code;
  std::set<Definition> seen{kernel.definition};
  for (std::vector<Definition> work{kernel.definition}; !work.empty();) {
    const Definition definition = work.back();
    work.pop_back();
    const ptx::Module& unit = *program.modules()[definition.module];
    const ptx::Function& function = unit.functions()[definition.index];
    if (executive::isDeviceRuntime(function.name)) refuse("dynamic parallelism");
    if (function.name == "cudaGraphSetConditional") refuse("a graph's condition");
    code.usesHeap |= function.name == "malloc" || function.name == "free";
    if (!function.hasBody) continue;
    const ptx::Body& body = code.bodies.emplace_back(unit.parseBody(definition.index));
    for (const ptx::Instruction& instruction : body.instructions) {
      if (!takesHandle(instruction.opcode)) continue;
      if (namesTextureReference(instruction)) refuse("texture or surface references");
      code.usesTextures = true;
    }
    for (const std::string& symbol : body.symbols) {
      const auto named = program.resolve(definition.module, symbol);
      if (named && named->kind == Definition::Kind::Function && seen.insert(*named).second)
        work.push_back(*named);
    }
  }
  return code;
}

GpuModule::GpuModule(const executive::Module& module, executive::DeviceMemory& memory,
                     Address handleTable) {
  const ptx::Program& program = module.program();
  load(program, handleTable);
  for (std::uint32_t unit = 0; unit < program.modules().size(); ++unit) {
    const std::vector<ptx::Variable>& declared = program.modules()[unit]->variables();
    for (std::uint32_t index = 0; index < declared.size(); ++index) {
      const ptx::Variable& variable = declared[index];
      const auto address = module.addressOf({Definition::Kind::Variable, unit, index});
      CUdeviceptr onGpu = 0;
      std::size_t size = 0;
      if (!address ||
          driver_.cuModuleGetGlobal(&onGpu, &size, handle_, variable.name.c_str()) !=
              CUDA_SUCCESS ||
          size != variable.size) {
        continue;
      }
      std::byte* const ours = memory.resolve(*address, size);
      // A table of addresses, such as a vtable, is right only as the driver has filled it.
      if (variable.relocations.empty()) {
        variables_.emplace_back(Replica(onGpu, size), ours);
      } else {
        learnPointers(variable, ours, onGpu);
      }
    }
  }
}

void GpuModule::learnPointers(const ptx::Variable& table, const std::byte* ours, Address onGpu) {
  for (const ptx::Relocation& relocation : table.relocations) {
    Address pointer = 0;
    if (relocation.size != sizeof pointer) continue;
    std::memcpy(&pointer, ours + relocation.offset, sizeof pointer);
    driver_.check(
        driver_.cuMemcpyDtoH(&pointersOnGpu_[pointer], onGpu + relocation.offset, sizeof pointer),
        "read a table");
  }
}

std::vector<std::byte> GpuModule::withFunctionsOfGpu(std::vector<std::byte> parameters) const {
  for (std::size_t at = 0; at + sizeof(Address) <= parameters.size(); at += sizeof(Address)) {
    Address pointer = 0;
    std::memcpy(&pointer, &parameters[at], sizeof pointer);
    if (!executive::inWindow(pointer, executive::kFunctionWindow)) continue;
    const auto known = pointersOnGpu_.find(pointer);
    if (known == pointersOnGpu_.end())
      throw Error("it is given a function's pointer that the GPU does not know");
    std::memcpy(&parameters[at], &known->second, sizeof pointer);
  }
  return parameters;
}

void GpuModule::load(const ptx::Program& program, Address handleTable) {
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array values{static_cast<void*>(log.data()), reinterpret_cast<void*>(log.size() - 1)};
  const auto check = [&](CUresult result) {
    driver_.check(result, fmt::format("load {} ({})", program.modules()[0]->name(), log.data()));
  };
  if (program.modules().size() == 1) {
    const std::string text = withHandleLookups(*program.modules()[0], handleTable);
    return check(driver_.cuModuleLoadDataEx(&handle_, text.c_str(), options.size(), options.data(),
                                            values.data()));
  }
  CUlinkState state = nullptr;
  check(driver_.cuLinkCreate(options.size(), options.data(), values.data(), &state));
  const std::unique_ptr<CUlinkState_st, decltype(driver_.cuLinkDestroy)> link(
      state, driver_.cuLinkDestroy);
  for (const auto& unit : program.modules()) {
    if (isLibraryOfDeviceRuntime(*unit)) continue;
    std::string text = withHandleLookups(*unit, handleTable);
    check(driver_.cuLinkAddData(state, CU_JIT_INPUT_PTX, text.data(), text.size() + 1,
                                unit->name().c_str(), 0, nullptr, nullptr));
  }
  void* cubin = nullptr;
  std::size_t size = 0;
  check(driver_.cuLinkComplete(state, &cubin, &size));
  check(driver_.cuModuleLoadDataEx(&handle_, cubin, 0, nullptr, nullptr));
}

// At exit the driver may have shut down already, and then refuses.
GpuModule::~GpuModule() { driver_.cuModuleUnload(handle_); }

CUfunction GpuModule::function(const std::string& name) const {
  CUfunction function = nullptr;
  driver_.check(driver_.cuModuleGetFunction(&function, handle_, name.c_str()),
                "find " + demangle(name));
  return function;
}

void GpuModule::uploadVariables() {
  for (auto& [replica, bytes] : variables_) replica.upload(bytes);
}

void GpuModule::downloadVariables() {
  for (auto& [replica, bytes] : variables_) replica.download(bytes);
}

}  // namespace ocelot::nvidia
