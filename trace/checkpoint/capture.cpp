#include "trace/checkpoint/capture.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/path_pattern.h"
#include "support/process_findings.h"
#include "support/text.h"
#include "trace/checkpoint/checkpoint_folder.h"
#include "trace/checkpoint/encoding.h"
#include "trace/checkpoint/launch_filter.h"

namespace ocelot::checkpoint {
namespace {

std::string nameOf(std::string_view kernel) { return printable(KernelName(kernel).instantiated); }

class Recorder final : public LaunchRecorder {
 public:
  Recorder(const Configuration& configuration, const std::string& stem)
      : settings(configuration.checkpoint),
        folder(stem, expandPath(settings.suffix)),
        origin_{program_invocation_short_name, configuration.devices.front(), 0,
                configuration.workers, configuration.seed},
        path_(folderOf(stem)),
        filter_(settings) {}

  bool wants(std::uint64_t number, std::string_view kernel) override {
    return !stopped && filter_.chooses(number, kernel);
  }
  bool wantsAllMemory() const override { return settings.allMemory; }
  std::unique_ptr<LaunchRecording> begin(std::uint64_t number, LaunchSetup setup,
                                         const LoadedProgram& program) override;

  // The program goes on without checkpoints once one cannot be written.
  template <class Write>
  void attempt(Write write) {
    try {
      if (!stopped) write();
    } catch (const std::exception& error) {
      if (stopped.exchange(true)) return;
      printError(
          fmt::format("cannot write checkpoints in {}: {}. No more are written; the {} so far "
                      "can be replayed",
                      displayPath(path_), error.what(), saved_.load()));
    }
  }

  void save(Checkpoint& checkpoint, const LoadedProgram& program) {
    std::tie(checkpoint.texts, checkpoint.symbols) = store(program);
    const std::string path = folder.save(checkpoint);
    ++saved_;
    const LaunchOutcome& outcome = checkpoint.outcome;
    const std::string& reason = outcome.obstacle.empty() ? outcome.doubt : outcome.obstacle;
    const std::lock_guard lock(mutex_);
    if (reason.empty() || !warnings_.emplace(checkpoint.setup.kernel, reason).second) return;
    printWarning(fmt::format(
        "{}: launch {} of {} {}: {}", displayPath(path), checkpoint.origin.launch,
        nameOf(checkpoint.setup.kernel),
        outcome.obstacle.empty() ? "may replay with other results" : "cannot be replayed", reason));
  }

  // A misspelt name must not go unnoticed.
  void warnIfNoneMatched() {
    const std::optional<std::string> kernel =
        getpid() == process_ ? filter_.unmatchedKernel() : std::nullopt;
    if (!kernel) return;
    printWarning(
        fmt::format("no checkpoint was written: '{}' matches no kernel that ran, such as {}",
                    printable(joined(settings.kernels)), nameOf(*kernel)));
  }

  const CheckpointSettings settings;
  CheckpointFolder folder;
  std::atomic<bool> stopped = false;

 private:
  std::pair<Blob, Blob> store(const LoadedProgram& program) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t revision = program.revision();
    if (!programs_.contains(revision)) {
      programs_[revision] = {folder.storeBlob(encode(program.texts())),
                             folder.storeBlob(encode(program.symbols()))};
    }
    return programs_[revision];
  }

  const Origin origin_;
  const std::string path_;
  const pid_t process_ = getpid();
  LaunchFilter filter_;
  std::atomic<std::uint64_t> saved_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, std::pair<Blob, Blob>> programs_;
  std::set<std::pair<std::string, std::string>> warnings_;
};

class Recording final : public LaunchRecording {
 public:
  Recording(Recorder& recorder, Checkpoint checkpoint, const LoadedProgram& program)
      : recorder_(recorder), checkpoint_(std::move(checkpoint)), program_(program) {}

  void before(const MemoryPiece& piece) override {
    recorder_.attempt([&] {
      Pending pending{{{piece.ranges.begin(), piece.ranges.end()}}};
      if (!recorder_.settings.onlyFindings) {
        pending.piece.before = pending.piece.after = recorder_.folder.store(piece.bytes);
      } else if (!isZero(piece.bytes)) {
        pending.held.assign(piece.bytes.begin(), piece.bytes.end());
      }
      const std::lock_guard lock(mutex_);
      pieces_[keyOf(piece)] = std::move(pending);
    });
  }

  void after(const MemoryPiece& piece) override {
    if (!isWanted()) return;
    recorder_.attempt([&] {
      Pending& pending = pieces_.at(keyOf(piece));
      release(pending);
      pending.piece.after = recorder_.folder.store(piece.bytes);
    });
  }

  void finish(std::vector<BufferInfo> buffers, LaunchOutcome outcome) override {
    if (!isWanted() && outcome.failure.empty()) return;
    recorder_.attempt([&] {
      for (BufferInfo& info : buffers) {
        Buffer& buffer = checkpoint_.buffers.emplace_back(Buffer{std::move(info)});
        for (auto next = pieces_.lower_bound({buffer.address, 0});
             next != pieces_.end() && next->first.first == buffer.address; ++next) {
          release(next->second);
          buffer.pieces.push_back(std::move(next->second.piece));
        }
      }
      checkpoint_.outcome = std::move(outcome);
      recorder_.save(checkpoint_, program_);
    });
  }

 private:
  using Key = std::pair<Address, std::uint64_t>;
  struct Pending {
    Piece piece;
    Bytes held;  // Its first contents, until it is known that the launch is wanted.
  };

  static Key keyOf(const MemoryPiece& piece) { return {piece.buffer, piece.ranges.front().offset}; }

  // First asked when the launch is over.
  bool isWanted() {
    if (!wanted_) wanted_ = !recorder_.settings.onlyFindings || findingsReported() != findings_;
    return *wanted_;
  }

  void release(Pending& pending) {
    if (pending.held.empty()) return;
    pending.piece.before = pending.piece.after =
        recorder_.folder.store(std::exchange(pending.held, {}));
  }

  Recorder& recorder_;
  Checkpoint checkpoint_;
  const LoadedProgram& program_;
  const std::uint64_t findings_ = findingsReported();
  std::optional<bool> wanted_;
  std::mutex mutex_;
  std::map<Key, Pending> pieces_;
};

std::unique_ptr<LaunchRecording> Recorder::begin(std::uint64_t number, LaunchSetup setup,
                                                 const LoadedProgram& program) {
  Checkpoint checkpoint{origin_, std::move(setup)};
  checkpoint.origin.launch = number;
  return std::make_unique<Recording>(*this, std::move(checkpoint), program);
}

}  // namespace

LaunchRecorder* processRecorder(const Configuration& configuration) {
  const CheckpointSettings& settings = configuration.checkpoint;
  if (!settings.enabled) return nullptr;
  try {
    const std::string stem = expandPath(settings.path + settings.prefix);
    static auto* const recorder =
        new Recorder(configuration, stem.starts_with('/') ? stem : workingDirectory() + stem);
    std::atexit([] { recorder->warnIfNoneMatched(); });
    return recorder;
  } catch (const Error& error) {
    printError(fmt::format("no checkpoints are written: {}", error.what()));
    return nullptr;
  }
}

}  // namespace ocelot::checkpoint
