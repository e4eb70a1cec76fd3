#include "trace/debugger/debugger.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "ocelot/trace.h"
#include "support/kernel_names.h"
#include "support/process_findings.h"
#include "support/status_line.h"
#include "support/text.h"
#include "trace/debugger/link.h"
#include "trace/debugger/session.h"

namespace ocelot::debugger {
namespace {

constexpr std::uint64_t kStepsBetweenLooks = 4096;
// How long an exit waits for launches that neither end nor stop. They may be waiting for the host.
constexpr std::chrono::milliseconds kExitPause{10};
constexpr unsigned kMostExitPauses = 1000;

// The launch that this thread is running.
thread_local Run* runningHere = nullptr;

class Debugger final : public Generator {
 public:
  Debugger(const DebuggerSettings& settings, std::shared_ptr<GeneratorServices> services)
      : settings_(settings), services_(std::move(services)), link_(openLink()) {
    instance_ = this;
    if (link_->hasFrontEnd()) takeMessage();
  }

  // A call of the API waits for the lock that a stop holds, so the host stops there too.
  Events subscriptions() const override {
    return Events::Functions | Events::Launches | Events::Accesses | Events::ApiCalls |
           Events::Work;
  }
  Events subscriptionsFor(std::string_view kernel) const override {
    return services_->isChecked(kernel) ? subscriptions() : Events::None;
  }

  void function(const FunctionEvent& event) override {
    const std::lock_guard lock(mutex_);
    // A text's address is known to be its own only while one kernel is made ready.
    if (event.function.isKernel) modules_.clear();
    Module*& module = modules_[event.ptx.data()];
    if (module == nullptr) module = &session_.symbols.add(event.ptx);
    const Function* const function = module->function(event.function.name);
    session_.listings[&event.function] = function;
    Marks& marks = marks_.try_emplace(function, *function).first->second;
    event.steppers.emplace_back([this, &marks](const StepEvent& at) { step(at, marks); });
  }

  void launchEnds(const LaunchInfo& launch) override {
    const std::lock_guard lock(mutex_);
    runningHere = nullptr;
    const auto found = runs_.find(launch.id);
    if (found == runs_.end() || found->second.isRestarting()) return;
    if (found->second.isRepeating())
      session_.print("Warning: the launch did not repeat itself, and has ended.\n");
    runs_.erase(found);
    dropWatchpointsOf(launch.id);
    sendOutput();
    if (runs_.empty()) link_->send({"idle"});
  }

  void access(const AccessEvent& event) override {
    const std::lock_guard lock(mutex_);
    if (runningHere != nullptr && !detached_) runningHere->access(event);
  }

  void apiCallBegins(const ApiCallEvent&) override { const std::lock_guard lock(mutex_); }

  void workSubmitted(const WorkEvent& work) override {
    if (work.kind != WorkKind::Launch) return;
    ++unfinished_;
    // Handlers run in reverse, so this comes before the one that abandons running work.
    if (!std::exchange(watchesExit_, true)) std::atexit([] { instance_->awaitLaunches(); });
  }
  void workEnds(const WorkEvent& work) override {
    if (work.kind == WorkKind::Launch && !work.nested) --unfinished_;
  }

  void noteFinding(const Finding& finding) {
    const std::lock_guard lock(mutex_);
    Run* const run = runningHere;
    if (detached_ || !session_.setup.stopsAtFindings || finding.kind == "leak") return;
    if (run != nullptr ? run->isRepeating() : !finding.kernel.empty()) return;
    // It stops again only where it did at first, which a launch that has gone back comes to again.
    const When now = run != nullptr ? When{run->launch().info().id, run->time()} : When{};
    const auto [first, isNew] = findings_.try_emplace(
        finding.kind + finding.key + (finding.key.empty() ? finding.message : ""), now);
    if (!isNew && (run == nullptr || first->second != now || stoppedAt_ == now)) return;
    stoppedAt_ = now;
    showPendingFindings();
    const std::string text = fmt::format("\nStopped at a finding: {}: {}\n", finding.kind,
                                         printable(finding.message, 500));
    if (run == nullptr)
      return converse(session_.stopInHost(text, services_->locate(services_->hostStack())));
    const Stop here =
        run->stopHere(Stop::Reason::Fault, text, finding.message + joined(finding.notes));
    if (isNew && run->goBackToCause(finding, here)) return;
    if (run->launch().blocks().empty()) return converse(session_.stopInHost(text, {}));
    stop(*run, here);
  }

 private:
  using When = std::pair<std::uint64_t, std::uint64_t>;  // A launch, and a time in it.

  void step(const StepEvent& event, Marks& marks) {
    const std::lock_guard lock(mutex_);
    if (detached_) return;
    if (runningHere == nullptr || event.launch.info().id != latestLaunch_) switchTo(event.launch);
    Run& run = *runningHere;
    std::optional<Stop> stopped = event.failure ? run.fail(*event.failure) : run.step(event, marks);
    if (!stopped && run.time() % kStepsBetweenLooks == 1) lookForMessages();
    // Half way through a repetition is no place that the user has asked for, but it is a true one.
    if (!stopped && interrupted_ && !run.isRestarting() &&
        event.instruction >= marks.function().afterPrologue()) {
      stopped = run.stopHere(Stop::Reason::Interrupt, "\nInterrupted.\n");
    }
    if (stopped) stop(run, *stopped);
  }

