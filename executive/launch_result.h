#pragma once

#include <cstdint>
#include <string>

namespace ocelot::executive {

// Every outcome but Success is a sticky error on a GPU.
enum class LaunchStatus : std::uint8_t {
  Success,
  IllegalAddress,
  MisalignedAddress,
  InvalidProgramCounter,
  IllegalInstruction,
  StackOverflow,
  Assert,
  Failure,  // trap, brkpt, or a deadlock.
};

struct LaunchResult {
  LaunchStatus status = LaunchStatus::Success;
  // One line that says what went wrong and where. Empty if the user has been told in another way:
  // by a generator that got the fault, or by the text of a failed assert.
  std::string message;
  bool deadlocked = false;  // The generators know. On a GPU the launch would never have ended.
};

}  // namespace ocelot::executive
