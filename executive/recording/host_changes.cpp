#include "executive/recording/host_changes.h"

#include "ocelot/trace/instruction_info.h"

namespace ocelot::executive {
namespace {

// After this many equal values, the launch's last write to the word has surely landed.
constexpr unsigned kSettledRepeats = 64;

std::uint64_t wordAt(const std::byte* place, std::uint64_t size) {
  std::uint64_t word = 0;
  std::memcpy(&word, place, size);
  return word;
}

}  // namespace

void HostChanges::note(MemoryRange range, const Touch& touch) {
  if (touch.kind != AccessKind::Write) {
    noticed_ = noticed_ || differsFromSaved(range);
    read_.add(range);
  }
  notePoll(range, touch);
  if (touch.writes()) written_.add(range);
}

bool HostChanges::affectLaunch() const {
  return noticed_ ||
         std::ranges::any_of(read_.runs(), [&](auto run) { return differsFromSaved(run); }) ||
         std::ranges::any_of(polls_, [&](auto& at) { return wasAnswered(at.first, at.second); });
}

bool HostChanges::differsFromSaved(MemoryRange range) const {
  bool differs = false;
  written_.forEachGap(range, [&](MemoryRange unwritten) {
    std::vector<std::byte> saved(unwritten.size);
    saved_.restore(unwritten, saved.data());
    differs = differs || std::memcmp(saved.data(), buffer_ + unwritten.offset, saved.size()) != 0;
  });
  return differs;
}

// The value that the launch wrote to a word is not known, but one that it then waits on is.
void HostChanges::notePoll(MemoryRange range, const Touch& touch) {
  const bool atomic = touch.kind == AccessKind::Atomic;
  const bool mayPoll = touch.kind != AccessKind::Write && touch.instruction != nullptr &&
                       range.size <= sizeof(Poll::value);
  const auto known = polls_.find(range.offset);
  if (mayPoll && known != polls_.end() && known->second.instruction == touch.instruction) {
    Poll& poll = known->second;
    noticed_ = noticed_ || wasAnswered(range.offset, poll);
    const std::uint64_t value = wordAt(buffer_ + range.offset, poll.size);
    poll.repeats = value == poll.value ? std::min(poll.repeats + 1, kSettledRepeats) : 0;
    poll.value = value;
    return;
  }
  if (touch.writes()) {
    std::erase_if(polls_, [&](const auto& at) {
      return at.first < range.end() && at.first + at.second.size > range.offset;
    });
  }
  constexpr std::size_t kMostPolls = 64;
  if (!mayPoll || !(atomic || written_.overlaps(range))) return;
  if (polls_.size() >= kMostPolls) polls_.clear();
  polls_[range.offset] = {touch.instruction, range.size, wordAt(buffer_ + range.offset, range.size),
                          0, atomic};
}

// An atomic may have changed the word itself. Only one that has the system's scope is suspected.
bool HostChanges::wasAnswered(std::uint64_t offset, const Poll& poll) const {
  return poll.repeats >= kSettledRepeats && wordAt(buffer_ + offset, poll.size) != poll.value &&
         (!poll.atomic || poll.instruction->text().find(".sys") != std::string::npos);
}

}  // namespace ocelot::executive
