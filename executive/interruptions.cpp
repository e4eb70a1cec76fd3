#include "executive/interruptions.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "support/signals.h"

namespace ocelot::executive {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

constexpr unsigned kSecondsToReport = 3;

std::mutex mutex;
unsigned users = 0;
std::atomic<pid_t> catcher = 0;  // The child of a fork has no launches.
std::atomic<int> fatalSignal = 0;
std::atomic<bool> wasHandled = false, forwarding = false;
Action applicationAction;
thread_local unsigned launchesOfThread = 0;

// The application must not go on meanwhile: it could exit before the launch has spoken.
void onFatal(int signal, siginfo_t*, void*) {
  fatalSignal = signal;
  if (catcher == getpid()) {
    if (launchesOfThread != 0) return;
    for (unsigned left = kSecondsToReport; left != 0;) left = sleep(left);
  }
  dieBy(signal);
}

// The application's handler may call the one that it has replaced, which may be this.
void onHandled(int signal, siginfo_t* info, void* context) {
  wasHandled = true;
  if (forwarding.exchange(true)) return;
  if ((applicationAction.sa_flags & SA_SIGINFO) != 0) {
    applicationAction.sa_sigaction(signal, info, context);
  } else {
    applicationAction.sa_handler(signal);
  }
  forwarding = false;
}

Action actionFor(int signal) {
  Action action{};
  sigaction(signal, nullptr, &action);
  return action;
}

void install(int signal, Action action, Handler handler) {
  action.sa_sigaction = handler;
  action.sa_flags |= SA_SIGINFO;
  sigaction(signal, &action, nullptr);
}

void beginCatching(int signal) {
  Action action = actionFor(signal);
  if (action.sa_handler == SIG_DFL) {
    action.sa_flags = SA_RESTART;
    return install(signal, action, onFatal);
  }
  const bool isOurs = action.sa_sigaction == onFatal || action.sa_sigaction == onHandled;
  if (signal != SIGINT || action.sa_handler == SIG_IGN || isOurs) return;
  applicationAction = action;
  forwarding = false;  // This also shows the action to the handler's thread.
  install(signal, action, onHandled);
}

void endCatching(int signal) {
  const Handler current = actionFor(signal).sa_sigaction;
  if (current == onFatal) std::signal(signal, SIG_DFL);
  if (current == onHandled) sigaction(signal, &applicationAction, nullptr);
}

}  // namespace

Interruptions::Interruptions() {
  const std::lock_guard lock(mutex);
  if (users++ != 0) return;
  catcher = getpid();
  wasHandled = false;
  for (const int signal : {SIGINT, SIGTERM}) beginCatching(signal);
}

Interruptions::~Interruptions() {
  const std::lock_guard lock(mutex);
  if (--users != 0) return;
  for (const int signal : {SIGINT, SIGTERM}) endCatching(signal);
  catcher = 0;
  if (fatalSignal != 0) dieBy(fatalSignal);
}

int Interruptions::fatal() { return fatalSignal; }

bool Interruptions::handled() { return wasHandled; }

UninterruptedThread::UninterruptedThread() { ++launchesOfThread; }

UninterruptedThread::~UninterruptedThread() { --launchesOfThread; }

}  // namespace ocelot::executive