  void switchTo(HeldLaunch& launch) {
    const LaunchInfo& info = launch.info();
    if (runs_.empty()) link_->send({"busy"});
    const bool attaches =
        settings_.alwaysAttach || (!settings_.kernelFilter.empty() &&
                                   KernelName(info.kernel).matches(settings_.kernelFilter));
    lookForMessages();
    const auto [run, isNew] =
        runs_.try_emplace(info.id, session_, launch, services_->memory(), attaches);
    runningHere = &run->second;
    stoppedAt_ = {};
    // Launches run one at a time, unless one waits for another.
    if (std::exchange(latestLaunch_, info.id) == info.id || isNew) return;
    for (auto& [id, each] : runs_) each.forbidReversal("another launch has run beside it");
  }

  void lookForMessages() {
    while (link_->hasInput() && takeMessage()) {
    }
    sendOutput();
  }

  void stop(Run& run, const Stop& stop) {
    clearStatus();
    const std::string printed = run.launch().takeOutput();
    if (session_.setup.relaysOutput) {
      session_.output.insert(0, printed);
    } else {
      std::fwrite(printed.data(), 1, printed.size(), stdout);
    }
    if (const std::optional<StopNotice> notice = session_.stopIn(run, stop))
      return converse(*notice);
    session_.leave();
    sendOutput();
  }

  void converse(const StopNotice& notice) {
    std::fflush(stdout);
    // Breakpoints may be wanted in code that has not run yet.
    if (stops_++ == 0) session_.symbols.addFile("/proc/self/exe");
    link_->send(session_.setup.encode());
    link_->send(notice.encode());
    for (resumed_ = false; !resumed_ && takeMessage();) {
    }
    interrupted_ = false;
    session_.leave();
  }

  // False once the user is gone.
  bool takeMessage() {
    const std::optional<Message> message = detached_ ? std::nullopt : link_->receive();
    if (!message) {
      detached_ = true;
    } else if (message->front() == "setup") {
      session_.setup.decode(*message);
    } else if (message->front() == "shown") {
      shown_ = true;
    } else if (message->front() == "interrupt") {
      interrupted_ = message->size() == 1;
    } else {
      const Reply reply = session_.answer(*message);
      link_->send(session_.setup.encode());
      link_->send(reply.encode());
      detached_ =
          reply.action == Action::Detach || (reply.action == Action::Quit && !link_->hasFrontEnd());
      resumed_ = reply.action == Action::Resume || detached_;
    }
    return message.has_value();
  }

  void sendOutput() {
    if (session_.output.empty()) return;
    std::fflush(stdout);
    link_->send(session_.setup.encode());
    link_->send({"output", std::exchange(session_.output, {})});
    // What the program prints next must come after it.
    for (shown_ = !link_->hasFrontEnd(); !shown_ && takeMessage();) {
    }
  }

  void dropWatchpointsOf(std::uint64_t launch) {
    for (const Breakpoint& each : std::vector(session_.setup.breakpoints)) {
      if (!each.watch || each.watch->outlivesLaunch() || each.watch->launch != launch) continue;
      session_.print("{} deleted because its launch has ended.\n", each.title());
      session_.setup.erase(each.number);
    }
  }

  // A program that does not wait for its last launch can still be debugged in it.
  void awaitLaunches() {
    std::uint64_t seen = stops_;
    for (unsigned pauses = 0; unfinished_ > 0 && pauses < kMostExitPauses && getpid() == process_;
         ++pauses) {
      std::this_thread::sleep_for(kExitPause);
      const std::lock_guard lock(mutex_);
      if (std::exchange(seen, stops_) != stops_) pauses = 0;
    }
  }

  static inline Debugger* instance_ = nullptr;
  const DebuggerSettings settings_;
  const std::shared_ptr<GeneratorServices> services_;
  const std::unique_ptr<Link> link_;
  const pid_t process_ = getpid();

  std::recursive_mutex mutex_;  // Findings come from any thread. A stop holds it.
  Session session_;
  std::map<const char*, Module*> modules_;
  std::map<const Function*, Marks> marks_;
  std::map<std::uint64_t, Run> runs_;
  std::uint64_t latestLaunch_ = 0;
  std::map<std::string, When> findings_;
  When stoppedAt_;
  bool detached_ = false, interrupted_ = false, resumed_ = false, shown_ = false,
       watchesExit_ = false;
  std::atomic<std::int64_t> unfinished_ = 0;
  std::atomic<std::uint64_t> stops_ = 0;
};

class StoppingServices final : public GeneratorServices, private FindingSink {
 public:
  StoppingServices(std::shared_ptr<GeneratorServices> services, Debugger& debugger)
      : services_(std::move(services)), debugger_(debugger) {}

  FindingSink& findings() override { return *this; }
  const MemoryMap& memory() const override { return services_->memory(); }
  HostStack hostStack() const override { return services_->hostStack(); }
  std::vector<SourceLocation> locate(const HostStack& stack) const override {
    return services_->locate(stack);
  }
  bool isChecked(std::string_view kernel) const override { return services_->isChecked(kernel); }

 private:
  void report(Finding finding) override { pass(&FindingSink::report, finding); }
  void preview(Finding finding) override { pass(&FindingSink::preview, finding); }

  // A suppressed finding is not counted.
  void pass(void (FindingSink::*take)(Finding), const Finding& finding) {
    const std::uint64_t before = findingsReported();
    (services_->findings().*take)(finding);
    if (findingsReported() != before) debugger_.noteFinding(finding);
  }

  const std::shared_ptr<GeneratorServices> services_;
  Debugger& debugger_;
};

}  // namespace

Attachment attach(const DebuggerSettings& settings, std::shared_ptr<GeneratorServices> services) {
  const auto debugger = std::make_shared<Debugger>(settings, services);
  return {debugger, std::make_shared<StoppingServices>(std::move(services), *debugger)};
}

}  // namespace ocelot::debugger
