#include "ptx/syntax/constant.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "ptx/limits.h"

namespace ocelot::ptx::syntax {
namespace {

using enum Constant::Kind;

// clang-format off
enum class Operation : std::uint8_t {
  Multiply, Divide, Add, Subtract, Less, Greater, AtMost, AtLeast, Equal, Unequal,
  // The rest take integers alone.
  Remainder, ShiftLeft, ShiftRight, And, Xor, Or, Both, Either,
};
// clang-format on
using enum Operation;

struct BinaryOperator {
  std::string_view spelling;
  Operation operation;
  int precedence;
};

// A spelling comes before its own prefixes.
constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"<<", ShiftLeft, 8},
    {">>", ShiftRight, 8},
    {"<=", AtMost, 7},
    {">=", AtLeast, 7},
    {"==", Equal, 6},
    {"!=", Unequal, 6},
    {"&&", Both, 2},
    {"||", Either, 1},
    {"*", Multiply, 10},
    {"/", Divide, 10},
    {"%", Remainder, 10},
    {"+", Add, 9},
    {"-", Subtract, 9},
    {"<", Less, 7},
    {">", Greater, 7},
    {"&", And, 5},
    {"^", Xor, 4},
    {"|", Or, 3},
});

Constant truth(bool value) { return {Signed, value}; }
Constant real(double value) { return {Double, std::bit_cast<std::uint64_t>(value)}; }

Constant::Kind commonKind(Constant a, Constant b) {
  return a.kind == Unsigned || b.kind == Unsigned ? Unsigned : Signed;
}

Constant negate(Constant value) {
  if (value.isInteger()) return {value.kind, 0 - value.bits};
  return {value.kind, value.bits ^ (std::uint64_t{1} << (value.kind == Single ? 31 : 63))};
}

template <typename T>
Constant compare(Operation operation, T a, T b) {
  switch (operation) {
    case Less: return truth(a < b);
    case Greater: return truth(a > b);
    case AtMost: return truth(a <= b);
    case AtLeast: return truth(a >= b);
    case Equal: return truth(a == b);
    default: return truth(a != b);
  }
}

Constant applyToReals(Operation operation, double a, double b) {
  switch (operation) {
    case Multiply: return real(a * b);
    case Divide: return real(a / b);
    case Add: return real(a + b);
    case Subtract: return real(a - b);
    default: return compare(operation, a, b);
  }
}

Constant applyToIntegers(Operation operation, Constant left, Constant right) {
  const Constant::Kind kind = commonKind(left, right);
  const std::uint64_t a = left.bits, b = right.bits;
  const auto signedA = static_cast<std::int64_t>(a), signedB = static_cast<std::int64_t>(b);
  switch (operation) {
    case Multiply: return {kind, a * b};
    case Divide:
      if (kind == Unsigned) return {kind, a / b};
      return {kind, signedB == -1 ? 0 - a : static_cast<std::uint64_t>(signedA / signedB)};
    case Add: return {kind, a + b};
    case Subtract: return {kind, a - b};
    case Remainder: return {Unsigned, a % b};
    case ShiftLeft: return {left.kind, a << (b % 64)};
    case ShiftRight:
      if (left.kind == Unsigned) return {Unsigned, a >> (b % 64)};
      return {Signed, static_cast<std::uint64_t>(signedA >> (b % 64))};
    case And: return {Unsigned, a & b};
    case Xor: return {Unsigned, a ^ b};
    case Or: return {Unsigned, a | b};
    case Both: return truth(a && b);
    case Either: return truth(a || b);
    default:
      return kind == Signed ? compare(operation, signedA, signedB) : compare(operation, a, b);
  }
}

class ExpressionParser {
 public:
  ExpressionParser(Scanner& scanner, std::string_view what) : scanner_(scanner), what_(what) {}

