#include "tools/replay/replay_workers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>
#include <utility>

#include "support/channel.h"
#include "support/text.h"
#include "tools/installation.h"
#include "tools/run/process.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/encoding.h"

namespace ocelot::tools {
namespace {

using checkpoint::Verdict;
using Clock = std::chrono::steady_clock;

// A worker's status when its device cannot serve the next checkpoint.
constexpr int kWantsSuccessor = 86;
constexpr int kWatchMilliseconds = 100;
// The device ends a launch that takes too long, and says where it was. An alarm ends all else.
constexpr std::uint64_t kSecondsToReport = 5;

volatile std::sig_atomic_t stoppingSignal = 0;

void setStoppingAction(void (*action)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, action) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

std::uint64_t residentBytes(pid_t process) {
  std::uint64_t mapped = 0, resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident;
  return resident * getpagesize();
}

// What a child process does.
class Replayer {
 public:
  Replayer(const ReplayArguments& arguments, const Configuration& configuration)
      : arguments_(arguments), configuration_(configuration) {}

  Verdict replay(const std::string& path) {
    Verdict verdict;
    try {
      const checkpoint::CheckpointFile file(path);
      const checkpoint::Checkpoint& checkpoint = file.checkpoint();
      verdict.kernel = checkpoint.setup.kernel;
      verdict.launch = checkpoint.origin.launch;
      const LaunchOutcome& outcome = checkpoint.outcome;
      if (const std::string obstacle = obstacleTo(checkpoint);
          !obstacle.empty() && !arguments_.all) {
        verdict.status = Verdict::Status::Skipped;
        verdict.reasons = {printable(obstacle)};
        return verdict;
      }
      startDevice(checkpoint.origin);
      function_(file, arguments_.options, verdict);
      // After a fault, a GPU refuses all that its process asks.
      spoiled_ = onGpu() && (verdict.failedAsRecorded || verdict.status == Verdict::Status::Failed);
      const std::string& excuse = outcome.obstacle.empty() ? outcome.doubt : outcome.obstacle;
      if (verdict.status == Verdict::Status::Failed && !excuse.empty()) {
        verdict.reasons.push_back("noted at capture: " + printable(excuse));
      }
    } catch (const std::exception& error) {
      verdict.status = Verdict::Status::Unreadable;
      verdict.reasons = {error.what()};
    }
    return verdict;
  }

 private:
  bool onGpu() const { return configuration_.devices.front() == "nvidia"; }

  std::string obstacleTo(const checkpoint::Checkpoint& checkpoint) const {
    const auto comesOrGoes = [](const checkpoint::Buffer& buffer) {
      return buffer.kind == AllocationKind::Heap &&
             (buffer.lifetime == Lifetime::Allocated || buffer.lifetime == Lifetime::Freed);
    };
    if (onGpu() && std::ranges::any_of(checkpoint.buffers, comesOrGoes))
      return "it calls malloc or free, and a GPU's heap has other addresses";
    return checkpoint.outcome.obstacle;
  }

  // One worker and one seed repeat a launch exactly, so those are kept unless others are asked for.
  void startDevice(const checkpoint::Origin& origin) {
    const auto isFree = [&](const char* flag, std::uint64_t value) {
      return value == 0 && !arguments_.flags.contains(flag);
    };
    const std::pair schedule{
        isFree("--workers", configuration_.workers) && origin.workers == 1 ? 1
                                                                           : configuration_.workers,
        isFree("--seed", configuration_.seed) ? origin.seed : configuration_.seed};
    if (function_ != nullptr && (spoiled_ || schedule != schedule_)) std::exit(kWantsSuccessor);
    if (function_ != nullptr) return;
    schedule_ = schedule;
    exportSetting("executive.workerThreadLimit", std::to_string(schedule.first));
    if (!onGpu()) exportSetting("executive.timeout", std::to_string(arguments_.timeoutSeconds));
    exportSetting("executive.seed", std::to_string(schedule.second));
    const std::string path = Installation::find().libraries() + "/libocelot.so";
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* const symbol = library != nullptr ? dlsym(library, checkpoint::kReplaySymbol) : nullptr;
    if (symbol == nullptr) throw Error(dlerror());
    function_ = reinterpret_cast<checkpoint::ReplayFunction*>(symbol);
  }

  const ReplayArguments& arguments_;
  const Configuration& configuration_;
  checkpoint::ReplayFunction* function_ = nullptr;
  std::pair<unsigned, std::uint64_t> schedule_;
  bool spoiled_ = false;
};

class Pool {
 public:
  Pool(const std::vector<std::string>& files, const ReplayArguments& arguments,
       const Configuration& configuration)
      : files_(files),
        arguments_(arguments),
        configuration_(configuration),
        workers_(std::min<std::size_t>(arguments.jobs, files.size())) {
    for (Worker& worker : workers_) assign(worker, next_++);
  }

  ~Pool() {
    for (const Worker& worker : workers_) {
      if (stoppingSignal != 0 && worker.process > 0) kill(worker.process, stoppingSignal);
    }
    for (Worker& worker : workers_) reap(worker);
  }

