#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "executive/emulated/lowering/function_lowering.h"
#include "executive/emulated/machine/spin_probe.h"
#include "executive/hardware.h"
#include "executive/launch.h"
#include "executive/recording/launch_watch.h"
#include "ocelot/trace/launch_info.h"

namespace ocelot::emulated {
namespace {

using executive::kMultiprocessors;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kWarpsPerMultiprocessor = executive::kThreadsPerMultiprocessor / kWarpSize;
constexpr double kCyclesPerNanosecond = 1.98;

template <class Read>
struct Named {
  std::string_view name;
  Read read;
};

template <class Table>
auto lookUp(const Table& table, std::string_view name) -> decltype(table[0].read) {
  const auto entry = std::ranges::find(table, name, &Table::value_type::name);
  return entry != table.end() ? entry->read : nullptr;
}

uint32_t along(Dim3 shape, unsigned axis) {
  return std::array{shape.x, shape.y, shape.z, 0U}[axis];
}

Dim3 clusterIndex(Lanes& lanes) { return lanes.block().position() / lanes.launch().clusterShape; }

uint32_t multiprocessor(Lanes& lanes) {
  return lanes.launch().info.grid.indexOf(lanes.block().position()) % kMultiprocessors;
}

uint32_t sharedEnd(Lanes& lanes) {
  return lanes.launch().code.dynamicSharedOffset + lanes.launch().info.dynamicSharedBytes;
}

uint32_t sharedBytes(Lanes& lanes) {
  return executive::alignUp(sharedEnd(lanes) - executive::kReservedSharedBytes,
                            executive::kSharedGranule);
}

uint64_t nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

uint64_t cycles() {
  const std::chrono::nanoseconds uptime = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(static_cast<double>(uptime.count()) * kCyclesPerNanosecond);
}

uint32_t gridId(Lanes& lanes) {
  if (executive::LaunchWatch* const watch = lanes.launch().request.watch) watch->readsGridId();
  return lanes.launch().info.id + 1;
}

using ReadShape = Dim3 (*)(Lanes&);
constexpr auto kLaunchShapes = std::to_array<Named<ReadShape>>({
    {"ntid", [](Lanes& lanes) { return lanes.launch().info.block; }},
    {"nctaid", [](Lanes& lanes) { return lanes.launch().info.grid; }},
    {"nclusterid", [](Lanes& lanes) { return lanes.launch().clusterGrid; }},
    {"cluster_nctaid", [](Lanes& lanes) { return lanes.launch().clusterShape; }},
});
constexpr auto kBlockShapes = std::to_array<Named<ReadShape>>({
    {"clusterid", clusterIndex},
    {"cluster_ctaid",
     [](Lanes& lanes) { return lanes.launch().clusterShape.coordinatesOf(lanes.block().rank); }},
});

using ReadWord = uint32_t (*)(Lanes&);
constexpr auto kLaunchWords = std::to_array<Named<ReadWord>>({
    {"warpid", [](Lanes& lanes) { return lanes.warp().index; }},
    {"nwarpid", [](Lanes&) { return kWarpsPerMultiprocessor; }},
    {"nsmid", [](Lanes&) { return kMultiprocessors; }},
    {"gridid", gridId},
    {"cluster_ctarank", [](Lanes& lanes) { return lanes.block().rank; }},
    {"cluster_nctarank",
     [](Lanes& lanes) -> uint32_t { return lanes.launch().clusterShape.volume(); }},
    {"dynamic_smem_size", [](Lanes& lanes) { return lanes.launch().info.dynamicSharedBytes; }},
    {"total_smem_size", sharedBytes},
    {"aggr_smem_size", [](Lanes& lanes) { return sharedEnd(lanes); }},
    {"envreg1", [](Lanes& lanes) -> uint32_t { return lanes.launch().gridWorkspace >> 32; }},
    {"envreg2", [](Lanes& lanes) -> uint32_t { return lanes.launch().gridWorkspace; }},
});

constexpr auto kReservedShared = std::to_array<Named<ReadWord>>({
    {"reserved_smem_offset_begin", [](Lanes&) { return 0U; }},
    {"reserved_smem_offset_end", [](Lanes&) { return 288U; }},
    {"reserved_smem_offset_cap", [](Lanes&) { return executive::kReservedSharedBytes; }},
    {"reserved_smem_offset_0", [](Lanes&) { return 0U; }},
    {"reserved_smem_offset_1", [](Lanes&) { return 0U; }},
});

using ReadLane = uint32_t (*)(unsigned);
constexpr auto kLaneWords = std::to_array<Named<ReadLane>>({
    {"laneid", [](unsigned lane) { return lane; }},
    {"lanemask_eq", laneBit},
    {"lanemask_lt", [](unsigned lane) { return laneBit(lane) - 1; }},
    {"lanemask_le", [](unsigned lane) { return 2 * laneBit(lane) - 1; }},
    {"lanemask_ge", [](unsigned lane) { return -laneBit(lane); }},
    {"lanemask_gt", [](unsigned lane) { return -(2 * laneBit(lane)); }},
});

using ReadTime = uint64_t (*)();
constexpr auto kTimers = std::to_array<Named<ReadTime>>({
    {"clock", cycles},
    {"clock64", cycles},
    {"clock_hi", [] { return cycles() >> 32; }},
    {"globaltimer", nanoseconds},
    {"globaltimer_lo", nanoseconds},
    {"globaltimer_hi", [] { return nanoseconds() >> 32; }},
});

const Op* readBlockIndex(const Op* op, Warp& warp, std::byte* registers) {
  writeScalar(registers + op->slots[0], warp.block->index[op->immediate]);
  return runNext(op, warp, registers);
}

template <class Read>
Value laneValue(Lowerer& in, Read read) {
  const Value value = in.temporary(Width::Word);
  in.effect({value}, {}, [read](Lanes& lanes) {
      for (const unsigned lane : lanes.each()) lanes.result<uint32_t>(0)[lane] = read(lanes, lane);
    }).dependence = Dependence::Launch;
  return value;
}

std::optional<Value> lowerComponent(Lowerer& in, std::string_view name, unsigned axis) {
  if (axis == 3 && (name == "tid" || name == "ctaid")) return in.constant(0, Width::Word);
  if (name == "tid") {
    return laneValue(
        in, [axis](Lanes& lanes, unsigned lane) { return lanes.warp().threadIndex[axis][lane]; });
  }
  if (name == "ctaid") {
    const Value value = in.temporary(Width::Word);
    Step& step =
        in.append(pureStep([](unsigned, bool) -> Handler { return readBlockIndex; }, value, {}));
    step.meaning = Meaning::BlockIndex;
    step.immediate = static_cast<std::int32_t>(axis);
    step.dependence = Dependence::Position;
    return value;
  }
  const ReadShape fixed = lookUp(kLaunchShapes, name);
  const ReadShape read = fixed != nullptr ? fixed : lookUp(kBlockShapes, name);
  if (read == nullptr) return std::nullopt;
  return launchValue(
      in, [read, axis](Lanes& lanes) { return along(read(lanes), axis); },
      fixed != nullptr ? Dependence::Launch : Dependence::Position);
}

Value lowerTimer(Lowerer& in, ReadTime read) {
  const Value value = in.temporary(Width::Double);
  Step& step = in.effect({value}, {}, [read, &body = in.function().body()](Lanes& lanes) {
    if (executive::LaunchWatch* const watch = lanes.launch().request.watch) watch->readsClock(body);
    SpinProbe::noteOutsideInput(lanes);
    lanes.fill(0, read());
  });
  step.polls = true;
  step.perThread = false;
  return value;
}

}  // namespace

Value launchValue(Lowerer& in, std::function<uint32_t(Lanes&)> read, Dependence dependence) {
  const Value value = in.temporary(Width::Word);
  Step& step = in.effect({value}, {},
                         [read = std::move(read)](Lanes& lanes) { lanes.fill(0, read(lanes)); });
  step.dependence = dependence;
  step.perThread = false;
  return value;
}

Value lowerSpecialRegister(Lowerer& in, std::string_view name) {
  if (const std::size_t dot = name.find('.'); dot != std::string_view::npos) {
    const auto axis = static_cast<unsigned>(std::string_view("xyzw").find(name.back()));
    const auto value = axis < 4 ? lowerComponent(in, name.substr(0, dot), axis) : std::nullopt;
    if (value) return *value;
  }
  if (const ReadLane read = lookUp(kLaneWords, name)) {
    return laneValue(in, [read](Lanes&, unsigned lane) { return read(lane); });
  }
  if (const ReadWord read = lookUp(kLaunchWords, name)) return launchValue(in, read);
  if (const ReadWord read = lookUp(kReservedShared, name)) {
    in.function().linker().useReservedShared();
    return launchValue(in, read);
  }
  if (const ReadTime read = lookUp(kTimers, name)) return lowerTimer(in, read);
  if (name == "smid") return launchValue(in, multiprocessor, Dependence::Position);
  if (name == "is_explicit_cluster") {
    const Value flag =
        launchValue(in, [](Lanes& lanes) { return lanes.launch().request.cluster ? 1U : 0U; });
    const Value value = in.temporary(Width::Predicate);
    in.perLane([](uint32_t word) { return word != 0; }, value, flag);
    return value;
  }
  // The driver's other variables and the performance counters are 0 unless a tool sets them, and
  // no kernel here belongs to a graph that was instantiated for launch from the device.
  if (name.starts_with("envreg") || name.starts_with("pm") || name == "current_graph_exec") {
    return in.constant(0, Width::Word);
  }
  in.refuse(fmt::format("there is no special register %{}", name));
}

}  // namespace ocelot::emulated
