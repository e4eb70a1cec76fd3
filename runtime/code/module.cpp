#include "runtime/code/module.h"

#include <string>

#include "runtime/machine.h"

namespace ocelot::runtime {

Module::Module(std::vector<ptx::PtxText> texts) {
  try {
    code_ = std::make_shared<executive::Module>(std::move(texts), machine().memory);
  } catch (const Error& error) {
    fail(CUDA_ERROR_INVALID_PTX, std::string("cannot load device code: ") + error.what());
  }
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
