// The threads that run busy streams.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace ocelot::runtime {

// Starts the job at once, on an idle thread or a new one.
void runOnThread(std::function<void()> job);

// False if some job is still running when the time is up.
bool waitForIdleThreads(std::chrono::milliseconds patience);

// Waits for about as long as going to sleep and being woken would take. Spinning for longer would
// take a core from the workers.
template <class Condition>
bool spinUntil(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(40);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

// For a condition whose change nobody announces.
template <class Condition>
void pollUntil(const Condition& condition) {
  while (!spinUntil(condition)) std::this_thread::sleep_for(std::chrono::microseconds(500));
}

}  // namespace ocelot::runtime
