#include "executive/llvm/stepping/shadow.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "ptx/branches.h"
#include "support/file_tag.h"

namespace ocelot::jit::stepping {
namespace {

using namespace ptx::debug;
using ptx::sizeOf;

void addBuiltIns(ShadowPlan& plan) {
  const auto add = [&](DataType type) {
    plan.types.push_back(std::move(type));
    return sizeOf(plan.types) - 1;
  };
  const TypeId word = add({DataType::Kind::Unsigned, "unsigned int", 4});
  const auto triple = [&](const char* name) {
    return add({.kind = DataType::Kind::Struct,
                .name = name,
                .size = 12,
                .members = {{"x", word, 0}, {"y", word, 4}, {"z", word, 8}}});
  };
  const TypeId index = triple("uint3"), shape = triple("dim3");
  plan.globals.insert(plan.globals.begin(),
                      {{"threadIdx", index},
                       {"blockIdx", index},
                       {"blockDim", shape},
                       {"gridDim", shape},
                       {"warpSize", add({DataType::Kind::Signed, "int", 4})}});
}

std::vector<bool> branchTargets(const ptx::Body& body) {
  std::vector<bool> targets(body.instructions.size() + 1);
  for (const ptx::Instruction& instruction : body.instructions) {
    for (const std::uint32_t target : ptx::jumpTargets(body, instruction)) targets[target] = true;
  }
  return targets;
}

// nvcc puts the function's heading, with no column, on the code that fetches the parameters.
std::uint32_t endOfPrologue(const ptx::Body& body) {
  const auto inPrologue = [&](const ptx::Instruction& instruction) {
    if (instruction.position == kNone) return true;
    const ptx::Position& position = body.positions[instruction.position];
    return position.column == 0 && position.line == body.positions.front().line &&
           instruction.opcode != ptx::Opcode::Call && instruction.opcode != ptx::Opcode::Bra;
  };
  const auto first = std::ranges::find_if_not(body.instructions, inPrologue);
  return first != body.instructions.end() ? first - body.instructions.begin() : 0;
}

std::uint32_t enclosingCall(const std::vector<Scope>& scopes, std::uint32_t scope) {
  while (scopes[scope].kind == Scope::Kind::Block) scope = scopes[scope].parent;
  return scope;
}

void findSites(ShadowFunction& function, const ptx::Body& body) {
  const std::vector<bool> targets = branchTargets(body);
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t> lines;
  std::vector<Site>& sites = function.sites;
  bool joined = false;
  for (std::uint32_t i = endOfPrologue(body); i < body.instructions.size(); ++i) {
    const ptx::Instruction& instruction = body.instructions[i];
    joined = joined || targets[i];
    if (instruction.position != kNone && body.positions[instruction.position].line != 0) {
      const ptx::Position& position = body.positions[instruction.position];
      const Site site{i, position.file, position.line, scopeAt(function.scopes, i)};
      const bool isNew = sites.empty() || sites.back().file != site.file ||
                         sites.back().line != site.line || sites.back().scope != site.scope;
      if (isNew) sites.push_back(site);
      if (std::exchange(joined, false) || isNew) {
        const std::tuple line(site.file, site.line, enclosingCall(function.scopes, site.scope));
        function.arrivals.push_back({i, lines.emplace(line, lines.size()).first->second});
      }
    }
  }
  if (sites.empty()) return;
  for (std::uint32_t i = 0; i < body.instructions.size(); ++i) {
    Site& site = sites[function.siteOf(i)];
    site.calls |= body.instructions[i].opcode == ptx::Opcode::Call;
    site.returns |= body.instructions[i].opcode == ptx::Opcode::Ret;
  }
  sites.back().returns = true;
}

void findOwnGlobals(ShadowFunction& function, const std::vector<SourceVariable>& globals) {
  for (std::uint32_t i = 0; i < globals.size(); ++i) {
    for (const Location& location : globals[i].locations) {
      if (location.kind == Location::Kind::Variable) {
        function.ownGlobals.emplace_back(kBuiltIns + i, location);
      }
    }
  }
}

ShadowFunction planFunction(const ptx::Module& module, std::uint32_t index,
                            const std::optional<DebugInfo>& info) {
  const ptx::Function& declaration = module.functions()[index];
  const ptx::Body body = module.parseBody(index);
  ShadowFunction function{declaration.name, declaration.isKernel};
  if (body.positions.empty()) return function;
  if (info) function.scopes = info->scopes(declaration.name, body);
  if (function.scopes.empty()) {
    const std::string name = demangle(declaration.name);
    function.scopes.push_back({.kind = Scope::Kind::Function,
                               .ranges = {Range{}},
                               .name = name.substr(0, name.find('(')),
                               .file = body.positions.front().file,
                               .line = body.positions.front().line});
  }
  function.scopes.front().linkageName = withoutFileTag(declaration.name);
  // An object that needs constructing is returned through a hidden parameter.
  if (declaration.signature.results.empty()) function.scopes.front().result = kVoid;
  if (info && std::ranges::count(body.variables, ptx::Space::Shared, &ptx::Variable::space) != 0) {
    findOwnGlobals(function, info->globals(body));
  }
  findSites(function, body);
  return function;
}

}  // namespace

std::uint32_t ShadowFunction::siteOf(std::uint32_t instruction) const {
  const auto after = std::ranges::upper_bound(sites, instruction, {}, &Site::instruction);
  return after == sites.begin() ? 0 : after - sites.begin() - 1;
}

ShadowPlan planShadow(const ptx::Module& module) {
  ShadowPlan plan{TypeTable(1), module.files()};
  if (plan.files.empty()) return plan;
  std::optional<DebugInfo> info;
  try {
    plan.globals = info.emplace(module).globals({});
    plan.types = info->types();
  } catch (const Error& error) {
    info.reset();
    printWarning(fmt::format("gdb will see no variables in kernels: {}", error.what()));
  }
  addBuiltIns(plan);
  for (std::uint32_t index = 0; index < module.functions().size(); ++index) {
    if (!module.functions()[index].hasBody) continue;
    try {
      ShadowFunction function = planFunction(module, index, info);
      if (!function.sites.empty()) plan.functions.push_back(std::move(function));
    } catch (const Error& error) {
      printWarning(fmt::format("gdb will not see a device function: {}", error.what()));
    }
  }
  return plan;
}

}  // namespace ocelot::jit::stepping
