#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/code/function.h"

namespace ocelot::runtime {

// Code that is loaded into one context, with variables of its own. Thread-safe.
class Module final : public Handled<Module, CUmodule> {
 public:
  using Variable = executive::Module::Variable;

  // Says why if the texts cannot be linked. For `twin`, see executive::Module.
  Module(std::vector<ptx::PtxText> texts, unsigned device, const Module* twin = nullptr);

  bool hasManagedVariables() const { return code_->hasManagedVariables(); }
  // Null if there is none.
  std::shared_ptr<Function> findFunction(std::string_view name);
  std::vector<std::shared_ptr<Function>> functions();
  std::optional<Variable> findVariable(std::string_view name) const {
    return code_->findVariable(name);
  }

 private:
  std::shared_ptr<Function> functionFor(executive::Kernel& kernel);

  std::shared_ptr<executive::Module> code_;
  std::mutex mutex_;
  std::map<const executive::Kernel*, std::shared_ptr<Function>> functions_;
};

}  // namespace ocelot::runtime
