#include "executive/recording/touched_buffer.h"

#include <utility>

#include "executive/memory/mapping.h"

namespace ocelot::executive {
namespace {

constexpr std::uint64_t kGranule = 32, kChunk = std::uint64_t{64} << 10;
constexpr std::uint64_t kSmallBuffer = 4096;  // Taken whole.
// Telling is slow, so a launch that keeps at it gets wider windows.
constexpr std::uint64_t kMostFineTouches = 1 << 12, kMostExactTouches = 1 << 13;
// It gets them sooner if it keeps to a few chunks, which then cost less than following it does.
constexpr std::uint64_t kFreeSlowAccesses = 512, kSlowAccessesPerChunk = 64;

MemoryRange widened(MemoryRange range, std::uint64_t unit, std::uint64_t limit) {
  const std::uint64_t begin = range.offset / unit * unit;
  return {begin, std::min(alignUp(range.end(), unit), limit) - begin};
}

bool isHostVisible(AllocationKind kind) {
  return kind == AllocationKind::Managed || kind == AllocationKind::Pinned ||
         kind == AllocationKind::Registered;
}

}  // namespace

TouchedBuffer::TouchedBuffer(const BufferInfo& info, const std::byte* bytes,
                             LaunchRecording& recording)
    : address_(info.address),
      size_(info.size),
      hostVisible_(isHostVisible(info.kind)),
      bytes_(bytes),
      recording_(recording),
      fine_(hostVisible_ || size_ > kSmallBuffer) {
  if (hostVisible_) host_.emplace(bytes_, saved_);
}

TouchedBuffer::Window TouchedBuffer::touch(MemoryRange range, const Touch& touch,
                                           bool launchPolls) {
  std::unique_lock lock(mutex_);
  written_ = written_ || touch.writes();
  if (fine_ && staysFine(range)) return touchFinely(range, touch, launchPolls);
  leaveFineTracking();
  handOverChunks(range, lock);
  return {handedOver_.runAround(range.offset), written_};
}

void TouchedBuffer::touchAll(bool writes) {
  std::unique_lock lock(mutex_);
  written_ = written_ || writes;
  leaveFineTracking();
  handOverChunks({0, size_}, lock);
}

bool TouchedBuffer::staysFine(MemoryRange range) const {
  std::uint64_t total = saved_.size();
  saved_.ranges().forEachGap(widened(range, kGranule, size_),
                             [&](MemoryRange gap) { total += gap.size; });
  if (host_) return total <= kChunk;
  return total <= std::min(kChunk, size_ / 2) && fineTouches_ < kMostFineTouches &&
         slowAccesses_ < std::max(kFreeSlowAccesses, kSlowAccessesPerChunk * fineChunks_.size());
}

TouchedBuffer::Window TouchedBuffer::touchFinely(MemoryRange range, const Touch& touch,
                                                 bool launchPolls) {
  saved_.save(widened(range, kGranule, size_), bytes_);
  fineChunks_.insert(range.offset / kChunk);
  if (++fineTouches_ > kMostExactTouches && host_ && !launchPolls) {
    changedByHost_ = host_->affectLaunch();
    host_.reset();
  }
  if (host_) host_->note(range, touch);
  if (host_ && launchPolls) return {};
  return {saved_.ranges().runAround(range.offset), written_ && !host_};
}

void TouchedBuffer::leaveFineTracking() {
  if (host_) changedByHost_ = host_->affectLaunch();
  host_.reset();
  fine_ = false;
}

// Workers hand over different chunks at once. What was saved finely may have changed since.
void TouchedBuffer::handOverChunks(MemoryRange range, std::unique_lock<std::mutex>& lock) {
  for (std::uint64_t offset = range.offset / kChunk * kChunk; offset < range.end();
       offset += kChunk) {
    progress_.wait(lock, [&] { return !beingHandedOver_.contains(offset); });
    const MemoryRange chunk{offset, std::min(kChunk, size_ - offset)};
    if (handedOver_.overlaps(chunk)) continue;
    beingHandedOver_.insert(offset);
    lock.unlock();
    std::span bytes(bytes_ + offset, chunk.size);
    std::vector<std::byte> original;
    if (saved_.ranges().overlaps(chunk)) {
      original.assign(bytes.begin(), bytes.end());
      saved_.restore(chunk, original.data());
      bytes = original;
    }
    recording_.before({address_, {&chunk, 1}, bytes});
    lock.lock();
    beingHandedOver_.erase(offset);
    handedOver_.add(chunk);
    progress_.notify_all();
  }
}

void TouchedBuffer::finish(bool withResults) {
  std::unique_lock lock(mutex_);
  if (host_) changedByHost_ = host_->affectLaunch();
  if (fine_) return finishFine(withResults);
  for (const MemoryRange& run : saved_.ranges().runs()) handOverChunks(run, lock);
  if (!withResults || !written_) return;
  for (const MemoryRange& run : handedOver_.runs()) {
    for (std::uint64_t offset = run.offset; offset < run.end(); offset += kChunk) {
      const MemoryRange chunk{offset, std::min(kChunk, run.end() - offset)};
      recording_.after({address_, {&chunk, 1}, {bytes_ + offset, chunk.size}});
    }
  }
}

void TouchedBuffer::finishFine(bool withResults) {
  const std::vector<MemoryRange> runs = saved_.ranges().runs();
  if (runs.empty()) return;
  std::vector<std::byte> bytes(saved_.size());
  const auto forEachRun = [&](auto fill) {
    std::byte* to = bytes.data();
    for (const MemoryRange& run : runs) fill(run, std::exchange(to, to + run.size));
  };
  forEachRun([&](MemoryRange run, std::byte* to) { saved_.restore(run, to); });
  recording_.before({address_, runs, bytes});
  if (!withResults || !written_) return;
  forEachRun([&](MemoryRange run, std::byte* to) {
    std::memcpy(to, bytes_ + run.offset, run.size);
    if (!host_) return;
    host_->written().forEachGap(run, [&](MemoryRange unwritten) {
      saved_.restore(unwritten, to + (unwritten.offset - run.offset));
    });
  });
  recording_.after({address_, runs, bytes});
}

std::vector<MemoryRange> TouchedBuffer::touched() const {
  const std::lock_guard lock(mutex_);
  std::vector<MemoryRange> runs = saved_.ranges().runs();
  for (const MemoryRange& run : handedOver_.runs()) runs.push_back(run);
  return runs;
}

bool TouchedBuffer::written() const {
  const std::lock_guard lock(mutex_);
  return written_;
}

bool TouchedBuffer::changedByHost() const {
  const std::lock_guard lock(mutex_);
  return changedByHost_;
}

bool TouchedBuffer::escapedWatch() const {
  const std::lock_guard lock(mutex_);
  return hostVisible_ && !host_;
}

}  // namespace ocelot::executive
