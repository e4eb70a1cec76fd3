#include "executive/emulated/handlers/probes.h"

#include <algorithm>
#include <utility>

#include "executive/emulated/machine/lanes.h"

namespace ocelot::emulated {
namespace {

static_assert(Probe::kMostRegisters <= std::tuple_size_v<decltype(Op::slots)>);

constexpr RegisterView::Layout layoutOf(Width width) {
  using enum RegisterView::Layout;
  return width == Width::Predicate ? Mask : width == Width::Word ? Words : Doubles;
}

[[gnu::noinline]] const Op* fire(const Op* op, Warp& warp, std::byte* registers,
                                 unsigned scalarSources) {
  const OpExtra& extra = *op->detail->extra;
  std::array<RegisterView, Probe::kMostRegisters> views;
  const std::size_t count = std::min(extra.widths.size(), views.size());
  for (std::size_t i = 0; i < count; ++i)
    views[i] = {registers + op->slots[i], layoutOf(extra.widths[i]), (scalarSources >> i & 1) != 0};
  const Lanes lanes(warp, *op, warp.active);
  const Frame& frame = *warp.frame;
  const LocalLayout& local = frame.function->local;
  const SpaceVariable last = local.variables.empty() ? SpaceVariable{} : local.variables.back();
  const auto lock = lanes.launch().hooks.lockIfSerial();
  extra.probe(ProbeEvent{lanes.event(), std::span(views).first(count), warp.alive, frame.localBase,
                         static_cast<std::uint32_t>(frame.localBase + last.offset + last.size),
                         frame.localEnd});
  return op + 1;
}

template <bool OnlyIfFollowed, unsigned ScalarSources>
const Op* runProbe(const Op* op, Warp& warp, std::byte* registers) {
  if (OnlyIfFollowed && warp.followers == 0) return runNext(op, warp, registers);
  return fire(op, warp, registers, ScalarSources);
}

template <bool OnlyIfFollowed>
Handler selectProbe(unsigned scalarSources, bool) {
  constexpr auto kHandlers = []<unsigned... Bits>(std::integer_sequence<unsigned, Bits...>) {
    return std::array<Handler, sizeof...(Bits)>{runProbe<OnlyIfFollowed, Bits>...};
  }(std::make_integer_sequence<unsigned, 1U << Probe::kMostRegisters>());
  return kHandlers[scalarSources];
}

}  // namespace

void makeProbeStep(Step& step, OpExtra& extra, Probe probe, std::vector<Width> widths) {
  step.kind = Step::Kind::Compute;
  step.select = probe.onlyIfFollowed ? selectProbe<true> : selectProbe<false>;
  step.extra = &extra;
  extra.probe = std::move(probe.callback);
  extra.widths = std::move(widths);
}

}  // namespace ocelot::emulated
