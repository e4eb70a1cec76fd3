// The scalar and SIMD video instructions.
#include "executive/semantics/video.h"

#include "executive/emulated/lowering/registry.h"

namespace ocelot::emulated {
namespace {

using semantics::VideoOperation;
using semantics::VideoPart;

bool takeSignedness(Lowerer& in) { return in.takeType({Type::U32, Type::S32}) == Type::S32; }

VideoOperation takeOperation(Lowerer& in) {
  switch (in.opcode()) {
    using enum Opcode;
      // clang-format off
    case Vadd: case Vadd2: case Vadd4: return VideoOperation::Add;
    case Vsub: case Vsub2: case Vsub4: return VideoOperation::Subtract;
    case Vavrg2: case Vavrg4: return VideoOperation::Average;
    case Vabsdiff: case Vabsdiff2: case Vabsdiff4: return VideoOperation::AbsoluteDifference;
    case Vmin: case Vmin2: case Vmin4: return VideoOperation::Minimum;
    case Vmax: case Vmax2: case Vmax4: return VideoOperation::Maximum;
    // clang-format on
    case Vshl: return VideoOperation::ShiftLeft;
    case Vshr: return VideoOperation::ShiftRight;
    default:
      return static_cast<VideoOperation>(in.requireOneOf({"eq", "ne", "lt", "le", "gt", "ge"}));
  }
}

bool isComparison(VideoOperation operation) { return operation <= VideoOperation::GreaterOrEqual; }

// The digits of an operand's selector, which must name parts of `bits` numbered below `limit`.
std::string_view selectorOf(Lowerer& in, std::size_t index, unsigned bits, unsigned limit) {
  const std::string_view selector = in.operand(index).suffix;
  if (selector.empty()) return {};
  const std::string_view digits = selector.substr(1);
  const auto isPart = [limit](char digit) { return static_cast<unsigned>(digit - '0') < limit; };
  if (selector[0] != (bits == 8 ? 'b' : 'h') || !std::ranges::all_of(digits, isPart)) {
    in.refuse("a selector names a part that it does not have");
  }
  return digits;
}

VideoPart partOf(Lowerer& in, std::size_t index, bool isSigned) {
  const unsigned bits = in.operand(index).suffix.starts_with('b') ? 8 : 16;
  const std::string_view digits = selectorOf(in, index, bits, 32 / bits);
  if (digits.empty()) return {isSigned};
  if (digits.size() > 1) in.refuse("a selector names more than one part");
  return {isSigned, bits, static_cast<unsigned>(digits[0] - '0')};
}

// The word that holds an operand's parts.
Operand withoutSelector(Operand operand) {
  operand.suffix = {};
  return operand;
}

Operand withoutMinus(Operand operand) {
  operand.negated = false;
  return operand;
}

// For the instructions that have selectors on d, a and b.
template <class Video>
void applyToParts(Lowerer& in, const Video& how, Value c) {
  const auto word = [&](std::size_t index) { return withoutSelector(in.operand(index)); };
  in.perLane(how, in.result(word(0), Type::B32), in.source(word(1), Type::B32),
             in.source(word(2), Type::B32), c);
}

void lowerScalar(Lowerer& in) {
  semantics::ScalarVideo how{.operation = takeOperation(in)};
  // vset has no type for its result, and extends c as it does a.
  const bool isSigned = takeSignedness(in);
  how.result = partOf(in, 0, isSigned);
  how.left = partOf(in, 1, isComparison(how.operation) ? isSigned : takeSignedness(in));
  how.right = partOf(in, 2, takeSignedness(in));
  how.saturates = !isComparison(how.operation) && in.take("sat");
  if (in.opcode() == Opcode::Vshl || in.opcode() == Opcode::Vshr) {
    if (how.right.isSigned) in.refuse("the amount of a shift must be .u32");
    how.wraps = in.requireOneOf({"clamp", "wrap"}) == 1;
  }
  const bool merges = how.result.bits < 32;
  const auto secondary = merges ? std::nullopt : in.takeOneOf({"add", "min", "max"});
  if (secondary) {
    using enum VideoOperation;
    how.secondary = std::array{Add, Minimum, Maximum}[*secondary];
  }
  const Value c = merges || secondary ? in.source(3, Type::B32) : in.constant(0, Width::Word);
  applyToParts(in, how, c);
}

void lowerVmad(Lowerer& in) {
  takeSignedness(in);  // That of the result follows from the sources'.
  semantics::VideoMultiplyAdd how;
  how.left = partOf(in, 1, takeSignedness(in));
  how.right = partOf(in, 2, takeSignedness(in));
  how.negatesProduct = in.operand(1).negated != in.operand(2).negated;
  how.negatesAddend = in.operand(3).negated;
  how.addsOne = in.take("po");
  if (how.negatesProduct + how.negatesAddend + how.addsOne > 1) {
    in.refuse("it may have only one of a negated product, a negated addend and .po");
  }
  how.saturates = in.take("sat");
  how.shift = in.take("shr7") ? 7 : in.take("shr15") ? 15 : 0;
  const auto factor = [&](std::size_t index) {
    return in.source(withoutMinus(withoutSelector(in.operand(index))), Type::B32);
  };
  in.perLane(how, in.result(0, Type::B32), factor(1), factor(2),
             in.source(withoutMinus(in.operand(3)), Type::B32));
}

// By default a source gives its own elements in order. A selector lists the highest first.
std::array<VideoPart, 4> partsOf(Lowerer& in, std::size_t index, unsigned count, bool isSigned) {
  const std::string_view digits = selectorOf(in, index, 32 / count, 2 * count);
  if (!digits.empty() && digits.size() != count) in.refuse("a selector must name every element");
  std::array<VideoPart, 4> parts;
  for (unsigned i = 0; i < count; ++i) {
    const unsigned own = index == 1 ? i : count + i;
    parts[i] = {isSigned, 32 / count, digits.empty() ? own : digits[count - 1 - i] - '0'};
  }
  return parts;
}

template <unsigned Count>
void lowerSimd(Lowerer& in) {
  semantics::SimdVideo how{.operation = takeOperation(in), .count = Count};
  how.isSigned = !isComparison(how.operation) && takeSignedness(in);
  how.left = partsOf(in, 1, Count, takeSignedness(in));
  how.right = partsOf(in, 2, Count, takeSignedness(in));
  for (const char digit : selectorOf(in, 0, 32 / Count, Count)) how.written |= 1U << (digit - '0');
  if (how.written == 0) how.written = (1U << Count) - 1;
  how.accumulates = in.take("add");
  how.saturates = !isComparison(how.operation) && !how.accumulates && in.take("sat");
  applyToParts(in, how, in.source(3, Type::B32));
}

}  // namespace

void registerVideo(Registry& registry) {
  using enum Opcode;
  registry.add({Vadd, Vsub, Vabsdiff, Vmin, Vmax, Vshl, Vshr, Vset}, lowerScalar);
  registry.add(Vmad, lowerVmad);
  registry.add({Vadd2, Vsub2, Vavrg2, Vabsdiff2, Vmin2, Vmax2, Vset2}, lowerSimd<2>);
  registry.add({Vadd4, Vsub4, Vavrg4, Vabsdiff4, Vmin4, Vmax4, Vset4}, lowerSimd<4>);
}

}  // namespace ocelot::emulated
