// Times API calls and work, and notes what waits for what. It hears nothing from inside a kernel,
// so kernels are compiled as usual.
#include <utility>

#include "ocelot/trace/allocations.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/launch_info.h"
#include "ocelot/trace/work_events.h"
#include "trace/profiler/log.h"
#include "trace/profiler/profiler.h"

namespace ocelot::profiler {
namespace {

constexpr int kNotReady = 600;
constexpr Time kLongestPauseInPolling = 20'000;

// It has no destructor, because programs call CUDA while they exit.
struct ThreadState {
  LogWriter log;
  Call *call = nullptr, *lastCall = nullptr;
  Work *work = nullptr, *lastKernel = nullptr;
  // Of the kernel or the transfer that comes next on this thread.
  Time since = 0;
  std::uint64_t stream = 0;
};
thread_local ThreadState thisThread;

std::uint64_t numberOf(const Party& party) {
  return party.id << 2 | static_cast<unsigned>(party.kind);
}

class Timer final : public Generator {
 public:
  explicit Timer(std::shared_ptr<GeneratorServices> services) : services_(std::move(services)) {}

  Events subscriptions() const override {
    return Events::ApiCalls | Events::Work | Events::Ordering | Events::Launches;
  }
  bool threadSafe() const override { return true; }

  void apiCallBegins(const ApiCallEvent& event) override { beginCall(event, now()); }

  void apiCall(const ApiCallEvent& event) override {
    ThreadState& thread = thisThread;
    // The call that starts CUDA began before there was a generator.
    if (thread.call == nullptr) beginCall(event, origin_);
    Call* const call = thread.lastCall = std::exchange(thread.call, nullptr);
    if (call == nullptr) return;
    call->end = now();
    call->notReady = event.status == kNotReady;
  }

  void lastErrorRead(const ApiCallEvent& event) override {
    if (thisThread.call != nullptr) return;
    apiCallBegins(event);
    apiCall(event);
  }

  void workSubmitted(const WorkEvent& event) override {
    note(Order::Action::Submit, event.party, event.id);
  }

  // What a host thread has waited for is over, and so holds nothing back.
  void ordering(const OrderingEvent& event) override {
    if (event.before.kind == Party::Kind::HostThread) return;
    if (event.after.kind == Party::Kind::HostThread) return waitBegins(event.before);
    note(Order::Action::Follow, event.after, numberOf(event.before));
  }

  void waitBegins(const Party& party) override { note(Order::Action::Await, party, 0); }

  void workBegins(const WorkEvent& event) override {
    using enum Work::Type;
    ThreadState& thread = thisThread;
    thread.stream = event.stream;
    const Box& box = event.destination;
    const auto begin = [&](Work::Type type, std::string_view name, std::uint64_t bytes = 0) {
      thread.since = now();
      thread.work = beginWork(type, name, event.id, event.device, bytes);
    };
    switch (event.kind) {
      case WorkKind::Copy:
        return begin(Copy, nameOfCopy(event), box.width * box.height * box.depth);
      case WorkKind::Fill: return begin(Fill, "[CUDA memset]", box.width * box.height * box.depth);
      case WorkKind::Library: return begin(Library, event.call);
      case WorkKind::HostFunction: return begin(Callback, "[host function in a stream]");
      case WorkKind::Words: return begin(Words, "[stream waits for or writes a value]");
      default: thread.since = now();
    }
  }

  void workEnds(const WorkEvent& event) override {
    if (thisThread.work != nullptr) endWork();
    if (event.gpuNanoseconds != 0 && thisThread.lastKernel != nullptr) takeTimeOfGpu(event);
  }

  void launchBegins(const LaunchInfo& launch) override {
    Work* const work = thisThread.lastKernel = thisThread.work =
        beginWork(Work::Type::Kernel, launch.kernel, launch.work, launch.device,
                  launch.staticSharedBytes + launch.dynamicSharedBytes);
    if (work == nullptr) return;
    work->grid = {launch.grid.x, launch.grid.y, launch.grid.z};
    work->block = {launch.block.x, launch.block.y, launch.block.z};
  }

  void launchEnds(const LaunchInfo&) override {
    if (thisThread.work != nullptr) endWork();
  }

 private:
  static void beginCall(const ApiCallEvent& event, Time time) {
    ThreadState& thread = thisThread;
    const TextId name = thread.log.text(event.call);
    if (Call* const poll = thread.lastCall; poll != nullptr && poll->notReady &&
                                            poll->name == name &&
                                            time - poll->end < kLongestPauseInPolling) {
      ++poll->count;
      thread.call = poll;
    } else {
      thread.call = thread.log.add(Call{.begin = time, .name = name, .count = 1});
    }
  }

  static void note(Order::Action action, const Party& party, std::uint64_t other) {
    ThreadState& thread = thisThread;
    if (thread.call == nullptr) return;
    thread.log.add(Order{.action = action, .party = numberOf(party), .other = other});
  }

  static Work* beginWork(Work::Type type, std::string_view name, std::uint64_t id, unsigned device,
                         std::uint64_t bytes) {
    ThreadState& thread = thisThread;
    return thread.log.add(Work{.type = type,
                               .device = static_cast<std::uint16_t>(device),
                               .name = thread.log.text(name),
                               .begin = thread.since,
                               .id = id,
                               .stream = thread.stream,
                               .bytes = bytes});
  }

  static void endWork() {
    ThreadState& thread = thisThread;
    thread.since = std::exchange(thread.work, nullptr)->end = now();
  }

  // The rest of the launch went into mirroring memory, before the kernel and after it.
  static void takeTimeOfGpu(const WorkEvent& event) {
    Work& kernel = *thisThread.lastKernel;
    const Time begin = std::exchange(kernel.begin, kernel.end - event.gpuNanoseconds);
    kernel.onGpu = true;
    for (const auto& [from, to] : {std::pair(begin, kernel.begin), std::pair(kernel.end, now())}) {
      thisThread.since = from;
      if (Work* const staging = beginWork(Work::Type::Staging, "[Ocelot mirrors memory on the GPU]",
                                          event.id, event.device, 0)) {
        staging->end = to;
      }
    }
  }

  // Nothing for the host's memory.
  std::optional<unsigned> deviceAt(Address address) const {
    const std::optional<Allocation> found = services_->memory().atOrBefore(address);
    if (!found || found->freed || address - found->address >= found->size ||
        found->kind == AllocationKind::Pinned || found->kind == AllocationKind::Registered) {
      return std::nullopt;
    }
    return found->device;
  }

  std::string_view nameOfCopy(const WorkEvent& event) const {
    const auto from = deviceAt(event.source.address), to = deviceAt(event.destination.address);
    if (!from) return to ? "[CUDA memcpy HtoD]" : "[CUDA memcpy HtoH]";
    if (!to) return "[CUDA memcpy DtoH]";
    return from == to ? "[CUDA memcpy DtoD]" : "[CUDA memcpy PtoP]";
  }

  const std::shared_ptr<GeneratorServices> services_;
  const Time origin_ = now();
};

}  // namespace

std::vector<std::shared_ptr<Generator>> makeGenerators(
    const std::shared_ptr<GeneratorServices>& services) {
  const LogHeader* const log = processLog();
  if (log == nullptr) return {};
  std::vector<std::shared_ptr<Generator>> generators;
  if (log->countsLines) generators.push_back(makeLineCounter(services));
  generators.push_back(std::make_shared<Timer>(services));
  return generators;
}

}  // namespace ocelot::profiler
