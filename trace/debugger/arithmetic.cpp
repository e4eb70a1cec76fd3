#include "trace/debugger/arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::debugger {
namespace {

bool isReal(const Type& type) { return type.kind() == TypeKind::Float; }
bool isPointer(const Type& type) { return type.kind() == TypeKind::Pointer; }

Value ofTruth(bool truth) { return Value::ofBits(builtinType("bool"), truth ? 1 : 0); }

[[noreturn]] void refuse(std::string_view operation, const Type& type) {
  throw Error(
      fmt::format("{} cannot be applied to a value of type {}.", operation, type.spelling()));
}

Type promoted(const Type& type) {
  if (isReal(type)) return builtinType(type.size() == 4 ? "float" : "double");
  return type.size() < 4 ? integerType(4, true) : integerType(type.size(), type.isSigned());
}

Type commonType(const Type& left, const Type& right) {
  const Type a = promoted(left), b = promoted(right);
  if (isReal(a) != isReal(b)) return isReal(a) ? a : b;
  if (a.size() != b.size()) return a.size() > b.size() ? a : b;
  return a.isSigned() ? b : a;
}

template <class T>
std::optional<bool> compare(std::string_view operation, T a, T b) {
  if (operation == "==") return a == b;
  if (operation == "!=") return a != b;
  if (operation == "<") return a < b;
  if (operation == ">") return a > b;
  if (operation == "<=") return a <= b;
  if (operation == ">=") return a >= b;
  return std::nullopt;
}

Value applyToReals(std::string_view operation, Type type, double a, double b) {
  if (const auto truth = compare(operation, a, b)) return ofTruth(*truth);
  switch (operation[0]) {
    case '+': return Value::ofReal(type, a + b);
    case '-': return Value::ofReal(type, a - b);
    case '*': return Value::ofReal(type, a * b);
    case '/': return Value::ofReal(type, a / b);
    default: refuse(operation, type);
  }
}

std::uint64_t divide(bool remainder, bool isSigned, std::uint64_t a, std::uint64_t b) {
  if (b == 0) throw Error("Division by zero");
  if (!isSigned) return remainder ? a % b : a / b;
  const auto x = static_cast<std::int64_t>(a), y = static_cast<std::int64_t>(b);
  if (y == -1) return remainder ? 0 : 0 - a;
  return remainder ? x % y : x / y;
}

Value applyToIntegers(std::string_view operation, Type type, std::uint64_t a, std::uint64_t b) {
  if (const auto truth =
          type.isSigned() ? compare<std::int64_t>(operation, a, b) : compare(operation, a, b)) {
    return ofTruth(*truth);
  }
  switch (operation[0]) {
    case '+': return Value::ofBits(type, a + b);
    case '-': return Value::ofBits(type, a - b);
    case '*': return Value::ofBits(type, a * b);
    case '&': return Value::ofBits(type, a & b);
    case '|': return Value::ofBits(type, a | b);
    case '^': return Value::ofBits(type, a ^ b);
    default: return Value::ofBits(type, divide(operation == "%", type.isSigned(), a, b));
  }
}

// As on the device, a count beyond the width shifts all the bits out.
Value shift(std::string_view operation, const Value& value, const Value& count) {
  if (!value.type.isInteger() || !count.type.isInteger())
    refuse(operation, (value.type.isInteger() ? count : value).type);
  const Type type = promoted(value.type);
  const std::uint64_t bits = value.bits(), by = count.bits();
  if (operation == ">>" && type.isSigned())
    return Value::ofBits(type, static_cast<std::int64_t>(bits) >> std::min<std::uint64_t>(by, 63));
  return Value::ofBits(type, by >= 64 ? 0 : operation == "<<" ? bits << by : bits >> by);
}

Value applyToPointer(std::string_view operation, const Value& pointer, const Value& other) {
  if (!isPointer(other.type) && !other.type.isInteger()) refuse(operation, other.type);
  if (const auto truth = compare(operation, pointer.bits(), other.bits())) return ofTruth(*truth);
  const auto stride =
      static_cast<std::int64_t>(std::max<std::uint64_t>(pointer.type.target().size(), 1));
  if (operation == "-" && isPointer(other.type)) {
    return Value::ofBits(integerType(8, true),
                         static_cast<std::int64_t>(pointer.bits() - other.bits()) / stride);
  }
  if (isPointer(other.type) || (operation != "+" && operation != "-"))
    refuse(operation, pointer.type);
  const std::uint64_t distance = other.bits() * stride;
  return Value::ofBits(pointer.type, pointer.bits() + (operation == "+" ? distance : 0 - distance));
}

Value parseInteger(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  const std::string_view suffix(end, text.end());
  if (error != std::errc{} || suffix.find_first_not_of("ul") != suffix.npos) return {};
  const bool isUnsigned = contains(suffix, "u");
  const bool mayLoseSign = isUnsigned || base != 10;
  const unsigned size = contains(suffix, "l") || number >> (mayLoseSign ? 32 : 31) != 0 ? 8 : 4;
  return Value::ofBits(integerType(size, !isUnsigned && number >> (8 * size - 1) == 0), number);
}

Value parseReal(std::string text) {
  const bool single = text.ends_with('f');
  if (single) text.pop_back();
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return Value::ofReal(builtinType(single ? "float" : "double"), number);
}

}  // namespace