  Constant conditional(unsigned depth) {
    const char* const start = scanner_.position();
    const Constant condition = binary(1, depth);
    if (!scanner_.accept('?')) return condition;
    requireInteger(condition, start);
    const Constant yes = conditional(depth + 1);
    scanner_.expect(':');
    const Constant no = conditional(depth + 1);
    const Constant chosen = condition.bits ? yes : no;
    if (yes.isInteger() && no.isInteger()) return {commonKind(yes, no), chosen.bits};
    return real(toDouble(chosen));
  }

 private:
  const BinaryOperator* nextOperator() const {
    const char next = scanner_.peek();
    if (next == ',' || next == ';' || next == ']') return nullptr;
    for (const BinaryOperator& candidate : kOperators) {
      if (scanner_.startsWith(candidate.spelling)) return &candidate;
    }
    return nullptr;
  }

  Constant binary(int lowestPrecedence, unsigned depth) {
    const char* const start = scanner_.position();
    Constant left = unary(depth);
    while (const BinaryOperator* next = nextOperator()) {
      if (next->precedence < lowestPrecedence) break;
      scanner_.accept(next->spelling);
      const char* const rightStart = scanner_.position();
      const Constant right = binary(next->precedence + 1, depth);
      if (next->operation >= Remainder) {
        requireInteger(left, start);
        requireInteger(right, rightStart);
      }
      if (!left.isInteger() || !right.isInteger()) {
        left = applyToReals(next->operation, toDouble(left), toDouble(right));
      } else if (right.bits == 0 && (next->operation == Divide || next->operation == Remainder)) {
        scanner_.failAt(rightStart, "a divisor other than zero");
      } else {
        left = applyToIntegers(next->operation, left, right);
      }
    }
    return left;
  }

  Constant unary(unsigned depth) {
    if (depth > kDeepestExpression) {
      scanner_.fail(fmt::format("an expression nested at most {} deep", kDeepestExpression));
    }
    if (const auto literal = scanner_.acceptLiteral()) return *literal;
    if (scanner_.accept('-')) return negate(unary(depth + 1));
    if (scanner_.accept('+')) return unary(depth + 1);
    if (scanner_.accept('!')) return truth(!integerOperand(depth + 1));
    if (scanner_.accept('~')) return {Unsigned, ~integerOperand(depth + 1)};
    if (scanner_.accept('(')) return castOrGroup(depth + 1);
    if (scanner_.acceptName(kWarpSizeName)) return {Signed, 32};
    scanner_.fail(what_);
  }

  Constant castOrGroup(unsigned depth) {
    const bool toSigned = scanner_.acceptDotted("s64");
    if (toSigned || scanner_.acceptDotted("u64")) {
      scanner_.expect(')');
      return {toSigned ? Signed : Unsigned, integerOperand(depth)};
    }
    const Constant value = conditional(depth);
    scanner_.expect(')');
    return value;
  }

  std::uint64_t integerOperand(unsigned depth) {
    const char* const start = scanner_.position();
    const Constant value = unary(depth);
    requireInteger(value, start);
    return value.bits;
  }

  void requireInteger(Constant value, const char* start) const {
    if (!value.isInteger()) scanner_.failAt(start, "an integer");
  }

  Scanner& scanner_;
  std::string_view what_;
};

}  // namespace

Constant parseConstant(Scanner& scanner, std::string_view what) {
  return ExpressionParser(scanner, what).conditional(0);
}

std::uint64_t parseInteger(Scanner& scanner, std::string_view what) {
  const char* const start = scanner.position();
  const Constant value = parseConstant(scanner, what);
  if (!value.isInteger()) scanner.failAt(start, "an integer");
  return value.bits;
}

double toDouble(Constant value) {
  switch (value.kind) {
    case Signed: return static_cast<double>(static_cast<std::int64_t>(value.bits));
    case Unsigned: return static_cast<double>(value.bits);
    case Single: return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits));
    default: return std::bit_cast<double>(value.bits);
  }
}

}  // namespace ocelot::ptx::syntax
