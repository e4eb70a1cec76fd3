#include "executive/emulated/instructions/reductions.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/bits.h"
#include "executive/semantics/half.h"
#include "executive/semantics/integer.h"

namespace ocelot::emulated {
namespace {

using namespace semantics;
using std::int32_t;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

// Each gives the new bits of a cell from its old ones and the operand.

template <class T>
T exchange(T, T operand) {
  return operand;
}
template <class Number, class T = std::make_unsigned_t<Number>>
T minimum(T stored, T operand) {
  return std::min<Number>(stored, operand);
}
template <class Number, class T = std::make_unsigned_t<Number>>
T maximum(T stored, T operand) {
  return std::max<Number>(stored, operand);
}
uint32_t increment(uint32_t stored, uint32_t limit) { return stored >= limit ? 0 : stored + 1; }
uint32_t decrement(uint32_t stored, uint32_t limit) {
  return stored == 0 || stored > limit ? limit : stored - 1;
}

uint32_t addSingle(uint32_t stored, uint32_t operand) {
  const float sum = std::bit_cast<float>(stored) + std::bit_cast<float>(operand);
  return std::isnan(sum) ? kF32.nan() : std::bit_cast<uint32_t>(sum);
}

uint32_t addSingleFlushing(uint32_t stored, uint32_t operand) {
  return kF32.flushed(addSingle(kF32.flushed(stored), kF32.flushed(operand)));
}

// Prefers the operand's NaN, and leaves it signalling.
uint64_t addDoubleInGlobal(uint64_t stored, uint64_t operand) {
  if (kF64.isNan(operand)) return operand;
  if (kF64.isNan(stored)) return stored;
  const double sum = std::bit_cast<double>(stored) + std::bit_cast<double>(operand);
  return std::isnan(sum) ? 0xfff8000000000000 : std::bit_cast<uint64_t>(sum);
}

// Prefers the stored NaN, and quiets it.
uint64_t addDoubleInShared(uint64_t stored, uint64_t operand) {
  const uint64_t sum = addDoubleInGlobal(/*stored=*/operand, /*operand=*/stored);
  return kF64.isNan(sum) ? sum | kF64.quietBit() : sum;
}

template <auto Function>
uint16_t single(uint16_t stored, uint16_t operand) {
  return Function(stored, operand);
}
template <auto Function>
uint32_t pair(uint32_t stored, uint32_t operand) {
  return packed<Function>(stored, operand);
}

template <class T>
T& cellAt(std::byte* place) {
  return *reinterpret_cast<T*>(place);
}

// Where all of the lanes point, or null if they differ.
std::byte* commonPlace(const Located& located, LaneMask lanes) {
  std::byte* const place = located.pointers[firstLane(lanes)];
  for (const unsigned lane : EachLane{lanes}) {
    if (located.pointers[lane] != place) return nullptr;
  }
  return place;
}

template <class T, T (*InGlobal)(T, T), T (*InShared)(T, T) = InGlobal>
struct Operation {
  static T updateShared(std::byte* place, T operand) {
    const T old = cellAt<T>(place);
    cellAt<T>(place) = InShared(old, operand);
    return old;
  }

  static T updateGlobal(std::byte* place, T operand) {
    const std::atomic_ref<T> cell(cellAt<T>(place));
    if constexpr (std::is_same_v<Operation, Operation<T, semantics::add<T>>>)
      return cell.fetch_add(operand);
    T old = cell.load(std::memory_order_relaxed);
    while (!cell.compare_exchange_weak(old, InGlobal(old, operand))) {
    }
    return old;
  }

  static uint64_t update(std::byte* place, uint64_t operand, bool inShared) {
    const T narrow = static_cast<T>(operand);
    return inShared ? updateShared(place, narrow) : updateGlobal(place, narrow);
  }

  // Lanes that all update one cell, as a counter's do, take their turns in a single host atomic.
  static void updateTogether(std::byte* place, LaneMask lanes, const Cell<T>* operands,
                             Cell<T>* results) {
    const std::atomic_ref<T> cell(cellAt<T>(place));
    std::array<T, kWarpSize> seen;
    T old = cell.load(std::memory_order_relaxed);
    T value;
    do {
      value = old;
      for (const unsigned lane : EachLane{lanes}) {
        seen[lane] = value;
        value = InGlobal(value, static_cast<T>(operands[lane]));
      }
    } while (!cell.compare_exchange_weak(old, value));
    if (results == nullptr) return;
    for (const unsigned lane : EachLane{lanes}) results[lane] = seen[lane];
  }

  template <bool Returns>
  static void transfer(const Located& located, std::byte* registers, const Slot* slots) {
    Cell<T>* const results = Returns ? at<Cell<T>>(registers, slots[0]) : nullptr;
    const Cell<T>* const operands = at<Cell<T>>(registers, slots[Returns ? 1 : 0]);
    const LaneMask global = located.lanes & ~located.shared;
    for (const unsigned lane : EachLane{located.lanes & located.shared}) {
      const T old = updateShared(located.pointers[lane], static_cast<T>(operands[lane]));
      if constexpr (Returns) results[lane] = old;
    }
    if (global == 0) return;
    if (std::byte* const place = commonPlace(located, global)) {
      return updateTogether(place, global, operands, results);
    }
    for (const unsigned lane : EachLane{global}) {
      const T old = updateGlobal(located.pointers[lane], static_cast<T>(operands[lane]));
      if constexpr (Returns) results[lane] = old;
    }
  }

