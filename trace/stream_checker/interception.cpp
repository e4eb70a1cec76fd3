#include "trace/stream_checker/interception.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

namespace ocelot::trace::interception {
namespace {

constexpr int kLastSignal = 64;
using Mask = std::uint64_t;  // The kernel's.

constexpr Mask bitOf(int signal) { return Mask{1} << (signal - 1); }
constexpr Mask kOurs = bitOf(SIGSEGV) | bitOf(SIGTRAP) | bitOf(SIGSYS);

// The kernel's, because sanitizers wrap sigaction and the C library keeps some signals from it.
struct Action {
  void* handler;
  unsigned long flags;
  void* restorer;
  Mask mask;
};

Action exchangeAction(int signal, const Action* action) {
  Action old{};
  syscall(SYS_rt_sigaction, signal, action, &old, sizeof(Mask));
  return old;
}

Mask bitsOf(const sigset_t& set) {
  Mask mask = 0;
  std::memcpy(&mask, &set, sizeof mask);
  return mask;
}

// The kernel reads it at each of the thread's system calls.
thread_local std::atomic<char> selector = SYSCALL_DISPATCH_FILTER_ALLOW;

std::atomic<std::atomic<char>*> owner = nullptr;
Mask changed = 0;
std::array<Action, kLastSignal + 1> saved;

// The C library's code that returns from a handler, which must not be stopped.
void* restorer = nullptr;
constexpr std::size_t kRestorerBytes = 16;
constexpr unsigned long kHasRestorer = 0x04000000;

bool dispatchSystemCalls() {
  return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, restorer, kRestorerBytes,
               &selector) == 0;
}

std::string_view readFile(int folder, const char* path, std::span<char> buffer) {
  const int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t bytes = read(file, buffer.data(), buffer.size());
  close(file);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

// Ocelot's own, or waiting on a futex with no timeout: "202 ADDRESS OPERATION VALUE 0x0 ...".
bool isHarmless(int thread) {
  std::array<char, 128> buffer;
  const std::string_view name = readFile(thread, "comm", buffer);
  if (name.empty() || name.starts_with("ocelot-")) return true;
  std::string_view call = readFile(thread, "syscall", buffer);
  static_assert(SYS_futex == 202);
  if (!call.starts_with("202 ")) return false;
  for (int skipped = 0; skipped < 4; ++skipped) call.remove_prefix(call.find(' ') + 1);
  return call.starts_with("0x0 ");
}

bool otherThreadsAreHarmless(std::int64_t& cost) {
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  const pid_t self = gettid();
  bool harmless = true;
  alignas(dirent64) std::array<char, 1024> entries;
  for (ssize_t bytes = 0;
       harmless && (bytes = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t offset = 0; harmless && offset < bytes;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(&entries[offset]);
      offset += entry.d_reclen;
      if (entry.d_name[0] == '.' || std::atoi(entry.d_name) == self) continue;
      ++cost;
      const int thread = openat(folder, entry.d_name, O_PATH | O_CLOEXEC);
      if (thread < 0) continue;
      harmless = isHarmless(thread);
      close(thread);
    }
  }
  close(folder);
  return harmless;
}

bool isUnderAnotherTool() {
  std::array<char, 1024> buffer;
  const char* const preloaded = std::getenv("LD_PRELOAD");
  return readFile(AT_FDCWD, "/proc/self/status", buffer).find("TracerPid:\t0\n") ==
             std::string_view::npos ||
         (preloaded != nullptr && std::strstr(preloaded, "vgpreload") != nullptr) ||
         dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

void findRestorer() {
  const Action original = exchangeAction(SIGSYS, nullptr);
  struct sigaction same{};
  sigaction(SIGSYS, nullptr, &same);
  sigaction(SIGSYS, &same, nullptr);
  restorer = exchangeAction(SIGSYS, &original).restorer;
}

}  // namespace

bool isPossible() {
  static const bool possible = [] {
    if (isUnderAnotherTool()) return false;
    findRestorer();
    return restorer != nullptr && dispatchSystemCalls();
  }();
  return possible;
}

bool begin(Handler handler, const sigset_t& mask, std::int64_t& cost) {
  if (isActive() || (bitsOf(mask) & kOurs) != 0) return false;
  if (!otherThreadsAreHarmless(cost) || !dispatchSystemCalls()) return false;
  const Action ours{reinterpret_cast<void*>(handler), SA_SIGINFO | kHasRestorer, restorer,
                    ~Mask{0}};
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    const bool isOurs = (bitOf(signal) & kOurs) != 0;
    Action action = saved[signal] = exchangeAction(signal, isOurs ? &ours : nullptr);
    // The system would kill a handler that has our signals blocked at its first system call.
    const bool blocksOurs = !isOurs && (action.mask & kOurs) != 0 &&
                            action.handler != reinterpret_cast<void*>(SIG_DFL) &&
                            action.handler != reinterpret_cast<void*>(SIG_IGN);
    action.mask &= ~kOurs;
    if (blocksOurs) exchangeAction(signal, &action);
    if (isOurs || blocksOurs) changed |= bitOf(signal);
  }
  owner = &selector;
  return true;
}

void end() {
  std::atomic<char>* const was = owner.exchange(nullptr);
  if (was == nullptr) return;
  *was = SYSCALL_DISPATCH_FILTER_ALLOW;
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    if ((changed & bitOf(signal)) == 0) continue;
    const Action replaced = exchangeAction(signal, &saved[signal]);
    // It has run meanwhile, and was meant to run once.
    if (replaced.handler == reinterpret_cast<void*>(SIG_DFL)) exchangeAction(signal, &replaced);
  }
  changed = 0;
}

bool isActive() { return owner != nullptr; }

bool isThisThread() { return owner == &selector; }

QuietScope::QuietScope() {
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask_);
}

QuietScope::~QuietScope() {
  setMask(mask_);
  if (isThisThread()) selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

sigset_t presentMask() {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  return mask;
}

void setMask(const sigset_t& mask) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof(Mask));
}

void blockOtherSignals(sigset_t& mask) {
  const Mask others = ~(kOurs | bitOf(SIGFPE) | bitOf(SIGBUS) | bitOf(SIGILL));
  std::memcpy(&mask, &others, sizeof others);
}

void copyMask(sigset_t& to, const sigset_t& from) { std::memcpy(&to, &from, sizeof(Mask)); }

}  // namespace ocelot::trace::interception
