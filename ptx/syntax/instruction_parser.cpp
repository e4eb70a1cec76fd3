#include "ptx/syntax/instruction_parser.h"

#include <fmt/core.h>

#include <iterator>

#include "ptx/syntax/constant.h"
#include "ptx/syntax/vocabulary.h"

namespace ocelot::ptx::syntax {
namespace {

using Kind = Operand::Kind;

// Moves the operand's own offset to the address.
Operand addressOf(Operand base) {
  Operand address{.kind = Kind::Address};
  if (base.kind != Kind::Integer) address.bits = std::exchange(base.bits, 0);
  address.elements.push_back(std::move(base));
  return address;
}

bool isPlace(const Operand& operand) {
  return operand.kind == Kind::Variable || operand.kind == Kind::Symbol;
}

// The operand that may be written `array[3]` or `name` for short, instead of as an address.
std::optional<std::size_t> addressOperandOf(Opcode opcode) {
  if (opcode == Opcode::Ld || opcode == Opcode::Ldu || opcode == Opcode::Atom) return 1;
  if (opcode == Opcode::St || opcode == Opcode::Red) return 0;
  return std::nullopt;
}

}  // namespace

void InstructionParser::parseGuard(Instruction& instruction) {
  instruction.guardNegated = scanner_.accept('!');
  const std::string_view name = scanner_.expectName("a predicate");
  const auto found = scopes_.find(name);
  const Scopes::Declared* declared = found ? &scopes_.declarationOf(*found) : nullptr;
  if (!declared || declared->type != Type::Pred || declared->firstVariable != Instruction::kNone) {
    scanner_.failAt(name.data(), "a declared predicate");
  }
  instruction.guard = scopes_.registerOf(*found, name, 0);
}

void InstructionParser::parseRest(std::string_view opcode, Instruction& instruction) {
  const auto known = opcodeNamed(opcode);
  if (!known) scanner_.failAt(opcode.data(), "an instruction");
  instruction.opcode = *known;
  modifiers(instruction);

  operands_.clear();
  if (*known == Opcode::Call) {
    callOperands();
  } else {
    operands(*known);
  }
  scanner_.expect(';');
  instruction.operands.assign(std::move_iterator(operands_.begin()),
                              std::move_iterator(operands_.end()));
}

void InstructionParser::modifiers(Instruction& instruction) {
  modifiers_.clear();
  while (scanner_.peek() == '.') {
    const std::string_view word = scanner_.acceptDotted();
    const Modifier* const modifier = modifierOf(instruction.opcode, word);
    if (!modifier) {
      scanner_.failAtDotted(word, fmt::format("a modifier of {}", nameOf(instruction.opcode)));
    }
    modifiers_.push_back(*modifier);
  }
  instruction.modifiers = modifiers_;
}

void InstructionParser::operands(Opcode opcode) {
  const auto [fewest, most] = operandCountOf(opcode);
  if (most == 0 || (fewest == 0 && scanner_.peek() == ';')) return;
  do {
    const bool isTarget = opcode == Opcode::Bra || (opcode == Opcode::Brx && !operands_.empty());
    operands_.push_back(isTarget ? branchTarget() : operand());
  } while (operands_.size() < most && scanner_.accept(','));
  if (operands_.size() < fewest) {
    scanner_.fail(fmt::format("',' and operand {} of {}", operands_.size() + 1, nameOf(opcode)));
  }
  if (const auto at = addressOperandOf(opcode); at && isPlace(operands_[*at])) {
    operands_[*at] = addressOf(std::move(operands_[*at]));
  }
}

void InstructionParser::callOperands() {
  operands_.resize(3, {.kind = Kind::List});
  if (scanner_.accept('(')) {
    operands_[0] = list(Kind::List, ')');
    scanner_.expect(',');
  }
  operands_[1] = named(scanner_.expectName("a function"));
  if (!scanner_.accept(',')) return;
  if (scanner_.accept('(')) {
    operands_[2] = list(Kind::List, ')');
    if (!scanner_.accept(',')) return;
  }
  operands_.push_back(target(scanner_.expectName("a prototype or a table of functions")));
}

Operand InstructionParser::operand() {
  if (scanner_.accept('[')) return address();
  Operand first = scanner_.accept('{') ? list(Kind::Vector, '}') : simple();
  if (scanner_.accept('|')) {
    Operand pair{.kind = Kind::Pair, .elements = {std::move(first), simple()}};
    first = std::move(pair);
  }
  return first;
}

Operand InstructionParser::branchTarget() {
  const std::string_view name = scanner_.expectName("a label");
  // Early versions of PTX could branch through a register.
  return name.front() == '%' && scopes_.find(name) ? named(name) : target(name);
}

Operand InstructionParser::target(std::string_view name) {
  return {.kind = Kind::Label, .index = scopes_.refer(name)};
}

Operand InstructionParser::list(Kind kind, char closing) {
  Operand result{.kind = kind};
  if (kind == Kind::List && scanner_.accept(closing)) return result;
  result.elements.reserve(4);
  do {
    result.elements.push_back(simple());
  } while (scanner_.accept(','));
  if (!scanner_.accept(closing)) scanner_.fail(fmt::format("',' or '{}'", closing));
  return result;
}

Operand InstructionParser::address() {
  const char* const start = scanner_.position();
  Operand base = simple();
  if (base.kind == Kind::Label) scanner_.failAt(start, "a declared name");
  const bool isBase = isPlace(base) || base.kind == Kind::Register || base.kind == Kind::Integer;
  if (!isBase || base.negated || !base.suffix.empty()) scanner_.failAt(start, "an address");
  Operand result = addressOf(std::move(base));
  while (scanner_.accept(',')) {
    result.elements.push_back(scanner_.accept('{') ? list(Kind::Vector, '}') : simple());
  }
  scanner_.expect(']');
  if (scanner_.acceptDotted("unified")) result.suffix = "unified";
  return result;
}

Operand InstructionParser::simple() {
  const char* const start = scanner_.position();
  const bool negated = scanner_.accept('!') || scanner_.accept('-');
  const std::string_view name = scanner_.acceptName();
  if (name.empty() || name == kWarpSizeName) {
    scanner_.rewind(start);
    return constant();
  }
  Operand result = named(name);
  if (negated && result.kind != Kind::Register && result.kind != Kind::Special) {
    scanner_.failAt(name.data(), "a declared register");
  }
  result.negated = negated;
  return result;
}

Operand InstructionParser::constant() {
  const Constant value = parseConstant(scanner_, "an operand");
  const Kind kind = value.isInteger()                      ? Kind::Integer
                    : value.kind == Constant::Kind::Single ? Kind::Single
                                                           : Kind::Double;
  return {.kind = kind, .bits = value.bits};
}

Operand InstructionParser::named(std::string_view name) {
  if (name == "_") return {.kind = Kind::Sink};
  if (const auto found = scopes_.find(name)) {
    const std::uint32_t first = scopes_.declarationOf(*found).firstVariable;
    if (first == Instruction::kNone) return registerOperand(*found, name);
    const std::uint32_t index = first + found->number;
    return located({.kind = Kind::Variable, .index = index}, &body_.variables[index]);
  }
  if (name.front() == '%') {
    if (auto result = special(name.substr(1))) return std::move(*result);
  }
  const auto symbol = module_.symbols.find(name);
  if (symbol == module_.symbols.end()) return target(name);
  const auto [listed, isNew] =
      symbols_.try_emplace(name, static_cast<std::uint32_t>(body_.symbols.size()));
  if (isNew) body_.symbols.emplace_back(name);
  return located({.kind = Kind::Symbol, .index = listed->second},
                 symbol->second.isFunction ? nullptr : &module_.variables[symbol->second.index]);
}

Operand InstructionParser::registerOperand(Scopes::Found found, std::string_view name) {
  const std::uint32_t length = scopes_.declarationOf(found).vectorLength;
  const auto element = [&](std::uint32_t i) {
    return Operand{.kind = Kind::Register, .index = scopes_.registerOf(found, name, i)};
  };
  const bool whole = length > 1 && scanner_.peek() != '.';
  Operand result =
      whole ? Operand{.kind = Kind::Vector} : element(length > 1 ? component(length) : 0);
  if (whole) {
    for (std::uint32_t i = 0; i < length; ++i) result.elements.push_back(element(i));
  } else if (scanner_.peek() == '.') {
    const std::string_view word = scanner_.acceptDotted();
    result.suffix = videoSelector(word);
    if (result.suffix.empty()) scanner_.failAtDotted(word, "a selector of bytes or halves");
  } else {
    result.bits = parseOffset(scanner_);
  }
  return result;
}

std::optional<Operand> InstructionParser::special(std::string_view name) {
  const auto operand = [](std::string_view whole) {
    return Operand{.kind = Kind::Special, .suffix = whole};
  };
  if (vectorSpecial(name, 0).empty()) {
    const std::string_view scalar = scalarSpecial(name);
    return scalar.empty() ? std::nullopt : std::optional(operand(scalar));
  }
  if (scanner_.peek() == '.') return operand(vectorSpecial(name, component(4)));
  Operand vector{.kind = Kind::Vector};
  for (unsigned i = 0; i < 4; ++i) vector.elements.push_back(operand(vectorSpecial(name, i)));
  return vector;
}

std::uint32_t InstructionParser::component(std::uint32_t length) {
  const std::string_view word = scanner_.acceptDotted();
  const std::size_t at = word.size() == 1 ? std::string_view("xyzwrgba").find(word) : word.npos;
  if (at == word.npos || at % 4 >= length) {
    scanner_.failAtDotted(word, length == 2 ? ".x or .y" : ".x, .y, .z or .w");
  }
  return static_cast<std::uint32_t>(at % 4);
}

Operand InstructionParser::located(Operand place, const Variable* variable) {
  if (variable && scanner_.accept('[')) {
    place.bits = parseInteger(scanner_, "a constant index") * bytesOf(variable->type) *
                 variable->vectorLength;
    scanner_.expect(']');
  }
  place.bits += parseOffset(scanner_);
  return place;
}

}  // namespace ocelot::ptx::syntax
