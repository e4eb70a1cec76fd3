// What debuggers rely on in any debug information that is not refused. The fuzzer checks it too.
#pragma once

#include <algorithm>
#include <string_view>

#include "ptx/debug/debug_info.h"

namespace ocelot::ptx::test {

inline std::string_view brokenPromise(const debug::SourceVariable& variable,
                                      const debug::TypeTable& types, const Body& body) {
  using enum debug::Location::Kind;
  if (variable.type >= types.size()) return "a variable has no type";
  for (const debug::Location& at : variable.locations) {
    const std::uint64_t size = at.pieceSize != 0 ? at.pieceSize : types[variable.type].size;
    if (at.range.isEmpty()) return "a location holds nowhere";
    if (at.kind == Register && at.index >= body.registers.size()) return "no such register";
    if (at.kind == Variable && at.index >= body.variables.size()) return "no such variable";
    if (at.kind == Constant && at.bytes.size() != size) return "a constant has the wrong size";
  }
  return {};
}

// Reads all of it. Empty if every promise is kept. Throws Error if it is refused.
inline std::string_view brokenPromise(const Module& module) {
  const debug::DebugInfo info(module);
  const debug::TypeTable& types = info.types();
  for (debug::TypeId type = 0; type < types.size(); ++type) {
    if (spelling(types, type).empty()) return "a type has no spelling";
    if (types[stripped(types, type)].isAlias()) return "an alias is of nothing";
  }
  for (std::uint32_t function = 0; function < module.functions().size(); ++function) {
    if (!module.functions()[function].hasBody) continue;
    const Body body = module.parseBody(function);
    const std::vector<debug::Scope> scopes = info.scopes(module.functions()[function].name, body);
    std::vector<debug::SourceVariable> variables = info.globals(body);
    for (std::uint32_t i = 0; i < scopes.size(); ++i) {
      if (i != 0 && scopes[i].parent >= i) return "a scope comes before its parent";
      variables.insert(variables.end(), scopes[i].variables.begin(), scopes[i].variables.end());
    }
    for (const debug::SourceVariable& variable : variables) {
      if (const auto broken = brokenPromise(variable, types, body); !broken.empty()) return broken;
    }
  }
  return {};
}

}  // namespace ocelot::ptx::test
