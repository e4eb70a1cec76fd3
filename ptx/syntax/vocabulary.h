// Look-ups of PTX's fixed words. What they give has static storage.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "ptx/instruction.h"

namespace ocelot::ptx::syntax {

struct OperandCount {
  std::size_t fewest, most;
};

std::optional<Opcode> opcodeNamed(std::string_view name);
// Null if the opcode takes no such modifier.
const Modifier* modifierOf(Opcode opcode, std::string_view name);
OperandCount operandCountOf(Opcode opcode);

// The rest give an empty view for an unknown word. `name` has no percent sign.
std::string_view scalarSpecial(std::string_view name);
std::string_view vectorSpecial(std::string_view name, unsigned component);
std::string_view videoSelector(std::string_view word);

}  // namespace ocelot::ptx::syntax
