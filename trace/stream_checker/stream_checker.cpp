// Finds kernels, copies and host accesses that conflict and that nothing orders, and stream-ordered
// memory that is used outside its life.
#include <algorithm>
#include <unordered_map>

#include "ocelot/trace/host_events.h"
#include "trace/checks.h"
#include "trace/locations/finding_places.h"
#include "trace/stream_checker/host_watch.h"
#include "trace/stream_checker/order_watcher.h"
#include "trace/stream_checker/recording.h"

namespace ocelot::trace {
namespace {

constexpr std::size_t kMostSpareRecordings = 4;

bool runsKernels(WorkKind kind) {
  return kind == WorkKind::Launch || kind == WorkKind::Conditional;
}

// Whether a reader may learn, by these uses of one byte, how far a writer has come.
bool hears(const Work& reader, Use reading, const Work& writer, Use writing) {
  if (reading == Use::Poll) return writing != Use::Read && writing != Use::Poll;
  if (writing == Use::Signal) return reading == Use::Read || reading == Use::Atomic;
  return reading == Use::Atomic && writing == Use::Atomic && reader.fenced && writer.fenced;
}

// The host's acquires and releases cannot be seen.
bool mayBeOrderedUnseen(const Work& a, const Work& b) {
  return (a.isHostAccess() && b.talksToHost) || (b.isHostAccess() && a.talksToHost);
}

class StreamChecker final : public OrderWatcher {
 public:
  using OrderWatcher::OrderWatcher;

  Events subscriptions() const override {
    return Events::Work | Events::Ordering | Events::Allocations | Events::ApiCalls |
           Events::Contexts | Events::HostProtection | Events::GlobalAccesses |
           Events::Synchronization;
  }
  // A kernel that is not checked may race with one that is, so it is watched all the same.
  // Asking lets Ocelot warn of a pattern that selects no kernel.
  Events subscriptionsFor(std::string_view kernel) const override {
    services_->isChecked(kernel);
    return subscriptions();
  }

  void access(const AccessEvent& event) override {
    if (Recording* const recording = recordingOf(event.launch.work)) recording->add(event);
  }
  void fence(const FenceEvent& event) override {
    if (Recording* const recording = recordingOf(event.launch.work)) recording->add(event);
  }

  void allocated(const Allocation& allocation) override {
    OrderWatcher::allocated(allocation);
    const Turn turn(*this);
    hostMemory_.add(allocation);
    history_.forget(allocation.address, allocation.address + allocation.size);
  }

  void freed(const Allocation& allocation) override {
    OrderWatcher::freed(allocation);
    const Turn turn(*this);
    hostMemory_.remove(allocation);
    history_.forget(allocation.address, allocation.address + allocation.size);
  }

  void workSubmitted(const WorkEvent& event) override {
    HostStack stack = stackOf(event, *services_);
    const Turn turn(*this);
    const std::shared_ptr<Work> work = submit(event, std::move(stack));
    if (runsKernels(event.kind) || event.kind == WorkKind::Library ||
        hostMemory_.isWatchable(event.source.address) ||
        hostMemory_.isWatchable(event.destination.address)) {
      exposed_.add(work->stamp);
    }
  }

  void workBegins(const WorkEvent& event) override {
    if (event.nested) return addNested(event);
    if (event.kind == WorkKind::HostFunction) {
      host_watch::suspend();
      checkHostAccesses();
    }
    const Turn turn(*this);
    const std::shared_ptr<Work> work = order_.find(event.id);
    if (!work) return;
    begin(*work, event);
    if (runsKernels(event.kind)) return startRecording(work);
    if (event.kind == WorkKind::Words && isForHost(event)) order_.tellHost(*work);
    // Before the bytes change, for a kernel may be waiting for them.
    if (matters(*work)) check(work, touchesOf(event));
  }

