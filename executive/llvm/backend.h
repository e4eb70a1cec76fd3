// What libocelot-llvm.so offers. It is loaded when a kernel first needs it. It serves one thread
// at a time, and no exception leaves it.
#pragma once

#include <memory>
#include <string>

#include "executive/llvm/context.h"
#include "executive/llvm/options.h"
#include "executive/llvm/plan/plan.h"

namespace ocelot::jit {

namespace stepping {
struct ShadowPlan;
}

class Backend {
 public:
  // Gives an ELF object, or nothing and the `reason`.
  virtual std::string compile(const Plan& plan, Options::Effort effort, std::string& reason) = 0;
  // The code stays loaded while the pointer lives. Null, with the `reason`, on failure.
  virtual std::shared_ptr<const CompiledCode> link(const std::string& object,
                                                   std::string& reason) = 0;

  // The same for a module's shadow. Linking tells gdb of it, keeps it for good, and gives its
  // table.
  virtual std::string compileShadow(const stepping::ShadowPlan& plan, std::string& reason) = 0;
  virtual const void* linkShadow(const std::string& object, std::string& reason) = 0;

 protected:
  ~Backend() = default;
};

inline constexpr const char* kBackendSymbol = "ocelot_llvm_backend";
using GetBackend = Backend* (*)();

}  // namespace ocelot::jit
