#include "runtime/code/module.h"

#include <fmt/core.h>
#include <string>

#include "executive/llvm/stepping/shadows.h"
#include "executive/memory/gdb_view.h"
#include "runtime/code/passes.h"
#include "runtime/machine.h"
#include "runtime/properties.h"

namespace ocelot::runtime {
namespace {

// An H100 runs what it can of newer code. An older card is there to show what fails on it.
void requireOldEnough(const ptx::Program& program) {
  const unsigned ours = computeCapability();
  for (const auto& unit : program.modules()) {
    if (ours == kNewestCapability || unit->header().architecture <= ours) continue;
    fail(CUDA_ERROR_NO_BINARY_FOR_GPU,
         fmt::format("cannot load device code: its PTX is for sm_{0}, and the device is sm_{1}; "
                     "add -gencode arch=compute_{1},code=compute_{1}",
                     unit->header().architecture, ours));
  }
}

}  // namespace

Module::Module(std::vector<ptx::PtxText> texts, unsigned device, const Module* twin) {
  if (executive::isUnderGdb()) jit::stepping::loadShadows(texts);
  try {
    code_ = std::make_shared<executive::Module>(afterPasses(std::move(texts)), machine().memory,
                                                device, twin != nullptr ? twin->code_ : nullptr);
  } catch (const Error& error) {
    fail(CUDA_ERROR_INVALID_PTX, std::string("cannot load device code: ") + error.what());
  }
  requireOldEnough(code_->program());
}

std::shared_ptr<Function> Module::findFunction(std::string_view name) {
  executive::Kernel* const kernel = code_->findKernel(name);
  return kernel != nullptr ? functionFor(*kernel) : nullptr;
}

std::vector<std::shared_ptr<Function>> Module::functions() {
  std::vector<std::shared_ptr<Function>> all;
  for (executive::Kernel* kernel : code_->kernels()) all.push_back(functionFor(*kernel));
  return all;
}

std::shared_ptr<Function> Module::functionFor(executive::Kernel& kernel) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Function>& function = functions_[&kernel];
  if (!function) function = Function::makeListed(code_, kernel, handle());
  return function;
}

}  // namespace ocelot::runtime
