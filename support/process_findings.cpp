#include "support/process_findings.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/finding_list.h"
#include "support/finding_text.h"
#include "support/kernel_selection.h"
#include "support/report.h"
#include "support/suppressions.h"

namespace ocelot {
namespace {

// How long a preview, or a count that has grown, may wait to be shown and saved.
constexpr std::chrono::seconds kPatience{1};

std::atomic<std::uint64_t> reported = 0;

class ProcessSink final : public FindingSink {
 public:
  explicit ProcessSink(const Configuration& configuration) : configuration_(configuration) {
    instance_ = this;
    pthread_atfork([] { instance_->mutex_.lock(); }, [] { instance_->mutex_.unlock(); },
                   [] { instance_->restartInChild(); });
    readSuppressions();
    if (reportFiles_.empty()) return;
    save();
    watchExit();
  }

  void report(Finding finding) override {
    if (!isWanted(finding)) return;
    completeKey(finding);
    const bool suppressed = isSuppressed(finding);
    if (!suppressed) ++reported;
    const std::lock_guard lock(mutex_);
    state_.previews.erase(finding.key);
    ++state_.reports;
    state_.unsaved = true;
    watchExit();
    if (suppressed) state_.list.addSuppressed(finding);
    const bool isNew = !suppressed && state_.list.add(std::move(finding));
    if (isNew) show(state_.list.findings().back());
    // A mistake in a loop must not cost a write each time round.
    if (isNew || state_.reports <= kPromptReports) {
      save();
    } else {
      catchUpSoon();
    }
  }

  void preview(Finding finding) override {
    if (!isWanted(finding) || isSuppressed(finding)) return;
    completeKey(finding);
    ++reported;
    const std::lock_guard lock(mutex_);
    if (state_.previews.size() >= FindingList::kCapacity) return;
    std::string key = finding.key;
    if (!state_.previews.try_emplace(std::move(key), std::move(finding)).second) return;
    save();
    watchExit();
    catchUpSoon();
  }

  static void catchUpNow() {
    if (instance_ == nullptr) return;
    const std::lock_guard lock(instance_->mutex_);
    instance_->catchUp();
  }

 private:
  static constexpr std::uint64_t kPromptReports = 100;

  struct State {
    FindingList list;
    std::map<std::string, Finding> previews;  // By key.
    std::set<std::pair<std::string, std::string>> shown;
    std::string launcherFile = newFindingsFile();
    std::uint64_t reports = 0;
    bool unsaved = false, catchingUp = false, ownsReport = true, warnedOfWrite = false;
  };

  void readSuppressions() {
    try {
      suppressions_ = loadSuppressions(configuration_);
      if (!launcherIsWaiting(state_.launcherFile)) warnOfUnknownKinds(suppressions_);
    } catch (const Error& error) {
      printWarning(std::string(error.what()) + "; nothing is suppressed");
    }
  }

  static bool isWanted(const Finding& finding) {
    return finding.kernel.empty() || isCheckedKernel(finding.kernel);
  }

  bool isSuppressed(const Finding& finding) const {
    return std::ranges::any_of(suppressions_,
                               [&](const Suppression& rule) { return rule.matches(finding); });
  }

  FindingList everything() const {
    FindingList all = state_.list;
    for (const auto& [key, finding] : state_.previews) all.add(finding);
    return all;
  }

  void show(const Finding& finding) {
    if (!state_.shown.emplace(finding.kind, finding.key).second) return;
    const std::size_t limit = configuration_.printLimit;
    if (limit == 0 || state_.shown.size() <= limit) {
      printError(renderFinding(finding));
    } else if (state_.shown.size() == limit + 1) {
      printMessage("further findings are not printed; --print-limit 0 prints all");
    }
  }

  void write(const ReportFile& file, const FindingList& list) {
    try {
      file.write(list);
    } catch (const Error& error) {
      if (!std::exchange(state_.warnedOfWrite, true)) printWarning(error.what());
    }
  }

  void save() {
    state_.unsaved = false;
    const FindingList all = everything();
    if ((!all.empty() || !all.suppressed().empty()) && launcherIsWaiting(state_.launcherFile)) {
      write({state_.launcherFile, /*isSarif=*/false}, all);
    }
    for (const ReportFile& file : reportFiles_) {
      if (!isStream(file.path)) write(file, all);
    }
  }

  void catchUp() {
    for (const auto& [key, finding] : state_.previews) show(finding);
    if (state_.unsaved) save();
  }

  void catchUpSoon() {
    if (state_.catchingUp) return;
    try {
      std::thread([this] {
        std::this_thread::sleep_for(kPatience);
        const std::lock_guard lock(mutex_);
        state_.catchingUp = false;
        catchUp();
      }).detach();
      state_.catchingUp = true;
    } catch (const std::system_error&) {
      catchUp();
    }
  }

  // A finding made by a destructor that runs after the handler registers it again.
  void watchExit() {
    if (std::exchange(watchingExit_, true)) return;
    on_exit(
        [](int status, void*) {
          const int wanted = instance_->finish(status & 0xFF);
          // glibc goes on with the remaining handlers, and ends with the new status.
          if (wanted != (status & 0xFF)) std::exit(wanted);
        },
        nullptr);
  }

  int finish(int status) {
    const std::lock_guard lock(mutex_);
    watchingExit_ = false;
    catchUp();
    const FindingList all = everything();
    for (const ReportFile& file : reportFiles_) {
      if (state_.ownsReport && isStream(file.path)) write(file, all);
    }
    const std::string summary = renderSummary(all, configuration_.printLimit);
    if (summary.empty() || launcherIsWaiting(state_.launcherFile)) return status;
    printMessage(summary);
    return status == 0 && !all.empty() ? configuration_.errorExitCode : status;
  }

  void restartInChild() {
    state_ = State{.ownsReport = false};
    mutex_.unlock();
  }

  static inline ProcessSink* instance_ = nullptr;
  const Configuration configuration_;
  const std::vector<ReportFile> reportFiles_ = reportFiles(configuration_);
  std::vector<Suppression> suppressions_;
  std::mutex mutex_;
  State state_;
  bool watchingExit_ = false;
};

}  // namespace

FindingSink& processFindings(const Configuration& configuration) {
  // Never destroyed: static destructors make mistakes too.
  static auto* const sink = new ProcessSink(configuration);
  return *sink;
}

void showPendingFindings() { ProcessSink::catchUpNow(); }

std::uint64_t findingsReported() { return reported; }

}  // namespace ocelot
