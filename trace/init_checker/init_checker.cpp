#include "trace/init_checker/init_checker.h"

#include <shared_mutex>
#include <unordered_map>
#include <utility>

#include "ocelot/trace/host_events.h"
#include "ocelot/trace/per_block.h"
#include "trace/checks.h"
#include "trace/init_checker/host_work.h"
#include "trace/init_checker/warp_tracker.h"

namespace ocelot::trace::init {
namespace {

constexpr unsigned kMostWarps = 32;

struct BlockState {
  // The warps that have a tracker at work. One that has stopped may linger here.
  std::uint32_t followed = 0;
  ShadowBytes shared;
  std::uint64_t sharedEnd = 0;  // Of the last block; beyond it, all is defined.
  std::array<std::unique_ptr<LocalShadow>, kMostWarps> locals;
  std::array<std::unique_ptr<WarpTracker>, kMostWarps> trackers;

  WarpTracker* following(unsigned warp) const {
    return (followed >> warp & 1) != 0 && trackers[warp]->isFollowing() ? trackers[warp].get()
                                                                        : nullptr;
  }
};

// A function's program lives as long as its probes. Thread-safe.
class Programs {
 public:
  std::shared_ptr<const Program> add(const FunctionListing& listing) {
    auto program = std::make_shared<const Program>(listing);
    const std::unique_lock lock(mutex_);
    if (programs_.size() >= sweepAt_) {
      std::erase_if(programs_, [](const auto& entry) { return entry.second.expired(); });
      sweepAt_ = 2 * programs_.size() + 64;
    }
    programs_[&listing] = program;
    return program;
  }
  const Program* of(const InstructionInfo& instruction) const {
    const std::shared_lock lock(mutex_);
    const auto found = programs_.find(&instruction.listing());
    return found != programs_.end() ? found->second.lock().get() : nullptr;
  }

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<const FunctionListing*, std::weak_ptr<const Program>> programs_;
  std::size_t sweepAt_ = 0;
};

class InitChecker final : public Generator {
 public:
  InitChecker(const std::shared_ptr<GeneratorServices>& services, UndefinedSources sources)
      : services_(*services),
        context_{{}, Origins(services), sources.memory, sources.shuffles},
        host_(context_, *services) {}

  Events subscriptions() const override {
    return Events::Launches | Events::Blocks | Events::Functions | Events::GlobalAccesses |
           Events::SharedAccesses | Events::LocalAccesses | Events::Allocations | Events::Work |
           Events::Contexts;
  }
  // A kernel that is not checked still gives values to memory, so it is watched all the same.
  // Asking lets Ocelot warn of a pattern that selects no kernel.
  Events subscriptionsFor(std::string_view kernel) const override {
    services_.isChecked(kernel);
    return subscriptions();
  }
  bool threadSafe() const override { return true; }

  void allocated(const Allocation& allocation) override { host_.allocated(allocation); }
  void freed(const Allocation& allocation) override { host_.freed(allocation); }
  void workSubmitted(const WorkEvent& work) override { host_.submitted(work); }
  void workBegins(const WorkEvent& work) override { host_.begins(work); }
  void workEnds(const WorkEvent& work) override { host_.ends(work); }
  void contextEnds(const ContextEndEvent& event) override {
    for (const Address address : event.unfreed) {
      if (const auto region = context_.global.share(address)) host_.abandon(*region);
    }
  }
  void launchBegins(const LaunchInfo&) override { context_.global.launchBegins(); }
  void launchEnds(const LaunchInfo&) override { context_.global.launchEnds(); }

  void blockBegins(const BlockEvent& event) override {
    BlockState& block = blocks_[event.slot];
    forEachLane(std::exchange(block.followed, 0),
                [&](unsigned warp) { block.trackers[warp]->reset(); });
    if (!block.shared.isComplete()) block.shared.define(0, block.sharedEnd);
    block.sharedEnd = 0;
    const LaunchInfo& launch = event.launch;
    for (const SpaceVariable& variable : launch.sharedVariables) {
      const bool isDynamic = variable.size == 0;
      const std::uint64_t begin = isDynamic ? launch.dynamicSharedOffset : variable.offset;
      const std::uint64_t end = begin + (isDynamic ? launch.dynamicSharedBytes : variable.size);
      block.shared.grow(end);
      block.sharedEnd = std::max(block.sharedEnd, end);
      if (context_.checksMemory) block.shared.forget(begin, end);
    }
  }

