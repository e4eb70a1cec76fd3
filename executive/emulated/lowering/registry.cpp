#include "executive/emulated/lowering/registry.h"

namespace ocelot::emulated {

#define OCELOT_FAMILY(name) void register##name(Registry& registry);
#include "executive/emulated/instructions/families.def"
#undef OCELOT_FAMILY

const Registry& Registry::instance() {
  // Never destroyed: kernels are launched from static destructors too.
  static const Registry* const instance = [] {
    auto* registry = new Registry;
#define OCELOT_FAMILY(name) register##name(*registry);
#include "executive/emulated/instructions/families.def"  // NOLINT(readability-duplicate-include)
#undef OCELOT_FAMILY
    return registry;
  }();
  return *instance;
}

void Registry::add(Opcode opcode, Lower lower, Accepts accepts) {
  std::vector<Rule>& rules = rules_[static_cast<std::size_t>(opcode)];
  rules.insert(accepts != nullptr ? rules.begin() : rules.end(), {lower, accepts});
}

void Registry::add(std::initializer_list<Opcode> opcodes, Lower lower, Accepts accepts) {
  for (const Opcode opcode : opcodes) add(opcode, lower, accepts);
}

Registry::Lower Registry::find(const Lowerer& instruction) const {
  for (const Rule& rule : rules_[static_cast<std::size_t>(instruction.opcode())]) {
    if (rule.accepts == nullptr || rule.accepts(instruction)) return rule.lower;
  }
  return nullptr;
}

}  // namespace ocelot::emulated
