#include "executive/emulated/lowering/registry.h"
#include "executive/semantics/bits.h"

namespace ocelot::emulated {
namespace {

using semantics::joined;
using semantics::partOf;

Type bitType(Lowerer& in, unsigned bits) {
  switch (bits) {
    case 8: return Type::B8;
    case 16: return Type::B16;
    case 32: return Type::B32;
    case 64: return Type::B64;
    default: in.refuse("its vector does not divide its type");
  }
}

// Joins the parts of a value of up to 64 bits by halves.
void pack(Lowerer& in, Value whole, unsigned bits, std::span<const Value> parts) {
  if (parts.size() == 1) return in.move(whole, parts[0]);
  const std::size_t half = parts.size() / 2;
  Value low = parts[0], high = parts[1];
  if (half > 1) {
    pack(in, low = in.temporary(Width::Word), bits / 2, parts.first(half));
    pack(in, high = in.temporary(Width::Word), bits / 2, parts.last(half));
  }
  if (bits == 64) in.compute<joined<std::uint64_t, std::uint32_t>>(whole, low, high);
  if (bits == 32) in.compute<joined<std::uint32_t, std::uint16_t>>(whole, low, high);
  if (bits == 16) in.compute<joined<std::uint32_t, std::uint8_t>>(whole, low, high);
}

template <class Whole, class Part>
void split(Lowerer& in, Value whole, Value low, Value high) {
  in.compute<partOf<Whole, Part, 0>>(low, whole);
  in.compute<partOf<Whole, Part, 1>>(high, whole);
}

void unpack(Lowerer& in, Value whole, unsigned bits, std::span<const Value> parts) {
  if (parts.size() == 1) return in.move(parts[0], whole);
  const std::size_t half = parts.size() / 2;
  const Value low = half > 1 ? in.temporary(Width::Word) : parts[0];
  const Value high = half > 1 ? in.temporary(Width::Word) : parts[1];
  if (bits == 64) split<std::uint64_t, std::uint32_t>(in, whole, low, high);
  if (bits == 32) split<std::uint32_t, std::uint16_t>(in, whole, low, high);
  if (bits == 16) split<std::uint32_t, std::uint8_t>(in, whole, low, high);
  if (half > 1) {
    unpack(in, low, bits / 2, parts.first(half));
    unpack(in, high, bits / 2, parts.last(half));
  }
}

void lowerRepacking(Lowerer& in, Type type, bool packs) {
  const Operand& vector = in.operand(packs ? 1 : 0);
  const std::size_t count = vector.elements.size();
  if (count != 2 && count != 4) in.refuse("its vector must have two or four elements");
  const Type partType = bitType(in, ptx::bitsOf(type) / count);
  const Values parts =
      packs ? in.sources(vector, partType, count) : in.results(vector, partType, count);
  const Values wholes =
      packs ? in.results(in.operand(0), type, 1) : in.sources(in.operand(1), type, 1);
  const std::size_t each = count / wholes.size();
  for (std::size_t i = 0; i < wholes.size(); ++i) {
    (packs ? pack : unpack)(in, wholes[i], std::min(ptx::bitsOf(type), 64U),
                            {&parts[i * each], each});
  }
}

void lowerMove(Lowerer& in) {
  const unsigned count = in.takeVectorLength();
  const Type type = in.takeType();
  const auto isSplit = [&](std::size_t i) {
    return count == 1 && in.operand(i).elements.size() > 1;
  };
  if (isSplit(0) || isSplit(1)) return lowerRepacking(in, type, isSplit(1));
  const Values sources = in.sources(in.operand(1), type, count);
  const Values results = in.results(in.operand(0), type, count);
  for (std::size_t i = 0; i < results.size(); ++i) in.move(results[i], sources[i]);
}

}  // namespace

void registerMoves(Registry& registry) { registry.add(Opcode::Mov, lowerMove); }

}  // namespace ocelot::emulated
