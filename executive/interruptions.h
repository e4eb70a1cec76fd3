// Ctrl-C and SIGTERM during a long launch, which is given the time to say where it is. At all other
// times the application's actions for these signals are left alone.
#pragma once

namespace ocelot::executive {

// Signals are caught while one of these exists. Thread-safe.
class Interruptions {
 public:
  Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  // The signal that is about to end the process, or 0.
  static int fatal();
  // Whether the application's own handler has been given a SIGINT meanwhile.
  static bool handled();
};

// While a thread works on a launch, a signal does not hold it up.
class UninterruptedThread {
 public:
  UninterruptedThread();
  UninterruptedThread(const UninterruptedThread&) = delete;
  UninterruptedThread& operator=(const UninterruptedThread&) = delete;
  ~UninterruptedThread();
};

}  // namespace ocelot::executive