  void workEnds(const WorkEvent& event) override {
    if (event.nested && event.kind == WorkKind::Library) addNested(event);
    if (event.nested) return;
    const Turn turn(*this);
    const std::shared_ptr<Work> work = order_.find(event.id);
    if (!work) return;
    if (work->hasBegun) finish(work, event);
    end(*work);
  }

  void waitBegins(const Party& party) override {
    const Turn turn(*this);
    order_.hostWaitsFor(party);
    for (const auto& [id, recording] : running_) {
      if (!matters(*recording->work())) recording->giveUp();
    }
  }

  void apiCallBegins(const ApiCallEvent&) override { checkHostAccesses(); }
  void contextEnds(const ContextEndEvent&) override { checkHostAccesses(); }

  void apiCall(const ApiCallEvent&) override {
    // Another thread may have started a watch while this one slept in its call.
    checkHostAccesses();
    Range span{};
    std::uint64_t bytes = 0;
    {
      const Turn turn(*this);
      if (order_.isSettled()) history_.clear();
      if (hostMemory_.bytes() == 0 || order_.host().covers(exposed_)) return;
      order_.beginHostAccesses();
      span = hostMemory_.span();
      bytes = hostMemory_.bytes();
    }
    host_watch::start(span, bytes);
  }

 private:
  Recording* recordingOf(std::uint64_t work) {
    thread_local struct {
      std::uint64_t work;
      Recording* recording;
    } last{};
    if (last.work != work) {
      const Turn turn(*this);
      const auto found = running_.find(work);
      last = {work, found != running_.end() ? found->second.get() : nullptr};
    }
    return last.recording;
  }

  bool matters(const Work& work) const { return !order_.isAlone(work) || !lifetimes_.empty(); }

  void startRecording(const std::shared_ptr<Work>& work) {
    if (!matters(*work)) return;
    if (spare_.empty()) {
      spare_.push_back(
          std::make_unique<Recording>(services_->memory(), hostMemory_, [this](const Work& sender) {
            const Turn turn(*this);
            order_.tellHost(sender);
          }));
    }
    spare_.back()->start(work);
    running_[work->id] = std::move(spare_.back());
    spare_.pop_back();
  }

  void finish(const std::shared_ptr<Work>& work, const WorkEvent& event) {
    if (event.kind == WorkKind::HostFunction) host_watch::resume();
    if (work->talksToHost || (event.kind == WorkKind::Words && isForHost(event))) {
      order_.link(order_.host(), *work);
    }
    if (auto node = running_.extract(event.id)) {
      anySignals_ = anySignals_ || node.mapped()->hasSignalled();
      check(work, node.mapped()->finish());
      if (spare_.size() < kMostSpareRecordings) spare_.push_back(std::move(node.mapped()));
    } else if (event.kind == WorkKind::Library) {
      if (matters(*work)) check(work, touchesOf(event));
    } else if (event.kind == WorkKind::Words || (event.kind == WorkKind::Copy && hasSignals())) {
      listen(*work, touchesOf(event));
    }
  }

  bool isForHost(const WorkEvent& event) const {
    return std::ranges::any_of(
        event.words, [&](const WordStep& step) { return hostMemory_.isVisible(step.address); });
  }

  // Pageable memory is left out: the call does not return before it is done with that.
  template <class Visit>
  void forEachBox(const WorkEvent& event, const Visit& visit) const {
    const auto visitIfAllocated = [&](const Box& box, Use use) {
      const MemoryMap& memory = services_->memory();
      if (memory.isDeviceAddress(box.address)) return visit(box, use);
      const std::optional<Allocation> nearest = memory.atOrBefore(box.address);
      if (nearest && !nearest->freed && box.address - nearest->address < nearest->size) {
        visit(box, use);
      }
    };
    if (event.kind == WorkKind::Copy) visitIfAllocated(event.source, Use::Read);
    if (event.kind == WorkKind::Copy || event.kind == WorkKind::Fill) {
      visitIfAllocated(event.destination, Use::Write);
    }
    for (const WordStep& step : event.words) {
      visit(Box{step.address, step.bytes}, step.waits ? Use::Poll : Use::Signal);
    }
    for (const Operand& operand : event.operands) visit(operand.box, useOf(operand));
  }

