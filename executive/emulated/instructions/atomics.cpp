// atom, red and multimem.
#include <atomic>

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/emulated/instructions/reductions.h"
#include "executive/emulated/lowering/registry.h"

namespace ocelot::emulated {
namespace {

__extension__ using Wide = unsigned __int128;

template <class T>
void compareAndSwap(const Located& located, std::byte* registers, const Slot* slots) {
  for (const unsigned lane : EachLane{located.lanes}) {
    T& cell = *reinterpret_cast<T*>(located.pointers[lane]);
    T seen = static_cast<T>(at<Cell<T>>(registers, slots[1])[lane]);
    const T value = static_cast<T>(at<Cell<T>>(registers, slots[2])[lane]);
    if (hasLane(located.shared, lane)) {
      seen = std::exchange(cell, cell == seen ? value : cell);
    } else {
      std::atomic_ref(cell).compare_exchange_strong(seen, value);
    }
    at<Cell<T>>(registers, slots[0])[lane] = seen;
  }
}

// A .b128 operand of a transfer: two rows, the low half first.
class WideRows {
 public:
  WideRows(std::byte* registers, const Slot* slots)
      : low_(at<std::uint64_t>(registers, slots[0])),
        high_(at<std::uint64_t>(registers, slots[1])) {}

  Wide get(unsigned lane) const { return Wide{high_[lane]} << 64 | low_[lane]; }
  void set(unsigned lane, Wide value) const {
    low_[lane] = static_cast<std::uint64_t>(value);
    high_[lane] = static_cast<std::uint64_t>(value >> 64);
  }

 private:
  std::uint64_t *low_, *high_;
};

[[gnu::target("cx16")]] Wide swapWideIfEqual(std::byte* place, Wide expected, Wide value) {
  return __sync_val_compare_and_swap(reinterpret_cast<Wide*>(place), expected, value);
}

void compareAndSwapWide(const Located& located, std::byte* registers, const Slot* slots) {
  const WideRows result(registers, slots), expected(registers, slots + 2),
      value(registers, slots + 4);
  for (const unsigned lane : EachLane{located.lanes}) {
    result.set(lane, swapWideIfEqual(located.pointers[lane], expected.get(lane), value.get(lane)));
  }
}

void exchangeWide(const Located& located, std::byte* registers, const Slot* slots) {
  const WideRows result(registers, slots), value(registers, slots + 2);
  for (const unsigned lane : EachLane{located.lanes}) {
    Wide expected, seen = 0;
    do {
      expected = seen;
      seen = swapWideIfEqual(located.pointers[lane], expected, value.get(lane));
    } while (seen != expected);
    result.set(lane, seen);
  }
}

// What atom and red have in common, once their modifiers are taken.
class AtomicForm {
 public:
  explicit AtomicForm(Lowerer& in) : in_(in), returns_(in.opcode() == Opcode::Atom) {
    in.takeMemoryOrder();
    in.takeCacheHints();
    space_ = in.takeSpace();
    length_ = in.takeVectorLength();
    type_ = in.takeType();
    const bool isGlobal = space_ == AddressSpace::Generic || space_ == AddressSpace::Global;
    if (!isGlobal && (space_ != AddressSpace::Shared || length_ > 1)) {
      in.refuse("the operation does not apply to this state space");
    }
  }

  void lower() {
    if (returns_ && in_.take("cas")) return emit(compareAndSwapTransfer(), 2);
    const Combiner combiner = takeCombiner(in_);
    if (combiner == Combiner::Exch && !returns_) in_.refuse("only atom can exchange");
    if (combiner == Combiner::Exch && type_ == Type::B128) return emit(exchangeWide, 1);
    const Reduction& reduction = requireReduction(in_, combiner, type_);
    if (isHalf(type_) && combiner != Combiner::Add) {
      if (length_ == 1) in_.refuse("the operation applies to half types only in vectors");
      in_.require("noftz");
    }
    if (length_ > 1) return emitVector(reduction);
    const bool addsIntegers = combiner == Combiner::Add && !ptx::isFloat(type_);
    emit(returns_ ? reduction.atom : reduction.red, 1,
         addsIntegers ? Meaning::AtomicAdd : Meaning::Opaque);
  }