Value parseNumber(std::string_view written) {
  const std::string text = lowerCase(written);
  const Value value = text.starts_with("0x")   ? parseInteger(text.substr(2), 16)
                      : text.starts_with("0b") ? parseInteger(text.substr(2), 2)
                      : text.find_first_of(".e") != text.npos
                          ? parseReal(text)
                          : parseInteger(text, text[0] == '0' ? 8 : 10);
  if (!value.held) throw Error(fmt::format("Invalid number \"{}\".", printable(written, 40)));
  return value;
}

Value addressOf(const Value& value) {
  if (!value.available) value.read();
  if (!value.isInMemory()) {
    throw Error(value.home.kind == Home::Kind::Register
                    ? "That value is in a register, and has no address."
                    : "Attempt to take address of value not located in memory.");
  }
  return Value::ofBits(value.type.pointer(), value.home.address);
}

Value decayed(const Value& value) {
  return value.type.kind() == TypeKind::Array ? addressOf(value.element(0)) : value;
}

Value converted(const Value& original, Type type) {
  const bool isWhole = type.isRecord() || type.kind() == TypeKind::Array;
  if (isWhole && (original.isInMemory() || original.type.size() == type.size()))
    return original.part(type, 0);
  const Value value = decayed(original);
  const auto isScalar = [](const Type& each) { return each.isNumber() || isPointer(each); };
  if (!isScalar(type) || !isScalar(value.type)) {
    throw Error(fmt::format("Cannot convert {} to {}.", value.type.spelling(), type.spelling()));
  }
  if (type.kind() == TypeKind::Bool) return Value::ofBits(type, isTrue(value) ? 1 : 0);
  if (isReal(type)) return Value::ofReal(type, value.real());
  if (!isReal(value.type)) return Value::ofBits(type, value.bits());
  const double real =
      std::isnan(value.real()) ? 0 : std::clamp(value.real(), -0x1p63, 0x1.fffffffffffffp63);
  return Value::ofBits(type, real < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(real))
                                      : static_cast<std::uint64_t>(real));
}

bool isTrue(const Value& original) {
  const Value value = decayed(original);
  if (!value.type.isNumber() && !isPointer(value.type))
    throw Error(
        fmt::format("A value of type {} is neither true nor false.", value.type.spelling()));
  return isReal(value.type) ? value.real() != 0 : value.bits() != 0;
}

Value applyUnary(std::string_view operation, const Value& value) {
  if (operation == "!") return ofTruth(!isTrue(value));
  if (!value.type.isNumber() || (operation == "~" && isReal(value.type)))
    refuse(operation, value.type);
  const Type type = promoted(value.type);
  if (operation == "+") return converted(value, type);
  if (isReal(type)) return Value::ofReal(type, -value.real());
  return Value::ofBits(type, operation == "~" ? ~value.bits() : 0 - value.bits());
}

Value applyBinary(std::string_view operation, const Value& left, const Value& right) {
  const Value a = decayed(left), b = decayed(right);
  if (isPointer(a.type)) return applyToPointer(operation, a, b);
  if (isPointer(b.type) && a.type.isInteger()) {
    return operation == "+" ? applyToPointer(operation, b, a)
                            : applyToPointer(operation, converted(a, b.type), b);
  }
  if (operation == "<<" || operation == ">>") return shift(operation, a, b);
  if (!a.type.isNumber() || !b.type.isNumber()) refuse(operation, (a.type.isNumber() ? b : a).type);
  const Type type = commonType(a.type, b.type);
  const Value x = converted(a, type), y = converted(b, type);
  return isReal(type) ? applyToReals(operation, type, x.real(), y.real())
                      : applyToIntegers(operation, type, x.bits(), y.bits());
}

}  // namespace ocelot::debugger
