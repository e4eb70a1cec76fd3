#include "tools/run/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <ranges>

#include "tools/exit_status.h"

namespace ocelot::tools {
namespace {

bool isExecutableFile(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

[[noreturn]] void cannotRun(const std::string& name, std::string_view why,
                            int status = kCannotRun) {
  throw StartError(fmt::format("cannot run {}: {}", name, why), status);
}

std::optional<std::string> findOnPath(const std::string& name) {
  const char* variable = std::getenv("PATH");
  const std::string_view folders = variable ? variable : "/bin:/usr/bin";
  for (const auto folder : std::views::split(folders, ':')) {
    std::string path =
        (folder.empty() ? "." : std::string(folder.begin(), folder.end())) + "/" + name;
    if (isExecutableFile(path)) return path;
  }
  return std::nullopt;
}

std::string searchPath(const std::string& name) {
  if (const std::optional<std::string> path = findOnPath(name)) return *path;
  cannotRun(name,
            access(name.c_str(), F_OK) == 0
                ? fmt::format("not found on PATH. For the file in this folder, write ./{}", name)
                : "not found on PATH. Check the name, or give the program's path",
            kNotFound);
}

std::string explainExecFailure(int error) {
  if (error == ENOENT) return "its interpreter was not found. Check its #! line, or its ELF loader";
  if (error == ENOEXEC) return "it is not a program for this machine, nor a script with a #! line";
  return std::strerror(error);
}

sigset_t awaitedSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGPIPE,
                           SIGALRM, SIGTERM, SIGWINCH}) {
    sigaddset(&signals, signal);
  }
  return signals;
}

// Gives the earlier mask.
sigset_t block(const sigset_t& signals) {
  sigset_t earlier;
  sigprocmask(SIG_BLOCK, &signals, &earlier);
  return earlier;
}

bool asksToStop(int signal) {
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

// Blocks the awaited signals. Each child starts with the signal state that this process was given.
pid_t start(const std::string& file, const std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  static const sigset_t givenMask = block(awaitedSignals());
  static const auto givenChildAction = std::signal(SIGCHLD, SIG_DFL);

  int failure[2];  // A pipe that carries errno if exec fails.
  if (pipe2(failure, O_CLOEXEC) != 0) failToStart();
  const pid_t child = forkChild(SIGKILL);  // That signal cannot be passed on.
  if (child == 0) {
    std::signal(SIGCHLD, givenChildAction);
    sigprocmask(SIG_SETMASK, &givenMask, nullptr);
    execv(file.c_str(), argv.data());
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(failure[1], &error, sizeof error);
    _exit(kCannotRun);
  }

  close(failure[1]);
  int error = 0;
  const bool failed = read(failure[0], &error, sizeof error) == sizeof error;
  close(failure[0]);
  if (failed) {
    awaitChild(child);
    cannotRun(file, explainExecFailure(error));
  }
  return child;
}

bool shouldPassOn(const siginfo_t& signal, pid_t child) {
  if (signal.si_signo == SIGCHLD) return false;
  // A terminal's keys reach the whole process group, but a hang-up only the session's leader.
  if (signal.si_code == SI_KERNEL) {
    return signal.si_signo == SIGALRM || (signal.si_signo == SIGHUP && getsid(0) == getpid());
  }
  return signal.si_pid != child && signal.si_pid != getpid();
}

}  // namespace

Ending Ending::of(int waitStatus) {
  if (!WIFSIGNALED(waitStatus)) return {.status = WEXITSTATUS(waitStatus)};
  return {.status = kSignalled + WTERMSIG(waitStatus), .signal = WTERMSIG(waitStatus)};
}

void failToStart() {
  throw StartError(fmt::format("cannot start a process: {}", std::strerror(errno)), kCannotRun);
}

pid_t forkChild(int signalAtEnd) {
  std::fflush(nullptr);  // Or both would write what is buffered.
  const pid_t parent = getpid(), child = fork();
  if (child < 0) failToStart();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, signalAtEnd);
    if (getppid() != parent) _exit(kCannotRun);
  }
  return child;
}

Ending awaitChild(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return Ending::of(status);
}

bool mayBeProgram(const std::string& word) {
  return word.find('/') != std::string::npos || access(word.c_str(), F_OK) == 0 || findOnPath(word);
}

std::string findProgram(const std::string& name) {
  if (name.empty()) cannotRun("''", "the program's name is empty", kNotFound);
  if (name.find('/') == std::string::npos) return searchPath(name);
  if (isExecutableFile(name)) return name;

  struct stat status{};
  if (stat(name.c_str(), &status) != 0) {
    if (errno != ENOENT) cannotRun(name, std::strerror(errno));
    cannotRun(name, "no such file. Check the path, or build the program first", kNotFound);
  }
  if (S_ISDIR(status.st_mode)) cannotRun(name, "it is a folder. Name the program inside it");
  if (name.ends_with(".cu")) {
    cannotRun(name, "it is source code. Compile it with nvcc, and run the result");
  }
  cannotRun(name, "it is not executable. If it is a program, allow that with chmod +x");
}

Ending runChild(const std::string& file, const std::vector<std::string>& arguments) {
  const pid_t child = start(file, arguments);
  const sigset_t awaited = awaitedSignals();
  bool askedToStop = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&awaited, &signal) <= 0) continue;
    if (shouldPassOn(signal, child)) kill(child, signal.si_signo);
    // A child that is suspended could not obey.
    if (signal.si_signo == SIGTERM) kill(child, SIGCONT);
    askedToStop = askedToStop || asksToStop(signal.si_signo);
  }
  Ending ending = Ending::of(status);
  ending.askedToStop = askedToStop;
  return ending;
}

}  // namespace ocelot::tools
