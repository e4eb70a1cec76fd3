// What `ocelot replay` asks of libocelot, and the answer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ocelot/trace/launch_recorder.h"

namespace ocelot::checkpoint {

class CheckpointFile;

struct Tolerance {
  double relative = 0, absolute = 0;
};

struct ReplayOptions {
  Tolerance tolerance;
  std::string elementType;  // Empty if each buffer's is to be inferred.
  unsigned repeat = 0;      // Timed runs after the one that is compared.
  std::uint64_t memoryLimit = 0;
  std::vector<ProgramText> substitutes;  // One replaces the text of each kernel that it defines.
};

struct Verdict {
  enum class Status : std::uint8_t { Passed, Failed, Skipped, Unreadable };

  Status status = Status::Passed;
  std::string kernel;  // Mangled.
  std::uint64_t launch = 0;
  std::vector<std::string> reasons;  // Lines; those that give details start with spaces.
  std::string output;                // What the kernel printed.
  bool substituted = false;
  bool failedAsRecorded = false;
  std::uint64_t findings = 0;
  std::vector<std::uint64_t> nanoseconds;  // Of the compared run, then of the timed ones.
};

// Runs the launch on this process's device. It throws nothing.
using ReplayFunction = void(const CheckpointFile& file, const ReplayOptions& options,
                            Verdict& verdict);
inline constexpr const char* kReplaySymbol = "ocelotInternalReplay";

}  // namespace ocelot::checkpoint