  Touches touchesOf(const WorkEvent& event) const {
    Touches touches;
    forEachBox(event, [&](const Box& box, Use use) { addTouches(touches, box, use); });
    return touches;
  }

  void addNested(const WorkEvent& event) {
    if (Recording* const recording = recordingOf(event.id)) {
      forEachBox(event, [&](const Box& box, Use use) { recording->add(box, use); });
    }
  }

  bool hasSignals() const {
    return anySignals_ || std::ranges::any_of(running_, [](const auto& entry) {
             return entry.second->hasSignalled();
           });
  }

  // Orders the work after all other work that it may have heard from.
  void listen(Work& work, const Touches& touches) {
    const bool signals = hasSignals();
    const auto follow = [&](const Work& writer) {
      if (!writer.precedes(work)) order_.link(writer.clock, work);
    };
    for (const Touch& touch : touches) {
      const bool mayHear = touch.use == Use::Poll || (touch.use == Use::Atomic && work.fenced) ||
                           (signals && (touch.use == Use::Read || touch.use == Use::Atomic));
      if (!mayHear) continue;
      history_.forEachUnordered(work, touch, [&](const Access& earlier, unsigned) {
        if (hears(work, touch.use, *earlier.work, earlier.use)) follow(*earlier.work);
      });
      for (const auto& [id, recording] : running_) {
        for (const Use use : {Use::Write, Use::Atomic, Use::Signal}) {
          if (hears(work, touch.use, *recording->work(), use) &&
              recording->footprint().overlaps(touch, use)) {
            follow(*recording->work());
          }
        }
      }
    }
  }

  void check(const std::shared_ptr<Work>& work, Touches touches) {
    listen(*work, touches);
    for (const Touch& touch : touches) {
      const auto accessAt = [&](unsigned offset) {
        return Access{work, touch.use, touch.siteOf(offset)};
      };
      history_.forEachUnordered(*work, touch, [&](const Access& earlier, unsigned offset) {
        if (!conflict(earlier.use, touch.use) || mayBeOrderedUnseen(*earlier.work, *work)) return;
        findings_.reportRace(earlier, accessAt(offset), touch.page + offset);
      });
      if (!work->isHostAccess() && lifetimes_.contains(touch.page)) {
        lifetimes_.used(accessAt(touch.bytes.first()), touch.page + touch.bytes.first());
      }
    }
    for (Touch& touch : touches) {
      anySignals_ = anySignals_ || touch.use == Use::Signal;
      history_.add(work, std::move(touch));
    }
  }

  void checkHostAccesses() {
    host_watch::Result seen = host_watch::stop();
    if (seen.accesses.empty()) return;
    const Turn turn(*this);
    // Whatever it was waiting for, it knows now.
    if (seen.polled) return order_.tellHostEverything();
    for (host_watch::Accesses& accesses : seen.accesses) {
      const std::shared_ptr<Work> work = order_.makeHostAccess();
      work->stack = std::move(accesses.stack);
      check(work, touchesIn(std::move(accesses.ranges), accesses.writes ? Use::Write : Use::Read));
    }
  }

  History history_;
  HostMemory hostMemory_{services_->memory()};
  Clock exposed_;  // The work that may touch the host's memory.
  bool anySignals_ = false;
  std::unordered_map<std::uint64_t, std::unique_ptr<Recording>> running_;
  std::vector<std::unique_ptr<Recording>> spare_;
};

}  // namespace

template <>
Generators generatorsFor<Check::Stream>(const CheckSetup& setup) {
  return {std::make_shared<StreamChecker>(setup.services)};
}

}  // namespace ocelot::trace
