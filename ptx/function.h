#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/instruction.h"
#include "ptx/type.h"

namespace ocelot::ptx {

enum class Linkage : std::uint8_t { Internal, Visible, Extern, Weak, Common };

std::string_view nameOf(Linkage linkage);

// Bytes of an initial value that hold an address: (symbol + addend) >> shift, cut to `size` bytes.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint8_t size = 8;
  std::uint8_t shift = 0;  // In bits, for `0xff00(symbol)`.
  bool generic = false;
  std::string symbol;
  std::int64_t addend = 0;

  bool operator==(const Relocation&) const = default;
};

struct Variable {
  std::string name;
  Space space = Space::Global;
  Linkage linkage = Linkage::Internal;
  Type type = Type::B8;
  std::uint32_t vectorLength = 1;
  std::uint32_t alignment = 1;  // As declared, or else the natural one.
  std::uint64_t size = 0;       // In bytes; 0 for `name[]` with no initialiser.
  bool isArray = false;
  bool managed = false;
  std::vector<std::uint8_t> initialBytes;  // May be shorter than `size`; the rest is zero.
  std::vector<Relocation> relocations;
  std::string attributes;  // What does not affect execution, as text: ".ptr .global .align 4".
  std::string properties;  // The initial value of an opaque type: "filter_mode = nearest".

  bool operator==(const Variable&) const = default;
};

struct Signature {
  std::vector<Variable> results, parameters;  // In the Param or the Reg space.

  bool operator==(const Signature&) const = default;
};

// `.maxntid 256, 1, 1`, `.explicitcluster`, `.noreturn` and the like.
struct Directive {
  std::string name;  // Without the dot.
  std::vector<std::uint64_t> values;

  bool operator==(const Directive&) const = default;
};

// What is known of a function without parsing its body.
struct Function {
  std::string name;
  bool isKernel = false;
  bool hasBody = false;
  Linkage linkage = Linkage::Internal;
  Signature signature;
  std::vector<Directive> directives;

  bool operator==(const Function&) const = default;
};

// A scalar register. Only those that the body uses are listed.
struct Register {
  std::string name;
  Type type = Type::B32;

  bool operator==(const Register&) const = default;
};

struct Label {
  std::string name;
  std::uint32_t instruction = 0;  // The one that follows; may equal the number of instructions.

  bool operator==(const Label&) const = default;
};

// A `.branchtargets`, `.calltargets` or `.callprototype`.
struct Table {
  std::string name;
  std::vector<std::uint32_t> labels;
  std::vector<std::string> functions;
  std::optional<Signature> prototype;

  bool operator==(const Table&) const = default;
};

// A `.loc`.
struct Position {
  std::uint32_t file = 0, line = 0, column = 0;
  std::uint32_t inlinedAt = Instruction::kNone;  // Index of an earlier position.
  std::string functionLabel;                     // In .debug_str: the inlined function's name.
  std::uint64_t functionOffset = 0;

  bool operator==(const Position&) const = default;
};

// Nested scopes are flattened: a name declared twice gives two entries.
struct Body {
  std::vector<Register> registers;
  // The results, then the parameters, then all variables declared inside the function.
  std::vector<Variable> variables;
  std::uint32_t kernelParameters = 0;  // How many of those are a kernel's parameters.
  // The register behind each result and parameter in the Reg space (one for each element of a
  // vector), in the order of the signature. Instructions use them as Register operands.
  std::vector<std::uint32_t> signatureRegisters;
  std::vector<std::string> symbols;
  std::vector<Label> labels;
  std::vector<Table> tables;
  std::vector<Position> positions;
  std::vector<Instruction> instructions;

  bool operator==(const Body&) const = default;
};

}  // namespace ocelot::ptx