  static constexpr Reduction kReduction{sizeof(T), update, transfer<true>, transfer<false>};
};

template <auto InGlobal, auto InShared = InGlobal>
constexpr const Reduction* kReduction =
    &Operation<decltype(InGlobal(0, 0)), InGlobal, InShared>::kReduction;

struct Entry {
  Combiner combiner;
  Type type;
  const Reduction* reduction;
};

constexpr Entry kEntries[] = {
    {Combiner::And, Type::B32, kReduction<semantics::bitwiseAnd<uint32_t>>},
    {Combiner::And, Type::B64, kReduction<semantics::bitwiseAnd<uint64_t>>},
    {Combiner::Or, Type::B32, kReduction<semantics::bitwiseOr<uint32_t>>},
    {Combiner::Or, Type::B64, kReduction<semantics::bitwiseOr<uint64_t>>},
    {Combiner::Xor, Type::B32, kReduction<semantics::bitwiseXor<uint32_t>>},
    {Combiner::Xor, Type::B64, kReduction<semantics::bitwiseXor<uint64_t>>},
    {Combiner::Exch, Type::B32, kReduction<exchange<uint32_t>>},
    {Combiner::Exch, Type::B64, kReduction<exchange<uint64_t>>},
    {Combiner::Inc, Type::U32, kReduction<increment>},
    {Combiner::Dec, Type::U32, kReduction<decrement>},
    {Combiner::Add, Type::U32, kReduction<semantics::add<uint32_t>>},
    {Combiner::Add, Type::S32, kReduction<semantics::add<uint32_t>>},
    {Combiner::Add, Type::U64, kReduction<semantics::add<uint64_t>>},
    {Combiner::Add, Type::F32, kReduction<addSingleFlushing, addSingle>},
    {Combiner::Add, Type::F64, kReduction<addDoubleInGlobal, addDoubleInShared>},
    {Combiner::Min, Type::U32, kReduction<minimum<uint32_t>>},
    {Combiner::Min, Type::S32, kReduction<minimum<int32_t>>},
    {Combiner::Min, Type::U64, kReduction<minimum<uint64_t>>},
    {Combiner::Min, Type::S64, kReduction<minimum<int64_t>>},
    {Combiner::Max, Type::U32, kReduction<maximum<uint32_t>>},
    {Combiner::Max, Type::S32, kReduction<maximum<int32_t>>},
    {Combiner::Max, Type::U64, kReduction<maximum<uint64_t>>},
    {Combiner::Max, Type::S64, kReduction<maximum<int64_t>>},
    {Combiner::Add, Type::F16, kReduction<single<addHalves<kF16>>>},
    {Combiner::Add, Type::F16x2, kReduction<pair<addHalves<kF16>>>},
    {Combiner::Add, Type::BF16, kReduction<single<addHalves<kBF16>>>},
    {Combiner::Add, Type::BF16x2, kReduction<pair<addHalves<kBF16>>>},
    {Combiner::Min, Type::F16, kReduction<single<minimumOfHalves<kF16>>>},
    {Combiner::Min, Type::F16x2, kReduction<pair<minimumOfHalves<kF16>>>},
    {Combiner::Min, Type::BF16, kReduction<single<minimumOfHalves<kBF16>>>},
    {Combiner::Min, Type::BF16x2, kReduction<pair<minimumOfHalves<kBF16>>>},
    {Combiner::Max, Type::F16, kReduction<single<maximumOfHalves<kF16>>>},
    {Combiner::Max, Type::F16x2, kReduction<pair<maximumOfHalves<kF16>>>},
    {Combiner::Max, Type::BF16, kReduction<single<maximumOfHalves<kBF16>>>},
    {Combiner::Max, Type::BF16x2, kReduction<pair<maximumOfHalves<kBF16>>>},
};

}  // namespace

Combiner takeCombiner(Lowerer& in) {
  return static_cast<Combiner>(
      in.requireOneOf({"and", "or", "xor", "add", "inc", "dec", "min", "max", "exch"}));
}

const Reduction* findReduction(Combiner combiner, Type type) {
  for (const Entry& entry : kEntries) {
    if (entry.combiner == combiner && entry.type == type) return entry.reduction;
  }
  return nullptr;
}

const Reduction& requireReduction(Lowerer& in, Combiner combiner, Type type) {
  const Reduction* const reduction = findReduction(combiner, type);
  if (reduction == nullptr) in.refuse("the operation does not apply to this type");
  if (isHalf(type) && combiner == Combiner::Add) in.require("noftz");
  return *reduction;
}

const Reduction& unflushedSingleSum() { return *kReduction<addSingle>; }

}  // namespace ocelot::emulated
