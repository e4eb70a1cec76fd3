#include "executive/emulated/lowering/step.h"

#include "executive/semantics/integer.h"

namespace ocelot::emulated {
namespace {

template <class T>
T same(T value) {
  return value;
}

template <class T>
Handler selectMove(unsigned scalarSources, bool scalarResult) {
  if (!scalarResult && scalarSources != 0) return Lanewise<same<T>>::template vectorHandler<1>();
  return Lanewise<same<T>>::selectPlain(scalarSources, scalarResult);
}

// The common functions of predicates have handlers of their own. The others use the op's immediate.
constexpr int kAnyTable = -1;

template <int Table>
LaneMask lookUp(const Op* op, std::byte* registers) {
  const int table = Table == kAnyTable ? op->immediate : Table;
  const auto source = [&](unsigned index) { return *at<LaneMask>(registers, op->slots[index]); };
  const auto entry = [&](unsigned index) { return -static_cast<LaneMask>(table >> index & 1); };
  const auto choose = [](LaneMask by, LaneMask clear, LaneMask set) {
    return (clear & ~by) | (set & by);
  };
  const auto half = [&](unsigned first) {
    return choose(source(2), choose(source(3), entry(first), entry(first + 1)),
                  choose(source(3), entry(first + 2), entry(first + 3)));
  };
  return choose(source(1), half(0), half(4));
}

template <int Table, bool Scalar>
[[gnu::flatten]] const Op* combinePredicates(const Op* op, Warp& warp, std::byte* registers) {
  const LaneMask value = lookUp<Table>(op, registers);
  if constexpr (Scalar) {
    writeScalar(registers + op->slots[0], value);
  } else {
    LaneMask& mask = *at<LaneMask>(registers, op->slots[0]);
    mask = (mask & warp.idle) | (value & ~warp.idle);
  }
  return runNext(op, warp, registers);
}

template <int Table>
Handler selectCombination(unsigned, bool scalarResult) {
  return scalarResult ? combinePredicates<Table, true> : combinePredicates<Table, false>;
}

template <int... Tables>
Selector selectorForTable(int table) {
  Selector selector = selectCombination<kAnyTable>;
  ((selector = table == Tables ? selectCombination<Tables> : selector), ...);
  return selector;
}

template <class T>
Step sumStep(Value result, Value a, Value b) {
  Step step = pureStep(Lanewise<semantics::add<T>>::template selectMixed<>, result, {a, b});
  step.function = laneFunctionOf<semantics::add<T>>();
  return step;
}

const Op* readFrameBase(const Op* op, Warp& warp, std::byte* registers) {
  writeScalar(registers + op->slots[0], warp.frame->localBase);
  return runNext(op, warp, registers);
}

}  // namespace

Step pureStep(Selector select, Value result, Values sources) {
  return {.kind = Step::Kind::Compute,
          .dependence = Dependence::Launch,
          .perThread = false,
          .results = {result},
          .sources = std::move(sources),
          .select = select};
}

Step predicateStep(unsigned truthTable, Value result, Values sources) {
  constexpr int kA = 0xf0, kB = 0xcc;
  constexpr int kNot = kA ^ 0xff, kAnd = kA & kB, kOr = kA | kB, kXor = kA ^ kB;
  const Selector select = selectorForTable<kA, kNot, kAnd, kOr, kXor>(static_cast<int>(truthTable));
  Step step = pureStep(select, result, std::move(sources));
  step.meaning = Meaning::PredicateLogic;
  step.immediate = static_cast<std::int32_t>(truthTable);
  return step;
}

Step moveStep(Width width, Value result, Value source) {
  Step step = width == Width::Predicate ? predicateStep(0xf0, result, {source, source, source})
              : width == Width::Word    ? pureStep(selectMove<std::uint32_t>, result, {source})
                                        : pureStep(selectMove<std::uint64_t>, result, {source});
  step.meaning = Meaning::Move;
  return step;
}

Step addStep(Width width, Value result, Value a, Value b) {
  if (width == Width::Word) return sumStep<std::uint32_t>(result, a, b);
  Step step = sumStep<std::uint64_t>(result, a, b);
  step.meaning = Meaning::Add64;
  return step;
}

Step frameBaseStep(Value result) {
  Step step = pureStep([](unsigned, bool) -> Handler { return readFrameBase; }, result, {});
  step.dependence = Dependence::Position;
  return step;
}

}  // namespace ocelot::emulated
