#include "executive/emulated/decode/kernel_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "executive/device.h"
#include "executive/emulated/decode/emitter.h"
#include "executive/emulated/lowering/function_lowering.h"
#include "executive/externals.h"
#include "executive/hardware.h"
#include "executive/module.h"
#include "ocelot/trace/generator.h"

namespace ocelot::emulated {
namespace {

using executive::alignUp;
using executive::kMostSharedBytes;
using executive::kReservedSharedBytes;
using ptx::Definition;

const ptx::Function& declarationOf(const ptx::Program& program, const Definition& definition) {
  return program.modules()[definition.module]->functions()[definition.index];
}

bool hasUsableBody(const ptx::Function& function) {
  return function.hasBody && !executive::isDeviceRuntime(function.name);
}

void parse(DecodedFunction& function, const ptx::Program& program, const Definition& definition) {
  const ptx::Module& module = *program.modules()[definition.module];
  function.source.reset(
      new FunctionSource{module, definition.index, module.parseBody(definition.index)});
}

// Some compilers widen a narrow integer to a word on one side only.
bool canCall(const CallOperation& call, const ptx::Signature& signature) {
  const auto alike = [](const LocalRange& range, const ptx::Variable& variable) {
    return alignUp(range.size, 4) == alignUp(variable.size, 4);
  };
  return std::ranges::equal(call.arguments, signature.parameters, alike) &&
         (call.results.empty() || std::ranges::equal(call.results, signature.results, alike));
}

class KernelDecoder final : public Linker {
 public:
  KernelDecoder(const executive::Kernel& kernel, const Externals& externals,
                std::shared_ptr<const executive::Hooks> hooks, std::uint64_t seed,
                std::shared_ptr<Speedup> speedup)
      : kernel_(kernel), externals_(externals), watched_(hooks->subscribed()), seed_(seed) {
    code_->hooks = std::move(hooks);
    code_->speedup = std::move(speedup);
  }

  std::shared_ptr<const DecodedKernel> decode() {
    describeParameters();
    reach(kernel_.definition);
    lowerReached(true);
    // What only a pointer may reach fails when it is called, not before.
    for (std::size_t i = 0; i < indirectCalls_.size(); ++i) {
      reachCandidates(indirectCalls_[i]);
      lowerReached(false);
    }
    markPollingCalls();
    code_->staticSharedBytes = sharedEnd_ - kReservedSharedBytes;
    code_->dynamicSharedOffset = alignUp(sharedEnd_, dynamicAlignment_);
    for (std::size_t i = 0; i < lowered_.size(); ++i) {
      if (!code_->functions[i].refusal.empty()) continue;
      lowered_[i].seed = seed_;
      emitOps(std::move(lowered_[i]), code_->functions[i], *code_);
    }
    return std::move(code_);
  }

  const ptx::Program& program() const override { return kernel_.module.program(); }
  Events watchedEvents() const override { return watched_; }
  const executive::Hooks* hooks() const override { return code_->hooks.get(); }
  Address addressOf(const Definition& definition) override {
    return kernel_.module.addressOf(definition).value();
  }
  Address addressOfInner(const Definition& function, std::uint32_t index,
                         const ptx::Variable& variable) override {
    return kernel_.module.addressOfInner(function, index, variable);
  }
  void useReservedShared() override { code_->usesReservedShared = true; }
  void callsIndirectly(const CallOperation& call) override { indirectCalls_.push_back(call); }

  std::optional<std::uint32_t> placeShared(const ptx::Variable& variable) override {
    if (variable.linkage == ptx::Linkage::Extern || variable.size == 0) {
      dynamicAlignment_ = std::clamp(variable.alignment, dynamicAlignment_, kMostSharedBytes);
      // They all start at one place, so the first name stands for the rest.
      if (std::ranges::count(code_->sharedVariables, 0U, &SpaceVariable::size) == 0) {
        code_->sharedVariables.push_back({variable.name, 0, 0});
      }
      return std::nullopt;
    }
    if (const auto known = sharedOffsets_.find(&variable); known != sharedOffsets_.end())
      return known->second;
    const std::uint64_t offset = alignUp(sharedEnd_, variable.alignment);
    if (variable.size > kMostSharedBytes ||
        offset + variable.size > kReservedSharedBytes + kMostSharedBytes) {
      throw Error(fmt::format("{} needs more than the {} KB of shared memory that a block can have",
                              demangle(kernel_.name), kMostSharedBytes >> 10));
    }
    sharedEnd_ = static_cast<std::uint32_t>(offset + variable.size);
    code_->sharedVariables.push_back({variable.name, offset, variable.size});
    return sharedOffsets_[&variable] = static_cast<std::uint32_t>(offset);
  }

  std::optional<ObjectIndex> indexOf(const MemoryObject& object) override {
    if (code_->objects.size() == kAnyLocal) return std::nullopt;
    const auto [entry, isNew] = objectIndices_.try_emplace(object, code_->objects.size());
    if (isNew) code_->objects.push_back(object);
    return entry->second;
  }

  const DecodedFunction* callee(const Definition& definition) override {
    if (!isDefined(definition)) {
      throw Error(fmt::format("function {} is not defined",
                              demangle(declarationOf(program(), definition).name)));
    }
    return reach(definition);
  }

 private:
  bool isDefined(const Definition& definition) const {
    const ptx::Function& function = declarationOf(program(), definition);
    return hasUsableBody(function) || externals_.contains(function.name);
  }

