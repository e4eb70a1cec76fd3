#include "ptx/syntax/instruction_parser.h"

#include <fmt/core.h>

#include <utility>

#include "ptx/syntax/constant.h"
#include "ptx/syntax/vocabulary.h"

namespace ocelot::ptx::syntax {
namespace {

using Kind = Operand::Kind;

constexpr std::size_t kUsualModifiers = 3, kUsualElements = 4;

// Makes the operand the first element of a new one.
void wrap(Operand& operand, Kind kind) {
  Operand outer{.kind = kind};
  outer.elements.push_back(std::move(operand));
  operand = std::move(outer);
}

void takeOffsetFromBase(Operand& address) {
  Operand& base = address.elements.front();
  if (base.kind != Kind::Integer) address.bits = std::exchange(base.bits, 0);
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

  if (*known == Opcode::Call) {
    callOperands(instruction.operands);
  } else {
    operands(*known, instruction.operands);
  }
  scanner_.expect(';');
}

void InstructionParser::modifiers(Instruction& instruction) {
  while (scanner_.peek() == '.') {
    const std::string_view word = scanner_.acceptDotted();
    const Modifier* const modifier = modifierOf(instruction.opcode, word);
    if (!modifier) {
      scanner_.failAtDotted(word, fmt::format("a modifier of {}", nameOf(instruction.opcode)));
    }
    instruction.modifiers.reserve(kUsualModifiers);
    instruction.modifiers.push_back(*modifier);
  }
}

void InstructionParser::operands(Opcode opcode, std::vector<Operand>& operands) {
  const auto [fewest, most] = operandCountOf(opcode);
  if (most == 0 || (fewest == 0 && scanner_.peek() == ';')) return;
  operands.reserve(fewest);
  do {
    if (opcode == Opcode::Bra || (opcode == Opcode::Brx && !operands.empty())) {
      branchTarget(operands.emplace_back());
    } else {
      operand(operands.emplace_back());
    }
  } while (operands.size() < most && scanner_.accept(','));
  if (operands.size() < fewest) {
    scanner_.fail(fmt::format("',' and operand {} of {}", operands.size() + 1, nameOf(opcode)));
  }
  if (const auto at = addressOperandOf(opcode); at && isPlace(operands[*at])) {
    wrap(operands[*at], Kind::Address);
    takeOffsetFromBase(operands[*at]);
  }
}

void InstructionParser::callOperands(std::vector<Operand>& operands) {
  operands.resize(3, {.kind = Kind::List});
  if (scanner_.accept('(')) {
    list(Kind::List, operands[0]);
    scanner_.expect(',');
  }
  const std::string_view callee = scanner_.expectName("a function");
  named(callee, operands[1]);
  if (operands[1].kind != Kind::Symbol && operands[1].kind != Kind::Register) {
    scanner_.failAt(callee.data(), "a declared function or register");
  }
  if (!scanner_.accept(',')) return;
  if (scanner_.accept('(')) {
    list(Kind::List, operands[2]);
    if (!scanner_.accept(',')) return;
  }
  target(scanner_.expectName("a prototype or a table of functions"), operands.emplace_back());
}

void InstructionParser::operand(Operand& result) {
  if (scanner_.accept('[')) return address(result);
  vectorOrSimple(result);
  if (!scanner_.accept('|')) return;
  wrap(result, Kind::Pair);
  vectorOrSimple(result.elements.emplace_back());
}

void InstructionParser::branchTarget(Operand& result) {
  const std::string_view name = scanner_.expectName("a label");
  // Early versions of PTX could branch through a register.
  if (name.front() == '%' && scopes_.find(name)) return named(name, result);
  target(name, result);
}

void InstructionParser::target(std::string_view name, Operand& result) {
  result.kind = Kind::Label;
  result.index = scopes_.refer(name);
}

void InstructionParser::list(Kind kind, Operand& result) {
  const char closing = kind == Kind::List ? ')' : '}';
  result.kind = kind;
  if (kind == Kind::List && scanner_.accept(closing)) return;
  result.elements.reserve(kUsualElements);
  do {
    const char* const start = scanner_.position();
    Operand& element = result.elements.emplace_back();
    kind == Kind::List ? vectorOrSimple(element) : simple(element);
    if (kind == Kind::Vector && element.kind == Kind::Vector) scanner_.failAt(start, "a scalar");
  } while (scanner_.accept(','));
  if (!scanner_.accept(closing)) scanner_.fail(fmt::format("',' or '{}'", closing));
}

void InstructionParser::vectorOrSimple(Operand& result) {
  if (scanner_.accept('{')) return list(Kind::Vector, result);
  simple(result);
}

void InstructionParser::address(Operand& result) {
  const char* const start = scanner_.position();
  result.kind = Kind::Address;
  Operand& base = result.elements.emplace_back();
  simple(base);
  if (base.kind == Kind::Label) scanner_.failAt(start, "a declared name");
  const bool isBase = isPlace(base) || base.kind == Kind::Register || base.kind == Kind::Integer;
  if (!isBase || base.negated || !base.suffix.empty()) scanner_.failAt(start, "an address");
  takeOffsetFromBase(result);
  while (scanner_.accept(',')) vectorOrSimple(result.elements.emplace_back());
  scanner_.expect(']');
  if (scanner_.acceptDotted("unified")) result.suffix = "unified";
}

void InstructionParser::simple(Operand& result) {
  const char* const start = scanner_.position();
  const bool negated = scanner_.accept('!') || scanner_.accept('-');
  const std::string_view name = scanner_.acceptName();
  if (name.empty() || name == kWarpSizeName) {
    scanner_.rewind(start);
    return constant(result);
  }
  named(name, result);
  if (negated && result.kind != Kind::Register && result.kind != Kind::Special) {
    scanner_.failAt(name.data(), "a declared register");
  }
  result.negated = negated;
}

void InstructionParser::constant(Operand& result) {
  const Constant value = parseConstant(scanner_, "an operand");
  result.kind = value.isInteger()                      ? Kind::Integer
                : value.kind == Constant::Kind::Single ? Kind::Single
                                                       : Kind::Double;
  result.bits = value.bits;
}

void InstructionParser::named(std::string_view name, Operand& result) {
  if (name == "_") {
    result.kind = Kind::Sink;
  } else if (const auto found = scopes_.find(name)) {
    const std::uint32_t first = scopes_.declarationOf(*found).firstVariable;
    if (first == Instruction::kNone) return registerOperand(*found, name, result);
    result.kind = Kind::Variable;
    result.index = first + found->number;
    placeWithin(&body_.variables[result.index], result);
  } else if (name.front() != '%' || !special(name.substr(1), result)) {
    const auto symbol = module_.symbols.find(name);
    if (symbol == module_.symbols.end()) return target(name, result);
    const auto [listed, isNew] = symbols_.try_emplace(name, sizeOf(body_.symbols));
    if (isNew) body_.symbols.emplace_back(name);
    result.kind = Kind::Symbol;
    result.index = listed->second;
    placeWithin(symbol->second.isFunction ? nullptr : &module_.variables[symbol->second.index],
                result);
  }
}

void InstructionParser::registerOperand(Scopes::Found found, std::string_view name,
                                        Operand& result) {
  const std::uint32_t length = scopes_.declarationOf(found).vectorLength;
  if (length > 1 && scanner_.peek() != '.') {
    result.kind = Kind::Vector;
    for (std::uint32_t i = 0; i < length; ++i) {
      result.elements.push_back(
          {.kind = Kind::Register, .index = scopes_.registerOf(found, name, i)});
    }
    return;
  }
  result.kind = Kind::Register;
  result.index = scopes_.registerOf(found, name, length > 1 ? component(length) : 0);
  if (scanner_.peek() == '.') {
    const std::string_view word = scanner_.acceptDotted();
    result.suffix = videoSelector(word);
    if (result.suffix.empty()) scanner_.failAtDotted(word, "a selector of bytes or halves");
  } else {
    result.bits = parseOffset(scanner_);
  }
}

bool InstructionParser::special(std::string_view name, Operand& result) {
  const bool isVector = !vectorSpecial(name, 0).empty();
  if (isVector && scanner_.peek() != '.') {
    result.kind = Kind::Vector;
    for (unsigned i = 0; i < 4; ++i) {
      result.elements.push_back({.kind = Kind::Special, .suffix = vectorSpecial(name, i)});
    }
    return true;
  }
  result.kind = Kind::Special;
  result.suffix = isVector ? vectorSpecial(name, component(4)) : scalarSpecial(name);
  return !result.suffix.empty();
}

std::uint32_t InstructionParser::component(std::uint32_t length) {
  const std::string_view word = scanner_.acceptDotted();
  const std::size_t at = word.size() == 1 ? std::string_view("xyzwrgba").find(word) : word.npos;
  if (at == word.npos || at % 4 >= length) {
    scanner_.failAtDotted(word, length == 2 ? ".x or .y" : ".x, .y, .z or .w");
  }
  return static_cast<std::uint32_t>(at % 4);
}

// A constant index joins the offset. A register becomes the operand's one element.
void InstructionParser::placeWithin(const Variable* variable, Operand& result) {
  if (variable && scanner_.accept('[')) {
    const char* const start = scanner_.position();
    const std::string_view name = scanner_.acceptName();
    const auto found = name.empty() ? std::nullopt : scopes_.find(name);
    if (found && scopes_.declarationOf(*found).firstVariable == Instruction::kNone) {
      registerOperand(*found, name, result.elements.emplace_back());
    } else {
      scanner_.rewind(start);
      result.bits =
          parseInteger(scanner_, "an index") * bytesOf(variable->type) * variable->vectorLength;
    }
    scanner_.expect(']');
  }
  result.bits += parseOffset(scanner_);
}

}  // namespace ocelot::ptx::syntax
