// Reports calls that fail or are undefined, and failed launches that the program never learns of.
// It leaves out what the memory checker, if that runs, explains better.
#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "ocelot/trace/finding.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/work_events.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/checks.h"
#include "trace/host_checkers/answers.h"
#include "trace/locations/addresses.h"
#include "trace/locations/finding_places.h"

namespace ocelot::trace {
namespace {

// Of one thread, that it has not asked about. A loop may refuse millions.
constexpr std::size_t kMostRefusals = 64;

// Whether some row of one box shares a byte with some row of the other. Rows come in order.
bool overlap(const Box& a, const Box& b) {
  if (a.end() <= b.address || b.end() <= a.address) return false;
  const std::uint64_t rows = a.height * a.depth;
  for (std::uint64_t i = 0, j = 0; i < rows && j < rows;) {
    const Address one = a.row(i % a.height, i / a.height),
                  other = b.row(j % b.height, j / b.height);
    if (one < other + b.width && other < one + a.width) return true;
    ++(one < other ? i : j);
  }
  return false;
}

std::string statusOf(const ApiCallEvent& event) {
  if (event.statusName.empty()) return fmt::format("status {}", event.status);
  if (event.byLibrary) return std::string(event.statusName);
  return fmt::format("{} ({})", event.statusName, event.statusText);
}

class ApiChecker final : public Generator {
 public:
  ApiChecker(std::shared_ptr<GeneratorServices> services, bool memoryIsChecked)
      : services_(std::move(services)), memoryIsChecked_(memoryIsChecked) {}

  Events subscriptions() const override {
    const Events own = Events::ApiCalls | Events::Work | Events::Contexts;
    return memoryIsChecked_ ? own | Events::Allocations | Events::Copies | Events::Faults : own;
  }
  Events subscriptionsFor(std::string_view kernel) const override {
    return services_->isChecked(kernel) ? subscriptions() : Events::None;
  }
  bool threadSafe() const override { return true; }

  void invalidFree(const InvalidFreeEvent&) override { callIsExplained = true; }
  void copy(const CopyEvent& event) override {
    const MemoryMap& memory = services_->memory();
    if (!isValid(memory, event.destination) || (event.source && !isValid(memory, *event.source))) {
      callIsExplained = true;
    }
  }
  void fault(const FaultEvent&) override { faultIsExplained_ = true; }

  void apiCall(const ApiCallEvent& event) override {
    if (std::exchange(callIsExplained, false) || event.status == 0) return;
    if (isAnswer(event.call, event.statusName)) return;
    if (event.byLibrary ? hasWorkFailed() : isSticky(event)) return;
    if (event.statusIsHidden) return rememberRefusal(event);
    Finding finding = findingAt(event.call, services_->hostStack());
    finding.message = fmt::format("{} fails with {}", event.call, statusOf(event));
    if (!event.reason.empty()) finding.notes.emplace_back(event.reason);
    if (const std::string_view hint = hintFor(event.call, event.statusName); !hint.empty()) {
      finding.notes.emplace_back(hint);
    }
    report(std::move(finding));
  }

  void lastErrorRead(const ApiCallEvent& event) override {
    if (event.status == 0 || isSticky(event)) return;
    const std::lock_guard lock(mutex_);
    refusals_.erase(std::this_thread::get_id());
  }

  void workSubmitted(const WorkEvent& event) override {
    if (event.kind != WorkKind::Copy || !overlap(event.destination, event.source)) return;
    // Copying a range onto itself changes nothing, whatever the order of its bytes.
    const Box &to = event.destination, &from = event.source;
    if (to.address == from.address && to.end() == from.end()) return;
    const std::string_view call = event.addedAt.empty() ? event.call : "a copy node";
    Finding finding = findingAt(call, stackOf(event, *services_));
    finding.message = fmt::format(
        "the source and the destination of {} overlap, so its result is undefined", call);
    finding.notes.push_back(fmt::format("it copies [{:#x}, {:#x}) to [{:#x}, {:#x})", from.address,
                                        from.end(), to.address, to.end()));
    finding.notes.emplace_back("copy through a second buffer");
    report(std::move(finding));
  }

