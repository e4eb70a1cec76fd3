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
  if (!scalarResult && scalarSources != 0)
    return forThisCpu<Lanewise<same<T>>::template vector<1>>();
  return Lanewise<same<T>>::selectPlain(scalarSources, scalarResult);
}

// The op's immediate is a truth table, as in `lop3`.
LaneMask lookUp(const Op* op, std::byte* registers) {
  const auto source = [&](unsigned index) { return *at<LaneMask>(registers, op->slots[index]); };
  const auto entry = [&](unsigned index) {
    return -static_cast<LaneMask>(op->immediate >> index & 1);
  };
  const auto choose = [](LaneMask by, LaneMask clear, LaneMask set) {
    return clear ^ ((clear ^ set) & by);
  };
  const auto half = [&](unsigned first) {
    return choose(source(2), choose(source(3), entry(first), entry(first + 1)),
                  choose(source(3), entry(first + 2), entry(first + 3)));
  };
  return choose(source(1), half(0), half(4));
}

const Op* predicateMask(const Op* op, Warp& warp, std::byte* registers) {
  const LaneMask value = lookUp(op, registers);
  LaneMask& mask = *at<LaneMask>(registers, op->slots[0]);
  mask = (mask & warp.idle) | (value & ~warp.idle);
  return runNext(op, warp, registers);
}

const Op* predicateScalar(const Op* op, Warp& warp, std::byte* registers) {
  writeScalar(registers + op->slots[0], lookUp(op, registers));
  return runNext(op, warp, registers);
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
  Step step =
      pureStep([](unsigned, bool scalar) { return scalar ? predicateScalar : predicateMask; },
               result, std::move(sources));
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
  if (width == Width::Word) {
    return pureStep(Lanewise<semantics::add<std::uint32_t>>::selectMixed<>, result, {a, b});
  }
  Step step = pureStep(Lanewise<semantics::add<std::uint64_t>>::selectMixed<>, result, {a, b});
  step.meaning = Meaning::Add64;
  return step;
}

Step frameBaseStep(Value result) {
  Step step = pureStep([](unsigned, bool) -> Handler { return readFrameBase; }, result, {});
  step.dependence = Dependence::Position;
  return step;
}

}  // namespace ocelot::emulated
