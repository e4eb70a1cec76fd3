#include "runtime/code/external_functions.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <optional>

#include "executive/device.h"
#include "runtime/machine.h"
#include "support/diagnostics.h"

namespace ocelot::runtime {
namespace {

std::mutex mutex;

std::map<std::string, void*>& externals() {
  static auto& all = *new std::map<std::string, void*>;
  return all;
}

void* addressOfExternal(const std::string& name) {
  const std::lock_guard lock(mutex);
  const auto found = externals().find(name);
  if (found == externals().end())
    throw Error(fmt::format("the external function {} has been removed", name));
  return found->second;
}

const ptx::Signature& signatureOf(const std::string& name, const executive::Kernel& kernel) {
  const ptx::Program& program = kernel.module.program();
  for (std::uint32_t module = 0; module < program.modules().size(); ++module) {
    const std::optional<ptx::Definition> found = program.resolve(module, name);
    if (found && found->kind == ptx::Definition::Kind::Function)
      return program.modules()[found->module]->functions()[found->index].signature;
  }
  throw Error(fmt::format("{} is not declared", name));
}

// In the x86-64 calling convention, integers and floating-point numbers fill separate registers,
// each in their order. So one call that fills all of them suits any such function.
void callExternal(const std::string& name, executive::ExternalCall& call) {
  void* const function = addressOfExternal(name);
  const ptx::Signature& signature = signatureOf(name, *call.launch().kernel);
  std::array<std::uint64_t, 12> n{};
  std::array<double, 8> x{};
  std::size_t integers = 0, floats = 0;
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const ptx::Variable& parameter = signature.parameters[i];
    const bool isFloat = ptx::isFloat(parameter.type);
    if (parameter.size > sizeof n[0] || (isFloat ? floats == x.size() : integers == n.size())) {
      throw Error(
          fmt::format("the external function {} may take at most {} integers and {} "
                      "floating-point numbers, of at most 64 bits",
                      name, n.size(), x.size()));
    }
    if (isFloat) {
      x[floats++] = std::bit_cast<double>(call.argument(i));
    } else {
      n[integers++] = call.argument(i);
    }
  }
  if (!signature.results.empty() && signature.results.front().size > sizeof n[0]) {
    throw Error(fmt::format("the external function {} may return at most 64 bits", name));
  }
  struct Results {
    std::uint64_t integer;
    double floating;
  };
  const Results results = reinterpret_cast<Results (*)(...)>(function)(
      n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10], n[11], x[0], x[1], x[2],
      x[3], x[4], x[5], x[6], x[7]);
  if (signature.results.empty()) return;
  const bool isFloat = ptx::isFloat(signature.results.front().type);
  call.setResult(isFloat ? std::bit_cast<std::uint64_t>(results.floating) : results.integer);
}

}  // namespace

void addExternal(const std::string& name, void* function) {
  for (const VisibleDevice& device : machine().devices) {
    device.executor->defineExternal(
        name, [name](executive::ExternalCall& call) { callExternal(name, call); });
  }
  const std::lock_guard lock(mutex);
  externals()[name] = function;
}

bool hasExternal(const std::string& name) {
  const std::lock_guard lock(mutex);
  return externals().contains(name);
}

void removeExternal(const std::string& name) {
  const std::lock_guard lock(mutex);
  externals().erase(name);
}

void clearExternals() {
  const std::lock_guard lock(mutex);
  externals().clear();
}

}  // namespace ocelot::runtime
