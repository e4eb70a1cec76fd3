#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "executive/recording/saved_bytes.h"

namespace ocelot {
class InstructionInfo;
}

namespace ocelot::executive {

struct Touch {
  AccessKind kind = AccessKind::Read;
  const InstructionInfo* instruction = nullptr;  // Null if no instruction is responsible.

  bool writes() const { return kind != AccessKind::Read; }
};

// Tells a launch's writes from the host's, in a buffer that both can reach.
class HostChanges {
 public:
  HostChanges(const std::byte* buffer, const SavedBytes& saved) : buffer_(buffer), saved_(saved) {}

  // Just before the access. Its bytes must have been saved.
  void note(MemoryRange range, const Touch& touch);
  // Whether the host has changed something that the launch has read.
  bool affectLaunch() const;
  const RangeSet& written() const { return written_; }

 private:
  // A word that one instruction reads again and again.
  struct Poll {
    const InstructionInfo* instruction = nullptr;
    std::uint64_t size = 0, value = 0;
    unsigned repeats = 0;
    bool atomic = false;
  };

  bool differsFromSaved(MemoryRange range) const;
  void notePoll(MemoryRange range, const Touch& touch);
  bool wasAnswered(std::uint64_t offset, const Poll& poll) const;

  const std::byte* buffer_;
  const SavedBytes& saved_;
  RangeSet read_, written_;
  std::unordered_map<std::uint64_t, Poll> polls_;
  bool noticed_ = false;
};

}  // namespace ocelot::executive