  void blockEnds(const BlockEvent& event) override {
    BlockState& block = blocks_[event.slot];
    forEachLane(std::exchange(block.followed, 0),
                [&](unsigned warp) { block.trackers[warp]->finish(); });
  }

  void function(const FunctionEvent& event) override {
    const std::shared_ptr<const Program> program = programs_.add(event.function);
    event.probes.push_back(
        {.callback = [this, program](const ProbeEvent& at) { enter(at, *program); },
         .onlyIfFollowed = !program->usesFrame});
    // The probe at the entry owns the program.
    const Program* const borrowed = program.get();
    for (std::uint32_t index = 0; index < program->steps.size(); ++index) {
      const Step& step = program->steps[index];
      if (step.rule == Rule::Shuffle) {
        event.probes.push_back(
            {index,
             [this, borrowed, index](const ProbeEvent& at) { shuffle(at, *borrowed, index); },
             step.probed});
      } else if (step.opensRun || step.isEager) {
        event.probes.push_back({index,
                                [this, borrowed, index](const ProbeEvent& at) {
                                  if (WarpTracker* tracker = blocks_[at.slot].following(at.warp))
                                    tracker->reach(at, *borrowed, index);
                                },
                                step.probed, true});
      }
    }
  }

  void access(const AccessEvent& event) override {
    BlockState& block = blocks_[event.slot];
    const Target target = targetOf(event, block);
    if (block.following(event.warp) == nullptr) [[likely]] {
      if (event.kind == AccessKind::Write) return target.define(event);
      if (target.isDefined(event)) return;
    }
    track(event, block, target);
  }

 private:
  Target targetOf(const AccessEvent& event, BlockState& block) {
    if (event.space == MemorySpace::Shared)
      return {&(event.ownerSlot == event.slot ? block : blocks_[event.ownerSlot]).shared};
    if (event.space == MemorySpace::Local) {
      LocalShadow* const local = block.locals[event.warp].get();
      return {.bytes = local != nullptr ? &local->bytes() : nullptr, .local = local};
    }
    Region* const region =
        event.space == MemorySpace::Global ? context_.global.at(event.begin) : nullptr;
    if (region == nullptr) return {};
    if (!region->isHostVisible()) return {&region->bytes, region->address, nullptr, region};
    if (event.kind != AccessKind::Read && !context_.writesToHost) context_.writesToHost = true;
    return {nullptr, region->address, nullptr, region,
            context_.checksMemory ? region->pages->touch(event) : 0};
  }

  WarpTracker& trackerOf(BlockState& block, unsigned warp) {
    if (!block.trackers[warp]) block.trackers[warp] = std::make_unique<WarpTracker>(context_);
    block.followed |= 1U << warp;
    return *block.trackers[warp];
  }

  [[gnu::noinline]] void track(const AccessEvent& event, BlockState& block, const Target& target) {
    WarpTracker& tracker = trackerOf(block, event.warp);
    const Program* program = tracker.programOf(event);
    if (program == nullptr) program = programs_.of(event.instruction);
    if (program != nullptr) tracker.access(event, *program, target);
  }

  void enter(const ProbeEvent& event, const Program& program) {
    BlockState& block = blocks_[event.slot];
    if (WarpTracker* tracker = block.following(event.warp)) tracker->enter(event, program);
    if (!program.usesFrame) return;
    std::unique_ptr<LocalShadow>& local = block.locals[event.warp];
    if (!local) local = std::make_unique<LocalShadow>();
    local->enterFrame(event.lanes, event.frameBegin,
                      context_.checksMemory ? event.variablesEnd : event.frameBegin,
                      event.frameEnd);
  }

  void shuffle(const ProbeEvent& event, const Program& program, std::uint32_t index) {
    trackerOf(blocks_[event.slot], event.warp).shuffle(event, program, index);
  }

  const GeneratorServices& services_;
  Context context_;
  HostWork host_;
  Programs programs_;
  PerBlock<BlockState> blocks_;
};

}  // namespace
}  // namespace ocelot::trace::init

namespace ocelot::trace {

std::shared_ptr<Generator> makeInitChecker(std::shared_ptr<GeneratorServices> services,
                                           UndefinedSources sources) {
  return std::make_shared<init::InitChecker>(services, sources);
}

template <>
Generators generatorsFor<Check::Init>(const CheckSetup& setup) {
  return {makeInitChecker(setup.services, {.memory = true, .shuffles = setup.runs(Check::Sync)})};
}

}  // namespace ocelot::trace
