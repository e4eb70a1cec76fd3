#include "trace/init_checker/propagation.h"

#include <algorithm>

namespace ocelot::trace::init {
namespace {

using std::uint64_t;

Taint all(const Operands& in) { return in[0].taint | in[1].taint | in[2].taint | in[3].taint; }
Taint masked(const Taint& taint, uint64_t bits) { return taint.withBits(taint.bits & bits); }
Taint left(const Taint& taint, uint64_t by) {
  return taint.withBits(by < 64 ? taint.bits << by : 0);
}
Taint right(const Taint& taint, uint64_t by) {
  return taint.withBits(by < 64 ? taint.bits >> by : 0);
}
Taint upwards(const Taint& taint) { return taint.withBits(taint.bits | -taint.bits).asResult(); }
// Whole bytes are moved to copy them; other distances belong to arithmetic.
Taint movedBy(const Taint& taint, uint64_t distance) {
  return distance % 8 == 0 ? taint : taint.asResult();
}

Taint halves(const Taint& low, const Taint& high, unsigned bits) {
  return masked(low.smeared(), lowBits(bits)) | left(high.smeared(), bits);
}

Taint product(const Step& step, const Operands& in) {
  const auto isZero = [&](unsigned i) {
    const Source& source = step.sources[i];
    const bool known = source.cell == kNoCell || source.view != Source::kUnseen;
    return known && !in[i].taint && (in[i].value & lowBits(step.bits)) == 0;
  };
  return upwards(isZero(0) || isZero(1) ? in[2].taint : all(in));
}

// The defined bits may be enough to decide it.
Taint compare(const Step& step, const Operands& in) {
  const uint64_t width = lowBits(step.bits), sign = step.isSigned ? width ^ width >> 1 : 0;
  const auto least = [&](const Operand& x) { return (x.value ^ sign) & width & ~x.taint.bits; };
  const auto most = [&](const Operand& x) { return ((x.value ^ sign) | x.taint.bits) & width; };
  const bool swaps = step.modeAs<Comparison>() == Comparison::Greater;
  const Operand &a = in[swaps ? 1 : 0], &b = in[swaps ? 0 : 1];
  const bool decided = step.modeAs<Comparison>() == Comparison::Equality
                           ? ((a.value ^ b.value) & width & ~(a.taint | b.taint).bits) != 0
                           : most(a) < least(b) || least(a) >= most(b);
  return (decided ? in[2].taint : all(in)).smeared();
}

Taint select(const Operands& in) {
  return in[2].taint ? in[2].taint.smeared() : in[(in[2].value & 1) != 0 ? 0 : 1].taint;
}

// Whether an `or` of two registers sets bits of an undefined word, rather than fill a gap in it.
bool accumulates(const Step& step, const Operands& in) {
  if (step.mode != (kFirst | kSecond) || step.probed.size() < 2) return false;
  const auto ones = [&](unsigned i) { return in[i].value & ~in[i].taint.bits; };
  return ((in[0].taint.bits & ones(1)) | (in[1].taint.bits & ones(0))) != 0;
}

// A bit is undefined if the undefined inputs could make it both 0 and 1.
Taint logic(const Step& step, const Operands& in) {
  std::array<uint64_t, 2> canBe{};
  for (unsigned row = 0; row < 8; ++row) {
    uint64_t possible = ~uint64_t{0};
    for (unsigned i = 0; i < 3; ++i)
      possible &= in[i].taint.bits | ((row >> (2 - i) & 1) != 0 ? in[i].value : ~in[i].value);
    canBe[step.mode >> row & 1] |= possible;
  }
  const uint64_t bits = canBe[0] & canBe[1];
  const Taint taint =
      masked(in[0].taint, bits) | masked(in[1].taint, bits) | masked(in[2].taint, bits);
  // The other bytes may be on their way to being filled bit by bit.
  if (accumulates(step, in) && wholeBytes(bits) != 0)
    return masked(taint, wholeBytes(bits)).asResult();
  // `and` and `or` take values apart and put them together.
  const bool copies = (step.mode == (kFirst & kSecond) || step.mode == (kFirst | kSecond)) &&
                      (in[0].taint.bits & in[1].taint.bits) == 0;
  return copies ? taint : taint.asResult();
}

Taint repack(const Step& step, const Operands& in, unsigned result) {
  const std::size_t sources = step.sources.size(), results = step.results.size();
  if (sources == results) return in[std::min(result, 3U)].taint;
  const std::size_t sourceBits = step.bits / sources, resultBits = step.bits / results;
  const std::size_t start = result * resultBits;
  Taint taint;
  for (std::size_t i = 0; i < std::min(sources, in.size()); ++i) {
    const Taint part = masked(in[i].taint, lowBits(sourceBits));
    const std::size_t at = i * sourceBits;
    taint = taint | masked(at >= start ? left(part, at - start) : right(part, start - at),
                           lowBits(resultBits));
  }
  return taint;
}

Taint shift(const Step& step, const Operands& in) {
  if (in[1].taint) return in[1].taint.smeared();
  const uint64_t by = std::min<uint64_t>(in[1].value & lowBits(32), step.resultBits);
  const Taint value = extended(in[0].taint, step.bits, step.isSigned);
  if (step.rule == Rule::ShiftLeft) return movedBy(left(value, by), by);
  const bool fills = step.isSigned && value.bits >> 63 != 0;
  return movedBy(right(value, by) | value.withBits(fills ? ~lowBits(64 - by) : 0), by);
}

Taint funnel(const Step& step, const Operands& in) {
  if (in[2].taint) return in[2].taint.smeared();
  const uint64_t given = in[2].value & lowBits(32);
  const uint64_t by = step.modeAs<Funnel>() == Funnel::Wrap ? given % 32 : std::min(given, 32UL);
  const uint64_t down = step.rule == Rule::FunnelLeft ? 32 - by : by;
  return movedBy(right(in[0].taint, down) | masked(left(in[1].taint, 32 - down), lowBits(32)), by);
}

Taint permute(const Operands& in) {
  if (masked(in[2].taint, 0xffff)) return in[2].taint.smeared();
  Taint taint;
  for (uint64_t i = 0; i < 4; ++i) {
    const uint64_t selector = in[2].value >> 4 * i;
    Taint byte = masked(right(in[selector >> 2 & 1].taint, selector % 4 * 8), 0xff);
    if ((selector & 8) != 0) byte.bits = byte.bits >> 7 != 0 ? 0xff : 0;
    taint = taint | left(byte, 8 * i);
  }
  return taint;
}

Taint extract(const Step& step, const Operands& in) {
  if (const Taint control = masked(in[1].taint | in[2].taint, 0xff)) return control.smeared();
  const uint64_t position = in[1].value & 0xff, length = in[2].value & 0xff;
  const Taint field = right(in[0].taint, position);
  return movedBy(extended(field, std::min(length, 64UL), step.isSigned), position | length);
}

Taint insert(const Operands& in) {
  if (const Taint control = masked(in[2].taint | in[3].taint, 0xff)) return control.smeared();
  const uint64_t position = in[2].value & 0xff, field = lowBits(in[3].value & 0xff);
  return left(masked(in[0].taint, field), position) |
         masked(in[1].taint, position < 64 ? ~(field << position) : ~uint64_t{0});
}

}  // namespace

Taint extended(const Taint& taint, unsigned bits, bool isSigned) {
  const uint64_t low = taint.bits & lowBits(bits);
  const bool fills = isSigned && bits != 0 && (low >> (std::min(bits, 64U) - 1)) != 0;
  return taint.withBits(fills ? low | ~lowBits(bits) : low);
}

Taint propagate(const Step& step, const Operands& in, unsigned result) {
  switch (step.rule) {
    // The one source of a conversion may be in a wider register.
    case Rule::Smear:
      return masked(all(in), lowBits(step.sources.size() == 1 ? step.bits : 64)).smeared();
    case Rule::Halves: return halves(masked(all(in), 0xffff), right(all(in), 16), 16);
    case Rule::Narrow: return halves(in[1].taint, in[0].taint, step.resultBits / 2);
    case Rule::Carry: return upwards(all(in));
    case Rule::Product: return product(step, in);
    case Rule::Compare: return compare(step, in);
    case Rule::Select: return select(in);
    case Rule::Logic: return logic(step, in);
    case Rule::Repack: return repack(step, in, result);
    case Rule::Resize:
      return extended(extended(in[0].taint, step.bits, step.isSigned), step.resultBits,
                      step.resultSigned);
    case Rule::ShiftLeft:
    case Rule::ShiftRight: return shift(step, in);
    case Rule::FunnelLeft:
    case Rule::FunnelRight: return funnel(step, in);
    case Rule::Permute: return permute(in);
    case Rule::Extract: return extract(step, in);
    case Rule::Insert: return insert(in);
    default: return {};
  }
}

}  // namespace ocelot::trace::init
