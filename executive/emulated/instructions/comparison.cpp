// setp, set, selp and slct.
#include "executive/semantics/comparison.h"

#include <array>

#include "executive/emulated/instructions/arithmetic.h"
#include "executive/semantics/convert.h"

namespace ocelot::emulated {
namespace {

using enum Type;

enum class Relation : std::uint8_t { Equal, Less, LessOrEqual, LessOrGreater, Ordered };

struct Operator {
  std::string_view name;
  Relation relation;
  bool swapped = false;
  bool opposite = false;
};

// The operators of bits come first, then those that signed and unsigned integers add.
constexpr auto kIntegerOperators = std::to_array<Operator>({
    {"eq", Relation::Equal},
    {"ne", Relation::Equal, false, true},
    {"lt", Relation::Less},
    {"le", Relation::LessOrEqual},
    {"gt", Relation::Less, true},
    {"ge", Relation::LessOrEqual, true},
    {"lo", Relation::Less},
    {"ls", Relation::LessOrEqual},
    {"hi", Relation::Less, true},
    {"hs", Relation::LessOrEqual, true},
});

constexpr auto kFloatOperators = std::to_array<Operator>({
    {"eq", Relation::Equal},
    {"ne", Relation::LessOrGreater},
    {"lt", Relation::Less},
    {"le", Relation::LessOrEqual},
    {"gt", Relation::Less, true},
    {"ge", Relation::LessOrEqual, true},
    {"num", Relation::Ordered},
    {"neu", Relation::Equal, false, true},
    {"equ", Relation::LessOrGreater, false, true},
    {"geu", Relation::Less, false, true},
    {"gtu", Relation::LessOrEqual, false, true},
    {"leu", Relation::Less, true, true},
    {"ltu", Relation::LessOrEqual, true, true},
    {"nan", Relation::Ordered, false, true},
});

std::span<const Operator> operatorsOf(Type type) {
  switch (ptx::traitsOf(type).kind) {
    case ptx::TypeTraits::Class::Float: return kFloatOperators;
    case ptx::TypeTraits::Class::Bits: return std::span(kIntegerOperators).first(2);
    case ptx::TypeTraits::Class::Signed: return std::span(kIntegerOperators).first(6);
    default: return kIntegerOperators;
  }
}

const Operator& takeOperator(Lowerer& in, Type type) {
  for (const Operator& candidate : operatorsOf(type)) {
    if (in.take(candidate.name)) return candidate;
  }
  in.refuse("it names no comparison that its type has");
}

Value compareIntegers(Lowerer& in, const Operator& how, Type type, Value a, Value b) {
  using namespace semantics;
  if (how.relation == Relation::Equal) {
    return withBits(type, [&]<class T>(T) {
      return how.opposite ? computedHot<opposite<equal<T>, T>>(in, a, b)
                          : computedHot<equal<T>>(in, a, b);
    });
  }
  return withInteger(type, [&]<class T>(T) {
    return how.relation == Relation::Less ? computedHot<less<T>>(in, a, b)
                                          : computedHot<lessOrEqual<T>>(in, a, b);
  });
}

// The commonest comparisons have hot handlers for their opposites too; the rest take another step.
template <auto Comparison, class T, bool IsHot = std::is_same_v<T, float>>
Value compareFloatsBy(Lowerer& in, bool opposite, Value a, Value b) {
  if constexpr (IsHot) {
    return opposite ? computedHot<semantics::opposite<Comparison, T>>(in, a, b)
                    : computedHot<Comparison>(in, a, b);
  } else {
    const Value truth = computed<Comparison>(in, a, b);
    return opposite ? inverted(in, Pred, truth) : truth;
  }
}

template <class T>
Value compareFloats(Lowerer& in, const Operator& how, Value a, Value b) {
  using namespace semantics;
  switch (how.relation) {
    case Relation::Equal: return compareFloatsBy<equal<T>, T>(in, how.opposite, a, b);
    case Relation::Less: return compareFloatsBy<less<T>, T>(in, how.opposite, a, b);
    case Relation::LessOrEqual: return compareFloatsBy<lessOrEqual<T>, T>(in, how.opposite, a, b);
    case Relation::Ordered: return compareFloatsBy<ordered<T>, T, false>(in, how.opposite, a, b);
    default: return compareFloatsBy<lessOrGreater<T>, T, false>(in, how.opposite, a, b);
  }
}

// Compares the lowest elements of a and b.
Value compare(Lowerer& in, const Operator& how, Type type, Value a, Value b) {
  if (how.swapped) std::swap(a, b);
  if (isHalf(type)) {
    return compareFloats<float>(in, how, widenedHalf(in, type, a), widenedHalf(in, type, b));
  }
  if (ptx::isFloat(type)) {
    return withFloat(type, [&]<class T>(T) { return compareFloats<T>(in, how, a, b); });
  }
  return compareIntegers(in, how, type, extended(in, type, a), extended(in, type, b));
}

// What setp and set have in common: the truth for each element of the sources.
class Test {
 public:
  explicit Test(Lowerer& in) : in_(in) {
    const Type type = in.takeType(
        {B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64, F16, F16x2, BF16, BF16x2});
    const Operator& how = takeOperator(in, type);
    Value a = in.source(1, type), b = in.source(2, type);
    if (takeFlush(in, type)) {
      if (type == F32) {
        in.setFloatMode({.flushSubnormals = true});
      } else {
        a = flushed(in, type, a);
        b = flushed(in, type, b);
      }
    }
    low_ = compare(in, how, type, a, b);
    if (isPacked(type)) high_ = compare(in, how, type, upperHalf(in, a), upperHalf(in, b));
    combiner_ = in.takeOneOf({"and", "or", "xor"});
  }

