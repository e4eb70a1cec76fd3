#include "executive/llvm/codegen/values.h"

#include <algorithm>
#include <cstddef>

#include "executive/llvm/codegen/schedule.h"
#include "executive/llvm/context.h"

namespace ocelot::jit {
namespace {

using Kind = Node::Kind;

template <class Compute>
Ir once(Ir& known, Compute compute) {
  return known ? known : known = compute();
}

// The function of `inputs` that has this truth table, on any kind of bits.
Ir lookedUp(unsigned table, std::span<const Ir> inputs, Ir zero) {
  const unsigned rows = 1U << inputs.size(), always = (1U << rows) - 1;
  if (table == 0 || table == always) return table == 0 ? zero : ~zero;
  const unsigned ifClear = table & ((1U << rows / 2) - 1), change = ifClear ^ table >> rows / 2;
  const Ir rest = lookedUp(ifClear, inputs.subspan(1), zero);
  return change == 0 ? rest : rest ^ (inputs[0] & lookedUp(change, inputs.subspan(1), zero));
}

}  // namespace

unsigned widthOf(Bits bits) { return bits == Bits::One ? 1 : bits == Bits::Word ? 32 : 64; }

Ir lanesOf(Builder& builder, Ir mask, unsigned octet) {
  const Ir bits =
      builder.constants(32, kOctet, [&](unsigned lane) { return 1U << (octet * kOctet + lane); });
  return (mask & bits).compare(LLVMIntEQ, bits).resized(32, true);
}

Values::Values(const Scope& scope, const Segment& segment, Loader loader)
    : scope_(scope),
      b_(scope.builder),
      segment_(segment),
      loader_(std::move(loader)),
      known_(segment.nodes.size()) {
  for (Index node = 0; node < segment.nodes.size(); ++node) {
    if ((*this)[node].kind != Kind::Read) continue;
    if (scope.lane) {
      single(node);
    } else if ((*this)[node].shape.isRegular()) {
      for (unsigned i = 0; i < kOctets; ++i) base(node, i);
    } else if ((*this)[node].bits == Bits::One) {
      mask(node);
    }
  }
}

Ir Values::cell(const Place& place, unsigned lane) const {
  return scope_.registers + (place.slot + lane * widthOf(place.bits) / 8);
}

Ir Values::apply(const Node& node, const std::function<Ir(Index)>& operand) {
  std::vector<Ir> operands;
  for (const Index source : node.operands) operands.push_back(operand(source));
  if (node.kind == Kind::Logic) return lookedUp(node.detail, operands, operands[0].like(0));
  return scope_.meanings.apply(b_, node.detail, operands,
                               {node.anyNan, scope_.plan.hasOwnFloatMode});
}

Ir Values::base(Index node, unsigned octet) {
  const unsigned leader = (*this)[node].shape.span == kWarpSize ? 0 : octet;
  return once(known_[node].bases[leader], [&] { return computeBase((*this)[node], leader); });
}

Ir Values::first(Index node, unsigned octet) {
  const Shape shape = (*this)[node].shape;
  const Ir start = base(node, octet);
  const std::int64_t rise = std::int64_t{shape.stride} * (octet * kOctet % shape.span);
  return rise == 0 ? start : start + rise;
}

void Values::requireNoWrap(const Node& node, unsigned octet) {
  if (node.wrap == Node::Wrap::Harmless) return;
  const Index rising = node.operands[0];
  const unsigned span = node.kind == Kind::Below ? kWarpSize : node.shape.span;
  const std::int64_t rise = std::int64_t{(*this)[rising].shape.stride} * (span - 1);
  const bool isSigned = node.wrap == Node::Wrap::Signed;
  const std::int64_t lowest = isSigned ? INT32_MIN : 0, highest = isSigned ? INT32_MAX : UINT32_MAX;
  const Ir start = first(rising, octet);
  b_.require(rise > 0 ? start.compare(isSigned ? LLVMIntSLE : LLVMIntULE, highest - rise)
                      : start.compare(isSigned ? LLVMIntSGE : LLVMIntUGE, lowest - rise),
             scope_.fallback);
}

Ir Values::computeBase(const Node& node, unsigned octet) {
  const unsigned width = widthOf(node.bits);
  switch (node.kind) {
    case Kind::Constant: return b_.constant(width, width == 1 ? node.detail != 0 : node.detail);
    case Kind::LaneNumber: return b_.word(0);
    case Kind::BlockIndex:
      return (scope_.context + (offsetof(Context, blockIndex) + 4 * node.detail))
          .load(b_.integer(32), 4);
    case Kind::Loaded: return loader_(node, octet);
    case Kind::Read:
      if (width == 1) return cell(node.place, 0).load(b_.integer(32), 4).isSet();
      return cell(node.place, octet * kOctet).load(b_.integer(width), width / 8);
    default:
      if (!scope_.lane) requireNoWrap(node, octet);
      return apply(node, [&](Index source) { return first(source, octet); });
  }
}

Ir Values::single(Index node) {
  return once(known_[node].single, [&] { return computeSingle(node); });
}

Ir Values::computeSingle(Index index) {
  const Node& node = (*this)[index];
  const unsigned width = widthOf(node.bits);
  if (node.kind == Kind::Loaded) return loader_(node, 0);
  if (node.kind == Kind::Below) {
    const bool isSigned = node.wrap == Node::Wrap::Signed;
    const Ir bound =
        single(node.operands[1]).resized(64, isSigned) + static_cast<std::int64_t>(node.detail);
    return single(node.operands[0]).resized(64, isSigned).compare(LLVMIntSLT, bound);
  }
  if (!node.operands.empty()) return apply(node, [&](Index source) { return single(source); });
  if (node.shape == kUniform) return base(index);
  if (!node.shape.isRegular())
    return scope_.lane->cells.at(node.place.slot).load(b_.integer(width));
  const Ir lane = scope_.lane->number, leader = lane & -std::int64_t{node.shape.span};
  const Ir start = (cell(node.place, 0) + leader * (width / 8)).load(b_.integer(width), width / 8);
  return start + (lane - leader).resized(width) * node.shape.stride;
}

Ir Values::octet(Index node, unsigned octet) {
  const unsigned like = (*this)[node].shape == kUniform ? 0 : octet;
  return once(known_[node].octets[like], [&] { return computeOctet(node, like); });
}

Ir Values::computeOctet(Index index, unsigned number) {
  const Node& node = (*this)[index];
  const unsigned width = widthOf(node.bits);
  if (const Known& known = known_[index]; known.room)
    return (known.room + number * kOctet * std::max(width, 32U) / 8).load(known.type);
  if (width == 1 && node.shape.isRegular()) return base(index).resized(32, true).splat(kOctet);
  if (width == 1 && (node.kind == Kind::Read || node.kind == Kind::Below))
    return lanesOf(b_, mask(index), number);
  if (node.shape.isRegular()) {
    const std::int64_t stride = node.shape.stride, start = number * kOctet % node.shape.span;
    const Ir same = base(index, number).splat(kOctet);
    return stride == 0 ? same : same + b_.constants(width, kOctet, [&](unsigned lane) {
      return (start + lane) * stride;
    });
  }
  switch (node.kind) {
    case Kind::Read: return cell(node.place, number * kOctet).load(b_.integer(width, kOctet), 32);
    case Kind::Loaded: return loader_(node, number);
    case Kind::Permuted: return permuted(node, number);
    case Kind::Logic: return apply(node, [&](Index source) { return octet(source, number); });
    default:
      const Ir result = apply(node, [&](Index source) {
        return (*this)[source].bits == Bits::One ? octet(source, number).isNegative()
                                                 : octet(source, number);
      });
      return width == 1 ? result.resized(32, true) : result;
  }
}

Ir Values::permuted(const Node& node, unsigned number) {
  const Index source = node.operands[0];
  const Ir named = octet(node.operands[1], number);
  const Ir from = named.isNegative().choose(
      b_.constants(32, kOctet, [&](unsigned lane) { return number * kOctet + lane; }), named);
  // Where `from` is constant, as it mostly is, LLVM reduces this to one shuffle.
  Ir result;
  for (unsigned i = 0; i < kOctets; ++i) {
    const Ir picked = b_.intrinsic("llvm.x86.avx2.permd", {}, {octet(source, i), from});
    result = i == 0 ? picked : from.compare(LLVMIntSGE, i * kOctet).choose(picked, result);
  }
  return result;
}

Ir Values::lanesBelow(const Node& node) {
  requireNoWrap(node, 0);
  const auto wide = [&](Index operand) {
    return base(operand).resized(64, node.wrap == Node::Wrap::Signed);
  };
  const Ir room =
      wide(node.operands[1]) + static_cast<std::int64_t>(node.detail) - wide(node.operands[0]);
  const Ir some = room.isNegative().choose(room.like(0), room);
  const Ir count = some.compare(LLVMIntULT, kWarpSize).choose(some, some.like(kWarpSize));
  return ((count.like(1) << count) - 1).resized(32);
}

Ir Values::mask(Index index) {
  return once(known_[index].mask, [&] {
    const Node& node = (*this)[index];
    if (node.shape.isRegular()) return base(index).resized(32, true);
    if (node.kind == Kind::Read) return cell(node.place, 0).load(b_.integer(32), 4);
    if (node.kind == Kind::Below) return lanesBelow(node);
    if (node.kind == Kind::Logic) return apply(node, [&](Index source) { return mask(source); });
    Ir bits = b_.word(0);
    for (unsigned i = 0; i < kOctets; ++i) {
      prepareMask(index, i);
      bits = bits | known_[index].signs[i] << (std::int64_t{i} * kOctet);
    }
    return bits;
  });
}

void Values::prepareMask(Index index, unsigned number) {
  const Node& node = (*this)[index];
  if (node.shape.isRegular()) return;
  once(known_[index].signs[number], [&] {
    if (node.kind == Kind::Meaning) return octet(index, number).signBits();
    for (const Index source : node.operands) prepareMask(source, number);
    return b_.word(0);
  });
}

void Values::computeInLoop(const Schedule& schedule) {
  std::vector<Known> outside = known_;
  const auto placeOf = [&](Index node, Ir octet) {
    Known& known = outside[node];
    const unsigned bits = std::max(widthOf((*this)[node].bits), 32U);
    known.type = b_.integer(bits, kOctet);
    if (!known.room) known.room = b_.variable(LLVMArrayType2(known.type, kOctets));
    return known.room + octet * (kOctet * bits / 8);
  };
  for (const Index input : schedule.inputs) {
    for (unsigned i = 0; i < kOctets; ++i) placeOf(input, b_.word(i)).store(octet(input, i));
  }
  // Two chains of dependent instructions keep the CPU busier than one.
  constexpr unsigned kAtOnce = 2;
  b_.forEachBelow(kOctets / kAtOnce, 1, [&](Ir trip) {
    for (const Index node : schedule.nodes) {
      for (unsigned i = 0; i < kAtOnce; ++i) {
        for (const Index source : (*this)[node].operands) {
          if (std::ranges::binary_search(schedule.inputs, source))
            known_[source].octets[i] =
                placeOf(source, trip * kAtOnce + i).load(outside[source].type);
        }
        octet(node, i);
        if (std::ranges::binary_search(schedule.outputs, node))
          placeOf(node, trip * kAtOnce + i).store(octet(node, i));
      }
    }
  });
  known_ = std::move(outside);
}

void Values::requireLikelyShapes() {
  Ir gaps = b_.word(0);
  for (Index index = 0; index < segment_.nodes.size(); ++index) {
    const Node& node = (*this)[index];
    if (node.kind != Kind::Read || node.shape == node.place.shape) continue;
    Ir own = b_.constant(widthOf(node.bits), 0);
    for (unsigned i = 0; i < kOctets; ++i) {
      const Ir expected = octet(index, i);
      own = own | (cell(node.place, i * kOctet).load(expected.type(), 32) ^ expected);
    }
    gaps = gaps | own.isSet().resized(32, true);
  }
  b_.jumpIf(gaps.splat(kOctet).signBits().isSet(), scope_.fallback);
}

void Values::prepare() {
  for (Index index = 0; index < segment_.nodes.size(); ++index) {
    const Node& node = (*this)[index];
    if (node.kind == Kind::Below) mask(index);
    for (unsigned i = 0; i < kOctets; ++i) {
      if (node.kind == Kind::Permuted) octet(index, i);
      if (node.kind == Kind::Meaning && node.wrap != Node::Wrap::Harmless) base(index, i);
    }
  }
}

}  // namespace ocelot::jit
