// Has one thread's faults, single steps and system calls come to a handler, for a time and without
// the application noticing. The caller serialises the calls. All but isPossible are safe in a
// signal handler.
#pragma once

#include <csignal>
#include <cstdint>

namespace ocelot::trace::interception {

using Handler = void (*)(int signal, siginfo_t* info, void* context);

// False before Linux 5.11, and under tools that need the signals themselves.
bool isPossible();

// For the calling thread, whose signal mask is `mask`. It fails if that blocks the signals, or if
// another thread of the application may run. Adds the number of threads examined to `cost`.
bool begin(Handler handler, const sigset_t& mask, std::int64_t& cost);
// Gives the application its handlers back.
void end();
bool isActive();
bool isThisThread();

// Lets the calling thread make system calls, and holds back its signals.
class QuietScope {
 public:
  QuietScope();
  QuietScope(const QuietScope&) = delete;
  ~QuietScope();

 private:
  sigset_t mask_;
};

sigset_t presentMask();
void setMask(const sigset_t& mask);
// These two change only as much of a sigset_t as a signal's context has.
void blockOtherSignals(sigset_t& mask);
void copyMask(sigset_t& to, const sigset_t& from);

}  // namespace ocelot::trace::interception
