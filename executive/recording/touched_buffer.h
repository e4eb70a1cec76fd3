#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

#include "executive/recording/host_changes.h"

namespace ocelot::executive {

// What one launch has touched of one buffer. While that is little, it is known to 32 bytes and
// becomes one piece at the end. Beyond that each aligned 64 KB is a piece, handed over just before
// its first access, so that equal contents make equal pieces in every launch. Thread-safe.
class TouchedBuffer {
 public:
  // Where the launch may go on without telling.
  struct Window {
    MemoryRange range;
    bool writable = false;
  };

  TouchedBuffer(const BufferInfo& info, const std::byte* bytes, LaunchRecording& recording);

  // Just before an access. `launchPolls` says that the launch may be waiting for someone.
  Window touch(MemoryRange range, const Touch& touch, bool launchPolls);
  // A warp's access has taken the slow path for this buffer.
  void countSlowAccess() { slowAccesses_.fetch_add(1, std::memory_order_relaxed); }
  void touchAll(bool writes);

  // Hands over the remaining pieces, and if asked, what may have changed.
  void finish(bool withResults);

  std::vector<MemoryRange> touched() const;
  bool written() const;
  bool changedByHost() const;
  // Whether the host could have changed it without changedByHost() knowing.
  bool escapedWatch() const;

 private:
  bool staysFine(MemoryRange range) const;
  Window touchFinely(MemoryRange range, const Touch& touch, bool launchPolls);
  void leaveFineTracking();
  void handOverChunks(MemoryRange range, std::unique_lock<std::mutex>& lock);
  void finishFine(bool withResults);

  const Address address_;
  const std::uint64_t size_;
  const bool hostVisible_;
  const std::byte* const bytes_;
  LaunchRecording& recording_;

  mutable std::mutex mutex_;
  bool fine_, written_ = false;
  std::uint64_t fineTouches_ = 0;
  std::atomic<std::uint64_t> slowAccesses_ = 0;
  std::set<std::uint64_t> fineChunks_;
  SavedBytes saved_;
  std::optional<HostChanges> host_;  // For as long as every write is seen.
  bool changedByHost_ = false;

  RangeSet handedOver_;
  std::set<std::uint64_t> beingHandedOver_;
  std::condition_variable progress_;
};

}  // namespace ocelot::executive
