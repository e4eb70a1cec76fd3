// The Lowerer's reading of operands.
#include <fmt/core.h>

#include "executive/emulated/lowering/function_lowering.h"
#include "executive/semantics/bits.h"

namespace ocelot::emulated {
namespace {

using Kind = Operand::Kind;
using std::uint32_t;
using std::uint64_t;

constexpr auto kLowWord = semantics::cast<uint32_t, uint64_t>;
constexpr auto kZeroExtended = semantics::cast<uint64_t, uint32_t>;
constexpr auto kSignExtended = semantics::cast<uint64_t, std::int32_t>;

uint64_t signBitsOf(Type type) {
  const ptx::TypeTraits& traits = ptx::traitsOf(type);
  const uint64_t top = uint64_t{1} << (traits.bits - 1);
  return traits.elements == 2 ? top | top >> (traits.bits / 2) : top;
}

template <class T>
T elementAddress(T array, std::int64_t index, uint64_t elementBytes) {
  return static_cast<T>(array + index * elementBytes);
}

// The video instructions take off the selectors that they apply.
void refuseSelector(const Lowerer& in, const Operand& operand) {
  if (!operand.suffix.empty())
    in.refuse(fmt::format("it does not take the selector .{} there", operand.suffix));
}

// Where `name` or `name[register]` points.
Placement placeOf(Lowerer& in, const Operand& operand) {
  FunctionLowering& function = in.function();
  const Placement array = function.place(in, operand);
  if (operand.elements.empty()) return array;
  if (array.parameter) function.exposeParameters();
  const ptx::Variable& variable = *function.variableOf(in, operand);
  const Value elementBytes =
      in.constant(uint64_t{ptx::bytesOf(variable.type)} * variable.vectorLength, Width::Double);
  const Operand& written = operand.elements[0];
  const bool wide = written.kind == Kind::Register &&
                    function.code()[Value{written.index}].width == Width::Double;
  Value index = in.source(written, wide ? Type::S64 : Type::S32);
  if (!wide) {
    const Value word = std::exchange(index, in.temporary(Width::Double));
    in.compute<kSignExtended>(index, word);
  }
  const Value address = in.temporary(function.code()[array.address].width);
  if (hasNarrowAddresses(array.space)) {
    in.compute<elementAddress<uint32_t>>(address, array.address, index, elementBytes);
  } else {
    in.compute<elementAddress<uint64_t>>(address, array.address, index, elementBytes);
  }
  return {array.space, address};
}

}  // namespace

const Operand& Lowerer::operand(std::size_t index) {
  if (index >= operandCount_) refuse("it has too few operands");
  usedOperands_ |= uint64_t{1} << index;
  return instruction_.operands[index];
}

uint64_t Lowerer::immediate(std::size_t index) {
  const Operand& given = operand(index);
  if (given.kind != Kind::Integer) refuse(fmt::format("operand {} must be a constant", index + 1));
  return given.bits;
}

Value Lowerer::literal(const Operand& operand, Type type) {
  uint64_t bits = operand.bits;
  const bool single = operand.kind == Kind::Single;
  if (operand.kind == Kind::Integer) {
    const auto value = static_cast<std::int64_t>(bits);
    if (type == Type::F32) bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    if (type == Type::F64) bits = std::bit_cast<uint64_t>(static_cast<double>(value));
  } else if (single && type == Type::F64) {
    bits = std::bit_cast<uint64_t>(static_cast<double>(std::bit_cast<float>(kLowWord(bits))));
  } else if (!single && ptx::bitsOf(type) == 32) {
    bits = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  } else if (ptx::bitsOf(type) < 32) {
    refuse(fmt::format("a floating-point literal cannot be a .{}", ptx::nameOf(type)));
  }
  return constant(bits, widthOf(type));
}

Value Lowerer::resize(Value value, Width width, bool isSigned) {
  const Width from = function_.code()[value].width;
  if (from == width) return value;
  if (from == Width::Predicate || width == Width::Predicate) {
    refuse("a predicate and a number are mixed up in its operands");
  }
  if (const auto bits = constantOf(value)) {
    return constant(isSigned ? kSignExtended(static_cast<std::int32_t>(*bits)) : *bits, width);
  }
  const Value resized = temporary(width);
  if (width == Width::Word) {
    compute<kLowWord>(resized, value);
  } else if (isSigned) {
    compute<kSignExtended>(resized, value).meaning = Meaning::SignExtend;
  } else {
    compute<kZeroExtended>(resized, value).meaning = Meaning::ZeroExtend;
  }
  return resized;
}

Value Lowerer::negate(Value value, Type type) {
  if (type != Type::Pred && !ptx::isFloat(type)) refuse("an integer cannot be negated there");
  const Width width = widthOf(type);
  const Value negated = temporary(width);
  if (type == Type::Pred) {
    predicateLogic([](LaneMask a, LaneMask, LaneMask) { return ~a; }, negated, value, value);
  } else if (width == Width::Word) {
    computeHot<semantics::bitwiseXor<uint32_t>>(negated, value, constant(signBitsOf(type), width));
  } else {
    computeHot<semantics::bitwiseXor<uint64_t>>(negated, value, constant(signBitsOf(type), width));
  }
  return negated;
}

Value Lowerer::offsetBy(Value value, uint64_t offset) {
  const Width width = function_.code()[value].width;
  if (offset == 0) return value;
  if (const auto bits = constantOf(value)) return constant(*bits + offset, width);
  const Value sum = temporary(width);
  append(addStep(width, sum, value, constant(offset, width)));
  return sum;
}

Value Lowerer::source(const Operand& operand, Type type) {
  const Width width = widthOf(type);
  Value value{};
  switch (operand.kind) {
    case Kind::Register:
      refuseSelector(*this, operand);
      value = offsetBy(resize(Value{operand.index}, width, false), operand.bits);
      break;
    case Kind::Special:
      value = resize(lowerSpecialRegister(*this, operand.suffix), width, false);
      break;
    case Kind::Integer:
    case Kind::Single:
    case Kind::Double: value = literal(operand, type); break;
    case Kind::Variable:
    case Kind::Symbol: {
      const Placement placement = placeOf(*this, operand);
      if (placement.parameter) function_.exposeParameters();
      const bool isConstant = placement.space == AddressSpace::Constant;
      value = offsetBy(resize(placement.address, width, false),
                       operand.bits - (isConstant ? executive::kConstantWindow : 0));
      break;
    }
    case Kind::Vector:
      if (operand.elements.size() == 1) return source(operand.elements[0], type);
      [[fallthrough]];
    default: refuse("one of its operands must be a register or a constant");
  }
  return operand.negated ? negate(value, type) : value;
}

Value Lowerer::result(const Operand& operand, Type type) {
  const Value value = temporary(widthOf(type));
  setResult(operand, type, value);
  return value;
}

void Lowerer::setResult(const Operand& operand, Type type, Value value) {
  if (operand.kind == Kind::Vector && operand.elements.size() == 1) {
    return setResult(operand.elements[0], type, value);
  }
  if (operand.kind == Kind::Register && !operand.negated && operand.bits == 0) {
    refuseSelector(*this, operand);
    pending_.push_back({value, Value{operand.index}, ptx::isSigned(type)});
  } else if (operand.kind != Kind::Sink) {
    refuse("its result must be a register");
  }
}

std::span<const Operand> Lowerer::elementsOf(const Operand& operand, std::size_t count) const {
  const auto elements = operand.kind == Kind::Vector ? std::span(operand.elements)
                                                     : std::span<const Operand>(&operand, 1);
  if (elements.size() != count) {
    refuse(fmt::format("an operand has {} elements where {} are needed", elements.size(), count));
  }
  return elements;
}

Values Lowerer::sources(const Operand& operand, Type type, std::size_t count) {
  Values values;
  for (const Operand& element : elementsOf(operand, count)) {
    values.push_back(source(element, type));
    if (type != Type::B128) continue;
    const bool isRegister = element.kind == Kind::Register;
    values.push_back(isRegister ? function_.highHalf(element.index) : constant(0, Width::Double));
  }
  return values;
}

Values Lowerer::results(const Operand& operand, Type type, std::size_t count) {
  Values values;
  for (const Operand& element : elementsOf(operand, count)) {
    values.push_back(result(element, type));
    if (type != Type::B128) continue;
    values.push_back(temporary(Width::Double));
    if (element.kind == Kind::Register) {
      pending_.push_back({values.back(), function_.highHalf(element.index), false});
    }
  }
  return values;
}

std::pair<Value, Value> Lowerer::resultPair(std::size_t index, Type first, Type second) {
  const Operand& given = operand(index);
  if (given.kind != Kind::Pair) return {result(given, first), temporary(widthOf(second))};
  return {result(given.elements[0], first), result(given.elements[1], second)};
}

Value Lowerer::inPlace(const Operand& operand, Type type) {
  if (operand.kind != Kind::Register ||
      function_.code()[Value{operand.index}].width != widthOf(type)) {
    refuse(fmt::format("an operand must be a register of type .{}", ptx::nameOf(type)));
  }
  function_.code()[Value{operand.index}].inPlace = true;
  return Value{operand.index};
}

AddressOperand Lowerer::address(const Operand& operand, AddressSpace space) {
  if (operand.kind != Kind::Address) refuse("it needs an address in brackets");
  if (operand.elements.size() > 1) refuse("its address takes no coordinates");
  const Operand& base = operand.elements[0];
  const auto offset = static_cast<std::int64_t>(operand.bits);
  if (base.kind == Kind::Variable || base.kind == Kind::Symbol) {
    const Placement placement = placeOf(*this, base);
    const bool fits = space == placement.space || space == AddressSpace::Generic ||
                      (space == AddressSpace::Parameter && placement.parameter);
    if (!fits) refuse("its variable is in another state space");
    const bool inside = placement.parameter && offset >= 0 && offset < placement.parameter->size;
    if (space == AddressSpace::Generic) return {space, genericAddress(placement), offset};
    return {placement.space, placement.address, offset, inside};
  }
  // In a function, the address of a parameter is a local one.
  if (space == AddressSpace::Parameter && !function_.isKernel() && !has("param::entry")) {
    space = AddressSpace::Local;
  }
  const Value value = source(base, hasNarrowAddresses(space) ? Type::U32 : Type::U64);
  return {space,
          space == AddressSpace::Constant ? offsetBy(value, executive::kConstantWindow) : value,
          offset};
}

Value Lowerer::genericAddress(const Placement& placement) {
  if (placement.parameter) function_.exposeParameters();
  const Value wide = resize(placement.address, Width::Double, false);
  return hasNarrowAddresses(placement.space) ? offsetBy(wide, windowOf(placement.space)) : wide;
}

Value Lowerer::effectiveAddress(const AddressOperand& address) {
  return resize(offsetBy(address.base, address.offset), Width::Double, false);
}

}  // namespace ocelot::emulated
