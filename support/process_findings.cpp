#include "support/process_findings.h"

#include <pthread.h>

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
#include "support/report.h"

namespace ocelot {
namespace {

// How long a preview, or a count that has grown, may wait to be shown and saved.
constexpr std::chrono::seconds kPatience{1};

class ProcessSink final : public FindingSink {
 public:
  explicit ProcessSink(const Configuration& configuration) : configuration_(configuration) {
    instance_ = this;
    pthread_atfork([] { instance_->mutex_.lock(); }, [] { instance_->mutex_.unlock(); },
                   [] { instance_->restartInChild(); });
    if (configuration_.reportFile.empty()) return;
    save();
    watchExit();
  }

  void report(Finding finding) override {
    const std::lock_guard lock(mutex_);
    state_.previews.erase(finding.key);
    ++state_.reports;
    state_.unsaved = true;
    watchExit();
    const bool isNew = state_.list.add(std::move(finding));
    if (isNew) show(state_.list.findings().back());
    // A mistake in a loop must not cost a write each time round.
    if (isNew || state_.reports <= kPromptReports) {
      save();
    } else {
      catchUpSoon();
    }
  }

  void preview(Finding finding) override {
    const std::lock_guard lock(mutex_);
    if (state_.previews.size() >= FindingList::kCapacity) return;
    std::string key = finding.key;
    if (!state_.previews.try_emplace(std::move(key), std::move(finding)).second) return;
    save();
    watchExit();
    catchUpSoon();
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

  FindingList everything() const {
    FindingList all = state_.list;
    for (const auto& [key, finding] : state_.previews) all.add(finding);
    return all;
  }

  void show(const Finding& finding) {
    if (state_.shown.emplace(finding.kind, finding.key).second) printError(renderFinding(finding));
  }

  void write(const std::string& path, const FindingList& list) {
    try {
      writeFile(path, list.toJson());
    } catch (const Error& error) {
      if (!std::exchange(state_.warnedOfWrite, true)) printWarning(error.what());
    }
  }

  void save() {
    state_.unsaved = false;
    const FindingList all = everything();
    if (!all.empty() && launcherIsWaiting(state_.launcherFile)) write(state_.launcherFile, all);
    const std::string& report = configuration_.reportFile;
    if (!report.empty() && !isStream(report)) write(report, all);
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
    const std::string& report = configuration_.reportFile;
    if (state_.ownsReport && isStream(report)) write(report, all);
    if (all.empty() || launcherIsWaiting(state_.launcherFile)) return status;
    printMessage(renderSummary(all));
    return status == 0 ? configuration_.errorExitCode : status;
  }

  void restartInChild() {
    state_ = State{.ownsReport = false};
    mutex_.unlock();
  }

  static inline ProcessSink* instance_ = nullptr;
  const Configuration configuration_;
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

}  // namespace ocelot