  // Nothing once a signal has come.
  std::optional<Verdict> take(std::size_t index) {
    while (!finished_.contains(index)) {
      std::vector<pollfd> sockets;
      for (const Worker& worker : workers_)
        sockets.push_back({worker.channel ? worker.channel->descriptor() : -1, POLLIN, 0});
      poll(sockets.data(), sockets.size(), kWatchMilliseconds);
      if (stoppingSignal != 0) return std::nullopt;
      for (std::size_t i = 0; i < workers_.size(); ++i) {
        if (sockets[i].revents != 0) {
          collect(workers_[i]);
        } else if (workers_[i].process != 0 &&
                   residentBytes(workers_[i].process) > mostResidentBytes()) {
          workers_[i].overgrown = true;
          kill(workers_[i].process, SIGKILL);
        }
      }
    }
    return std::move(finished_.extract(index).mapped());
  }

 private:
  struct Worker {
    pid_t process = 0;
    std::optional<Channel> channel;  // It is sent the index of a file, and answers with a Verdict.
    std::size_t file = 0;
    Clock::time_point since;
    bool overgrown = false;
  };

  // Besides its buffers, a launch has its threads' stacks and the checkers' state.
  std::uint64_t mostResidentBytes() const {
    return arguments_.options.memoryLimit / 2 * 3 + (std::uint64_t{256} << 20);
  }

  [[noreturn]] void serve(const Channel& channel) {
    for (Worker& other : workers_) other.channel.reset();
    // Kernels that print a great deal write to stdout themselves.
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    std::signal(SIGALRM, SIG_DFL);
    setStoppingAction(SIG_DFL);
    Replayer replayer(arguments_, configuration_);
    const std::uint64_t seconds =
        arguments_.timeoutSeconds * (1 + std::uint64_t{arguments_.options.repeat});
    while (const std::optional<Message> request = channel.receive()) {
      if (seconds != 0) alarm(std::min<std::uint64_t>(seconds + kSecondsToReport, INT32_MAX));
      const checkpoint::Bytes answer =
          checkpoint::encode(replayer.replay(files_[std::stoull(request->front())]));
      alarm(0);
      channel.send({std::string(reinterpret_cast<const char*>(answer.data()), answer.size())});
    }
    std::exit(0);
  }

  void start(Worker& worker) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) failToStart();
    worker.channel.emplace(ends[0]);
    const Channel other(ends[1]);
    worker.process = forkChild(SIGKILL);
    if (worker.process == 0) serve(other);
  }

  void assign(Worker& worker, std::size_t file) {
    if (worker.process == 0) start(worker);
    worker.file = file;
    worker.since = Clock::now();
    worker.channel->send({std::to_string(file)});
  }

  static Ending reap(Worker& worker) {
    worker.channel.reset();
    return worker.process != 0 ? awaitChild(std::exchange(worker.process, 0)) : Ending{};
  }

  std::string causeOfDeath(const Ending& ending, const Worker& worker) const {
    if (worker.overgrown) {
      return fmt::format("it took more than {} MB of memory; see --memory-limit",
                         mostResidentBytes() >> 20);
    }
    if (ending.signal != 0 && ending.signal != SIGALRM)
      return fmt::format("its process was killed: {}", strsignal(ending.signal));
    const std::chrono::seconds limit(arguments_.timeoutSeconds);
    if (ending.signal == 0 && (limit.count() == 0 || Clock::now() - worker.since < limit))
      return fmt::format("its process ended with status {}", ending.status);
    return fmt::format("it did not finish within {}; see --timeout",
                       counted(limit.count(), "second"));
  }

  void collect(Worker& worker) {
    if (const std::optional<Message> answer = worker.channel->receive()) {
      finished_[worker.file] =
          checkpoint::decode<Verdict>(std::as_bytes(std::span(answer->front())));
    } else {
      const Ending ending = reap(worker);
      if (ending.status == kWantsSuccessor) return assign(worker, worker.file);
      finished_[worker.file] = {.status = Verdict::Status::Failed,
                                .reasons = {causeOfDeath(ending, worker)}};
      worker.overgrown = false;
    }
    if (next_ < files_.size()) return assign(worker, next_++);
    reap(worker);
  }

  const std::vector<std::string>& files_;
  const ReplayArguments& arguments_;
  const Configuration& configuration_;
  std::vector<Worker> workers_;
  std::size_t next_ = 0;
  std::map<std::size_t, Verdict> finished_;
};

}  // namespace

int replayInWorkers(const std::vector<std::string>& files, const ReplayArguments& arguments,
                    const Configuration& configuration,
                    const std::function<void(std::size_t, Verdict)>& done) {
  std::signal(SIGCHLD, SIG_DFL);
  setStoppingAction([](int signal) { stoppingSignal = signal; });
  Pool pool(files, arguments, configuration);
  for (std::size_t index = 0; index < files.size(); ++index) {
    std::optional<Verdict> verdict = pool.take(index);
    if (!verdict) break;
    done(index, std::move(*verdict));
  }
  return stoppingSignal;
}

}  // namespace ocelot::tools
