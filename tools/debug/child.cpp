#include "tools/debug/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "support/text.h"
#include "tools/exit_status.h"
#include "trace/debugger/protocol.h"

namespace ocelot::debugger {
namespace {

constexpr int kMillisecondsToEnd = 5000, kMillisecondsToSuspend = 2000;
constexpr std::size_t kMostOutputAtOnce = 1 << 20;

std::array<int, 2> openPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) tools::failToStart();
  return ends;
}

// The terminal sends Ctrl-C to the program too, which may install a handler or clear its mask.
void keepInterruptsAway() {
  std::signal(SIGINT, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

// The launcher never calls exec, and would hold the debugger's sockets open.
void closeOwnDescriptors(int except) {
  constexpr int kMostDescriptors = 1024;
  for (int descriptor = STDERR_FILENO + 1; descriptor < kMostDescriptors; ++descriptor) {
    if (descriptor != except && fcntl(descriptor, F_GETFD) == FD_CLOEXEC) close(descriptor);
  }
}

// Until then, it could still take a line from the terminal.
void awaitSuspension(pid_t process) {
  for (int waited = 0; waited < kMillisecondsToSuspend; ++waited) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status);
    if (status.empty() || contains(status, ") T ") || contains(status, ") Z ")) return;
    poll(nullptr, 0, 1);
  }
}

void signalDescendants(pid_t parent, int signal) {
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", parent));
  for (pid_t child = 0; children >> child;) {
    kill(child, signal);
    if (signal == SIGSTOP) awaitSuspension(child);
    signalDescendants(child, signal);
  }
}

[[noreturn]] void become(const Target& target, const std::string& socket) {
  int status = tools::kBadUsage;
  try {
    keepInterruptsAway();
    setenv(kSocketVariable, socket.c_str(), 1);
    status = target.run();
  } catch (const std::exception& error) {
    printError(error.what());
  }
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

Child::Child(const Target& target, const std::string& socket, bool capturesStreams) {
  const std::array<int, 2> end = openPipe();
  std::array<int, 2> output{-1, -1}, errors{-1, -1};
  if (capturesStreams) {
    output = openPipe();
    errors = openPipe();
  }
  process_ = tools::forkChild(SIGTERM);
  if (process_ == 0) {
    if (capturesStreams) {
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(output[1], STDOUT_FILENO);
      dup2(errors[1], STDERR_FILENO);
    }
    closeOwnDescriptors(end[1]);
    become(target, socket);
  }
  for (const int descriptor : {end[1], output[1], errors[1]}) close(descriptor);
  end_ = end[0];
  outputs_[0] = output[0];
  outputs_[1] = errors[0];
  for (const int descriptor : outputs_) fcntl(descriptor, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  if (process_ > 0) {
    askToEnd();
    reap();
  }
  for (const int descriptor : {end_, outputs_[0], outputs_[1]}) close(descriptor);
}

std::string Child::takeOutput(bool isError) {
  int& descriptor = outputs_[isError];
  std::string text;
  std::array<char, 4096> piece;
  while (descriptor >= 0 && text.size() < kMostOutputAtOnce) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count == 0) close(std::exchange(descriptor, -1));
    if (count <= 0) break;
    text.append(piece.data(), count);
  }
  return text;
}

void Child::suspend(bool wanted) {
  if (std::exchange(isSuspended_, wanted) != wanted)
    signalDescendants(process_, wanted ? SIGSTOP : SIGCONT);
}

void Child::askToEnd() {
  kill(process_, SIGTERM);
  suspend(false);
}

tools::Ending Child::reap() {
  pollfd end{end_, POLLIN, 0};
  if (poll(&end, 1, kMillisecondsToEnd) <= 0) kill(process_, SIGKILL);
  return tools::awaitChild(std::exchange(process_, 0));
}

}  // namespace ocelot::debugger