 private:
  Transfer compareAndSwapTransfer() const {
    switch (type_) {
      case Type::B16: return compareAndSwap<std::uint16_t>;
      case Type::B32: return compareAndSwap<std::uint32_t>;
      case Type::B64: return compareAndSwap<std::uint64_t>;
      case Type::B128: return compareAndSwapWide;
      default: in_.refuse("the operation does not apply to this type");
    }
  }

  std::size_t addressIndex() const { return returns_ ? 1 : 0; }
  AddressOperand address() { return in_.address(in_.operand(addressIndex()), space_); }
  Values results() { return returns_ ? in_.results(in_.operand(0), type_, length_) : Values{}; }
  Values operands(unsigned count) {
    Values values;
    for (unsigned i = 1; i <= count; ++i) {
      const Values more = in_.sources(in_.operand(addressIndex() + i), type_, length_);
      values.insert(values.end(), more.begin(), more.end());
    }
    return values;
  }

  void describe(Step& step) const {
    step.polls = returns_;
    if (ptx::isFloat(type_)) step.floatMode = FloatMode{};
  }

  void emit(Transfer transfer, unsigned operandCount, Meaning meaning = Meaning::Opaque) {
    if (length_ > 1) in_.refuse("the operation does not apply to vectors");
    const AddressOperand place = address();
    const Values values = operands(operandCount);
    Step& step =
        in_.access(place, AccessKind::Atomic, ptx::bytesOf(type_), results(), values, transfer);
    step.meaning = meaning;
    describe(step);
  }

  // Each element is atomic by itself.
  void emitVector(const Reduction& reduction) {
    const AccessShape shape{space_, AccessKind::Atomic, reduction.bytes * length_};
    if (!(type_ == Type::F32 || isHalf(type_)) || shape.bytes > 16) {
      in_.refuse("the operation does not apply to this vector type");
    }
    Values sources = operands(1);
    sources.push_back(in_.effectiveAddress(address()));
    const bool returns = returns_ && in_.operand(0).kind != Operand::Kind::Sink;
    const auto effect = [&reduction, shape, length = length_, returns](Lanes& lanes) {
      const Located located = lanes.locate(shape, lanes.source<std::uint64_t>(length));
      for (const unsigned lane : lanes.each()) {
        std::byte* const place = located.pointers[lane];
        std::array<std::uint64_t, 8> old{};
        for (std::size_t i = 0; place != nullptr && i < length; ++i) {
          old[i] =
              reduction.update(place + i * reduction.bytes, lanes.source<std::uint32_t>(i)[lane],
                               hasLane(located.shared, lane));
        }
        for (unsigned i = 0; returns && i < length; ++i) {
          lanes.result<std::uint32_t>(i)[lane] = static_cast<std::uint32_t>(old[i]);
        }
      }
    };
    describe(in_.effect(returns ? results() : Values{}, sources, effect));
  }

  Lowerer& in_;
  bool returns_;
  AddressSpace space_;
  unsigned length_;
  Type type_;
};

// Like an H100 without an NVSwitch, the device has no multicast objects, so no address is valid
// here. A kernel that only contains the instruction still runs.
void lowerMultimem(Lowerer& in) {
  const unsigned operation = in.requireOneOf({"ld_reduce", "red", "st"});
  const bool loads = operation == 0, stores = operation == 2;
  in.takeMemoryOrder();
  const AddressSpace space = in.take("global") ? AddressSpace::Global : AddressSpace::Generic;
  if (!stores) takeCombiner(in);
  if (loads) in.take("acc::f32");
  const unsigned length = in.takeVectorLength();
  const Type type =
      in.takeType({Type::B32, Type::B64, Type::U32, Type::U64, Type::S32, Type::S64, Type::F16,
                   Type::F16x2, Type::BF16, Type::BF16x2, Type::F32, Type::F64});
  in.address(in.operand(loads ? 1 : 0), space);
  if (!loads) in.sources(in.operand(1), type, length);
  in.effect(loads ? in.results(in.operand(0), type, length) : Values{}, {}, [](Lanes& lanes) {
    lanes.fail(executive::LaunchStatus::IllegalAddress,
               "multimem needs a multicast address, and this device has none");
  });
}

}  // namespace

void registerAtomics(Registry& registry) {
  registry.add(Opcode::Multimem, lowerMultimem);
  registry.add({Opcode::Atom, Opcode::Red}, [](Lowerer& in) { AtomicForm(in).lower(); });
}

}  // namespace ocelot::emulated
