#pragma once

#include <array>
#include <vector>

#include "executive/emulated/lowering/lowerer.h"

namespace ocelot::emulated {

// Which function lowers which instruction.
class Registry {
 public:
  using Lower = void (*)(Lowerer&);
  // Tells apart families that share an opcode, as integer, float and half `add` do.
  using Accepts = bool (*)(const Lowerer&);

  static const Registry& instance();

  // A rule with a condition is tried before one without.
  void add(Opcode opcode, Lower lower, Accepts accepts = nullptr);
  void add(std::initializer_list<Opcode> opcodes, Lower lower, Accepts accepts = nullptr);
  Lower find(const Lowerer& instruction) const;
  bool knows(Opcode opcode) const { return !rules_[static_cast<std::size_t>(opcode)].empty(); }

 private:
  struct Rule {
    Lower lower;
    Accepts accepts;
  };
  std::array<std::vector<Rule>, ptx::kOpcodeCount> rules_;
};

}  // namespace ocelot::emulated
