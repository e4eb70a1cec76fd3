#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/opcode.h"
#include "ptx/type.h"

namespace ocelot::ptx {

// The spelling of a modifier has static storage, and no leading dot: "rn", "shared::cta".
struct Modifier {
  std::string_view name;
  std::optional<Type> type;  // Set if it names a type.

  bool operator==(const Modifier&) const = default;
};

struct Operand {
  enum class Kind : std::uint8_t {
    Register,  // `index` in Body::registers. `bits` is an offset, as in `%rd1+4` (rare).
    Special,   // `suffix` is the whole name, with its component: "tid.x", "envreg3".
    Integer,   // `bits`; constant expressions are already folded.
    Single,    // `bits` of a 0f literal.
    Double,    // `bits` of any other floating-point literal.
    Variable,  // `index` in Body::variables, plus `bits` bytes.
    Symbol,    // `index` in Body::symbols (a module's variable or function), plus `bits` bytes.
    Label,     // `index` in Body::labels.
    Table,     // `index` in Body::tables.
    Sink,      // _
    // [base+offset]: `elements[0]` is a Register, Variable, Symbol or Integer with no offset of
    // its own, and `bits` is the offset. More elements follow in `[texture, {x, y}]`.
    Address,
    Vector,  // {a, b, ...}; a vector register is expanded to this.
    Pair,    // a|b
    List,    // (a, b, ...) in a call.
  };

  Kind kind = Kind::Sink;
  bool negated = false;  // !p, or -a in vmad.
  std::uint32_t index = 0;
  std::uint64_t bits = 0;
  // A register's video selector ("b0", "h10"), or an address's "unified". Static storage.
  std::string_view suffix;
  std::vector<Operand> elements;

  bool operator==(const Operand&) const = default;
};

// A `call` always has the operands List (results), callee, List (arguments), and for an indirect
// call a Table. The lists may be empty.
struct Instruction {
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  Opcode opcode = Opcode::Trap;
  bool guardNegated = false;
  std::uint32_t guard = kNone;      // A register's index.
  std::vector<Modifier> modifiers;  // As written, types included.
  std::vector<Operand> operands;
  std::uint32_t position = kNone;  // Index in Body::positions of the `.loc` in force.
  std::uint32_t line = 0;          // In the PTX text; not compared.

  bool operator==(const Instruction& other) const {
    return opcode == other.opcode && guardNegated == other.guardNegated && guard == other.guard &&
           modifiers == other.modifiers && operands == other.operands && position == other.position;
  }
};

bool hasModifier(const Instruction& instruction, std::string_view name);
// Whether the registers in operands[0] are results. All other operands are only read; wgmma reads
// its results too.
bool writesFirstOperand(const Instruction& instruction);

// The size of one of a body's lists, as an index in it.
template <typename T>
std::uint32_t sizeOf(const std::vector<T>& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace ocelot::ptx
