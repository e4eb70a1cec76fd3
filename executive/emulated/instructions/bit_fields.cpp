// popc, clz, brev, bfind, fns, bfe, bfi, szext and bmsk.
#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/bits.h"

namespace ocelot::emulated {
namespace {

using enum Type;

void lowerCount(Lowerer& in) {
  const Type type = in.takeType({B32, B64});
  const Value a = in.source(1, type);
  setResult(in, U32, withBits(type, [&]<class T>(T) {
              if (in.opcode() == Opcode::Popc) return computed<semantics::countOnes<T>>(in, a);
              return computed<semantics::countLeadingZeros<T>>(in, a);
            }));
}

void lowerBrev(Lowerer& in) {
  const Type type = in.takeType({B32, B64});
  const Value a = in.source(1, type);
  setResult(in, type,
            withBits(type, [&]<class T>(T) { return computed<semantics::reverseBits<T>>(in, a); }));
}

void lowerBfind(Lowerer& in) {
  const bool fromTop = in.take("shiftamt");
  const Type type = in.takeType({U32, S32, U64, S64});
  Value a = in.source(1, type);
  if (ptx::isSigned(type)) {
    const Value signs = shiftedRight(in, type, a, wordOf(in, ptx::bitsOf(type) - 1));
    a = bitwiseXor(in, type, a, signs);
  }
  setResult(in, U32, withBits(type, [&]<class T>(T) {
              if (fromTop) return computed<semantics::findHighestBit<T, true>>(in, a);
              return computed<semantics::findHighestBit<T, false>>(in, a);
            }));
}

void lowerFns(Lowerer& in) {
  in.takeType({B32});
  const auto find = [](std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
    return semantics::findNthBit(mask, base, offset);
  };
  in.perLane(find, in.result(0, B32), in.source(1, B32), in.source(2, U32), in.source(3, S32));
}

// The low bits of a position or a length.
Value amount(Lowerer& in, std::size_t index, std::uint32_t mask) {
  const Value whole = in.source(index, U32);
  if (const auto constant = in.constantOf(whole)) return wordOf(in, *constant & mask);
  return mask == ~0U ? whole : bitwiseAnd(in, B32, whole, wordOf(in, mask));
}

// Only the 32-bit forms of bfe and bfi ignore what is above a byte.
Value fieldAmount(Lowerer& in, std::size_t index, Type type) {
  return amount(in, index, ptx::bitsOf(type) == 32 ? 0xff : ~0U);
}

std::uint32_t takeAmountMask(Lowerer& in) {
  return in.requireOneOf({"wrap", "clamp"}) == 0 ? 31 : ~0U;
}

Value field(Lowerer& in, Type type, Value a, Value position, Value length) {
  return withInteger(type, [&]<class T>(T) {
    return computed<semantics::extractField<T>>(in, a, position, length);
  });
}

Value fieldMask(Lowerer& in, Type type, Value position, Value length) {
  return withBits(
      type, [&]<class T>(T) { return computed<semantics::fieldMask<T>>(in, position, length); });
}

void lowerBfe(Lowerer& in) {
  const Type type = in.takeType({U32, S32, U64, S64});
  const Value a = in.source(1, type);
  setResult(in, type, field(in, type, a, fieldAmount(in, 2, type), fieldAmount(in, 3, type)));
}

void lowerBfi(Lowerer& in) {
  const Type type = in.takeType({B32, B64});
  const Value a = in.source(1, type), b = in.source(2, type);
  const Value mask = fieldMask(in, type, fieldAmount(in, 3, type), fieldAmount(in, 4, type));
  setResult(in, type, withBits(type, [&]<class T>(T) {
              return computed<semantics::insertField<T>>(in, a, b, mask);
            }));
}

void lowerSzext(Lowerer& in) {
  const Value length = amount(in, 2, takeAmountMask(in));
  const Type type = in.takeType({U32, S32});
  setResult(in, type, field(in, type, in.source(1, type), wordOf(in, 0), length));
}

void lowerBmsk(Lowerer& in) {
  const std::uint32_t mask = takeAmountMask(in);
  in.takeType({B32});
  setResult(in, B32, fieldMask(in, B32, amount(in, 1, mask), amount(in, 2, mask)));
}

}  // namespace

void registerBitFields(Registry& registry) {
  registry.add({Opcode::Popc, Opcode::Clz}, lowerCount);
  registry.add(Opcode::Brev, lowerBrev);
  registry.add(Opcode::Bfind, lowerBfind);
  registry.add(Opcode::Fns, lowerFns);
  registry.add(Opcode::Bfe, lowerBfe);
  registry.add(Opcode::Bfi, lowerBfi);
  registry.add(Opcode::Szext, lowerSzext);
  registry.add(Opcode::Bmsk, lowerBmsk);
}

}  // namespace ocelot::emulated