  bool isOfPairs() const { return high_.has_value(); }
  Value first() const { return combined(low_); }
  // The truth for the upper elements, or if there are none, the opposite of the first.
  Value second() const { return combined(high_ ? *high_ : inverted(in_, Pred, low_)); }

 private:
  Value combined(Value truth) const {
    constexpr std::array kCombiners{bitwiseAnd, bitwiseOr, bitwiseXor};
    return combiner_ ? kCombiners[*combiner_](in_, Pred, truth, in_.source(3, Pred)) : truth;
  }

  Lowerer& in_;
  Value low_{};
  std::optional<Value> high_;
  std::optional<unsigned> combiner_;
};

void lowerSetp(Lowerer& in) {
  const Test test(in);
  if (in.operand(0).kind != Operand::Kind::Pair) return setResult(in, Pred, test.first());
  const auto [first, second] = in.resultPair(0, Pred, Pred);
  in.move(first, test.first());
  in.move(second, test.second());
}

void lowerSet(Lowerer& in) {
  const Type type = in.takeType({U16, U32, S16, S32, F32, F16, F16x2, BF16, BF16x2});
  const Test test(in);
  if (test.isOfPairs() ? type == F32 || ptx::bitsOf(type) != 32 : isPacked(type)) {
    in.refuse("its result and its sources have different numbers of elements");
  }
  const std::uint32_t ones = test.isOfPairs() ? 0xffff : ~0U;
  const Value truth =
      constantIn(in, type, ptx::isFloat(type) ? semantics::formatOf(type).one() : ones);
  const auto encoded = [&](Value holds) { return selected(in, type, truth, wordOf(in, 0), holds); };
  const Value low = encoded(test.first());
  setResult(in, type, test.isOfPairs() ? joinedHalves(in, encoded(test.second()), low) : low);
}

Type takeSelectable(Lowerer& in) {
  return in.takeType({B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64});
}

void lowerSelp(Lowerer& in) {
  const Type type = takeSelectable(in);
  setResult(in, type,
            selected(in, type, in.source(1, type), in.source(2, type), in.source(3, Pred)));
}

void lowerSlct(Lowerer& in) {
  const Type type = takeSelectable(in);
  const Type tested = in.takeType({S32, F32});
  in.setFloatMode({.flushSubnormals = takeFlush(in, tested)});
  const Value isNotNegative =
      compare(in, {"le", Relation::LessOrEqual}, tested, wordOf(in, 0), in.source(3, tested));
  setResult(in, type, selected(in, type, in.source(1, type), in.source(2, type), isNotNegative));
}

}  // namespace

Value isNonZero(Lowerer& in, Type type, Value a) {
  return compare(in, {"ne", Relation::Equal, false, true}, type, a, constantIn(in, type, 0));
}

Value selected(Lowerer& in, Type type, Value ifTrue, Value ifFalse, Value condition) {
  return withBits(type, [&]<class T>(T) {
    return computedHot<semantics::select<T>>(in, ifTrue, ifFalse, condition);
  });
}

void registerComparison(Registry& registry) {
  registry.add(Opcode::Setp, lowerSetp);
  registry.add(Opcode::Set, lowerSet);
  registry.add(Opcode::Selp, lowerSelp);
  registry.add(Opcode::Slct, lowerSlct);
}

}  // namespace ocelot::emulated