  void workEnds(const WorkEvent& event) override {
    if (event.status == 0) return;
    if (event.refused != nullptr && memoryIsChecked_) faultIsExplained_ = true;
    const std::lock_guard lock(mutex_);
    failures_.try_emplace(event.status, Failure{std::string(event.kernel)});
  }

  void contextEnds(const ContextEndEvent& event) override {
    std::unique_lock lock(mutex_);
    const bool atExit = event.cause == ContextEndEvent::Cause::ProcessExit;
    const auto failures = atExit || event.faulted ? std::exchange(failures_, {}) : Failures{};
    const auto refusals = atExit ? std::exchange(refusals_, {}) : Refusals{};
    lock.unlock();
    for (const auto& [status, failure] : failures) {
      if (failure.wasReturned || faultIsExplained_) continue;
      report({.kind = kApiError,
              .message = fmt::format("{} fails with status {}, and the program never learns of it",
                                     subjectOf(failure), status),
              .notes = {"check the status of a cudaDeviceSynchronize after it"},
              .kernel = failure.kernel});
    }
    for (const auto& [thread, unseen] : refusals) {
      for (const auto& [stack, refusal] : unseen) reportRefusal(stack, refusal);
    }
  }

 private:
  struct Failure {
    std::string kernel;
    bool wasReturned = false;
  };
  struct Refusal {
    std::string status, reason;
    std::uint64_t count = 0;
  };
  using Failures = std::map<int, Failure>;  // By the sticky error.
  using Refusals = std::map<std::thread::id, std::map<HostStack, Refusal>>;

  static std::string subjectOf(const Failure& failure) {
    if (failure.kernel.empty()) return "work in a stream";
    return "kernel " + printable(demangle(failure.kernel), 80);
  }

  bool hasWorkFailed() {
    const std::lock_guard lock(mutex_);
    return !failures_.empty();
  }

  // Every call fails after a kernel has. That is one mistake, told at the first of them.
  bool isSticky(const ApiCallEvent& event) {
    std::unique_lock lock(mutex_);
    const auto found = failures_.find(event.status);
    if (found == failures_.end()) return false;
    if (event.statusIsHidden || std::exchange(found->second.wasReturned, true) ||
        faultIsExplained_) {
      return true;
    }
    const Failure failure = found->second;
    lock.unlock();
    Finding finding = findingAt(event.call, services_->hostStack());
    finding.message = fmt::format("{} fails with {}, because {} has failed", event.call,
                                  statusOf(event), subjectOf(failure));
    finding.kernel = failure.kernel;
    report(std::move(finding));
    return true;
  }

  void rememberRefusal(const ApiCallEvent& event) {
    const HostStack stack = services_->hostStack();
    const std::lock_guard lock(mutex_);
    std::map<HostStack, Refusal>& unseen = refusals_[std::this_thread::get_id()];
    if (unseen.size() == kMostRefusals && !unseen.contains(stack)) return;
    ++unseen.try_emplace(stack, statusOf(event), std::string(event.reason)).first->second.count;
  }

  void reportRefusal(const HostStack& stack, const Refusal& refusal) const {
    Finding finding = findingAt("launch", stack);
    finding.message =
        fmt::format("a launch fails with {}, and the program never looks", refusal.status);
    if (!refusal.reason.empty()) finding.notes.push_back(refusal.reason);
    finding.notes.emplace_back("call cudaGetLastError after a launch: a later wait does not tell");
    finding.count = refusal.count;
    report(std::move(finding));
  }

  Finding findingAt(std::string_view call, const HostStack& stack) const {
    Finding finding = findingInHost(call, services_->locate(stack));
    finding.kind = kApiError;
    return finding;
  }

  void report(Finding finding) const {
    addHostLineHint(finding);
    services_->findings().report(std::move(finding));
  }

  // The memory checker has reported the call that this thread is in.
  static inline thread_local bool callIsExplained = false;

  const std::shared_ptr<GeneratorServices> services_;
  const bool memoryIsChecked_;
  std::atomic<bool> faultIsExplained_ = false;
  std::mutex mutex_;
  Failures failures_;
  Refusals refusals_;
};

}  // namespace

template <>
Generators generatorsFor<Check::Api>(const CheckSetup& setup) {
  return {std::make_shared<ApiChecker>(setup.services, setup.runs(Check::Memory))};
}

}  // namespace ocelot::trace