  void describeParameters() {
    if (kernel_.parameterBytes > executive::kMostParameterBytes) {
      throw Error(fmt::format("the parameters of {} take more than {} bytes",
                              demangle(kernel_.name), executive::kMostParameterBytes));
    }
    auto declared = declarationOf(program(), kernel_.definition).signature.parameters.begin();
    for (const auto [offset, size] : kernel_.parameters)
      code_->parameterVariables.push_back({declared++->name, offset, size});
  }

  const DecodedFunction* reach(const Definition& definition) {
    const auto [entry, isNew] = code_->byDefinition.try_emplace(definition);
    if (isNew) {
      entry->second = &code_->functions.emplace_back();
      reached_.push_back(definition);
    }
    return entry->second;
  }

  // Any kernel may have stored the pointer, so any function of the right type may be called.
  void reachCandidates(const CallOperation& call) {
    for (std::uint32_t module = 0; module < program().modules().size(); ++module) {
      const std::vector<ptx::Function>& functions = program().modules()[module]->functions();
      for (std::uint32_t index = 0; index < functions.size(); ++index) {
        const Definition definition{Definition::Kind::Function, module, index};
        if (!functions[index].isKernel && canCall(call, functions[index].signature) &&
            isDefined(definition) &&
            program().resolve(module, functions[index].name) == definition) {
          reach(definition);
        }
      }
    }
  }

  LoweredFunction lower(DecodedFunction& function, Definition definition) {
    const ptx::Function& declaration = declarationOf(program(), definition);
    // nvcc gives some of the device runtime's functions weak bodies that only fail.
    if (const auto external = externals_.find(declaration.name);
        external != externals_.end() &&
        (!hasUsableBody(declaration) || declaration.linkage == ptx::Linkage::Weak)) {
      return FunctionLowering::lowerExternal(function, declaration, external->second.effect,
                                             external->second.returns);
    }
    parse(function, program(), definition);
    const std::vector<std::string>& targets = function.source->module.header().targets;
    const bool optimised = std::ranges::find(targets, "debug") == targets.end();
    return FunctionLowering::lower(function, definition, *this, optimised);
  }

  void lowerReached(bool required) {
    while (lowered_.size() < reached_.size()) {
      const std::size_t index = lowered_.size();
      lowered_.emplace_back();
      try {
        lowered_[index] = lower(code_->functions[index], reached_[index]);
      } catch (const Error& error) {
        if (required) throw;
        code_->functions[index].refusal = error.what();
      }
    }
  }

  // A call polls if the function that it reaches does.
  void markPollingCalls() {
    std::set<const DecodedFunction*> polling;
    for (bool changed = true; changed;) {
      changed = false;
      for (std::size_t i = lowered_.size(); i-- > 0;) {
        for (Step& step : lowered_[i].steps) {
          if (step.kind == Step::Kind::Call) {
            const DecodedFunction* target = step.extra->call.callee;
            step.polls = target == nullptr ? !polling.empty() : polling.contains(target);
          }
          if (step.polls) changed |= polling.insert(&code_->functions[i]).second;
        }
      }
    }
  }

  const executive::Kernel& kernel_;
  const Externals& externals_;
  const Events watched_;
  const std::uint64_t seed_;
  std::shared_ptr<DecodedKernel> code_ = std::make_shared<DecodedKernel>();
  std::vector<Definition> reached_;  // In step with code_->functions, as is lowered_.
  std::vector<LoweredFunction> lowered_;
  std::vector<CallOperation> indirectCalls_;
  std::map<const ptx::Variable*, std::uint32_t> sharedOffsets_;
  std::map<MemoryObject, ObjectIndex> objectIndices_;
  std::uint32_t sharedEnd_ = kReservedSharedBytes;
  std::uint32_t dynamicAlignment_ = 16;
};

// Stands in for the kernel when a function is only checked.
class NoKernel final : public Linker {
 public:
  explicit NoKernel(const ptx::Program& program) : program_(program) {}

  const ptx::Program& program() const override { return program_; }
  Events watchedEvents() const override { return Events::None; }
  Address addressOf(const Definition&) override { return 0; }
  Address addressOfInner(const Definition&, std::uint32_t, const ptx::Variable&) override {
    return 0;
  }
  std::optional<std::uint32_t> placeShared(const ptx::Variable&) override { return 0; }
  void useReservedShared() override {}
  std::optional<ObjectIndex> indexOf(const MemoryObject&) override { return std::nullopt; }
  const DecodedFunction* callee(const Definition&) override { return nullptr; }
  void callsIndirectly(const CallOperation&) override {}

 private:
  const ptx::Program& program_;
};

}  // namespace

std::shared_ptr<const DecodedKernel> decodeKernel(const executive::Kernel& kernel,
                                                  const Externals& externals,
                                                  std::shared_ptr<const executive::Hooks> hooks,
                                                  std::uint64_t seed,
                                                  std::shared_ptr<Speedup> speedup) {
  return KernelDecoder(kernel, externals, std::move(hooks), seed, std::move(speedup)).decode();
}

}  // namespace ocelot::emulated

void ocelot::executive::checkSupported(const ptx::Program& program,
                                       const ptx::Definition& function) {
  emulated::DecodedFunction decoded;
  emulated::parse(decoded, program, function);
  emulated::NoKernel linker(program);
  emulated::FunctionLowering::lower(decoded, function, linker);
}
