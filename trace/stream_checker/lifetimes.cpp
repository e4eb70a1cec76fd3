#include "trace/stream_checker/lifetimes.h"

#include <utility>

namespace ocelot::trace {
namespace {

// Work that used the memory may end after it has gone, so some of the past is kept.
constexpr std::size_t kMostReleased = 1024;
constexpr std::ptrdiff_t kMostPastLives = 8;

}  // namespace

Lifetimes::Buffer* Lifetimes::bufferAt(Address address) {
  const auto after = buffers_.upper_bound(address);
  if (after == buffers_.begin()) return nullptr;
  Buffer& buffer = std::prev(after)->second;
  return address < buffer.end ? &buffer : nullptr;
}

// The one that was the latest when the work was submitted. A graph may name its memory in a node
// that comes before the allocation.
Lifetimes::Life* Lifetimes::lifeOf(Buffer& buffer, const Work& work) {
  const auto later = buffer.lives.upper_bound(work.id);
  if (later != buffer.lives.begin()) return &std::prev(later)->second;
  return buffer.hasLostLives ? nullptr : &later->second;
}

void Lifetimes::submitted(const std::shared_ptr<const Work>& work, const Box& memory) {
  if (work->kind != WorkKind::Allocate && work->kind != WorkKind::Free) return;
  Buffer& buffer = buffers_[memory.address];
  buffer.end = memory.end();
  if (work->kind == WorkKind::Allocate) {
    buffer.lives[work->id].allocation = work;
    return;
  }
  Life& life = buffer.lives.empty() ? buffer.lives[0] : buffer.lives.rbegin()->second;
  life.free = work;
}

void Lifetimes::begins(const Work& work, Address address) {
  if (work.kind != WorkKind::Allocate && work.kind != WorkKind::Free) return;
  Buffer* const buffer = bufferAt(address);
  Life* const life = buffer != nullptr ? lifeOf(*buffer, work) : nullptr;
  if (life == nullptr) return;
  if (work.kind == WorkKind::Free) {
    life->freeHasBegun = true;
    if (life->allocation && !life->usedEarly && !life->allocation->precedes(work)) {
      findings_.reportEarlyUse({life->free, Use::Write, nullptr}, life->allocation, address);
    }
    for (const User& user : std::exchange(life->users, {})) checkAgainstFree(user, *life);
    return;
  }
  auto& lives = buffer->lives;
  while (std::distance(lives.begin(), lives.find(work.id)) > kMostPastLives) {
    lives.erase(lives.begin());
    buffer->hasLostLives = true;
  }
}

void Lifetimes::used(const Access& access, Address address) {
  Buffer* const buffer = bufferAt(address);
  Life* const life = buffer != nullptr ? lifeOf(*buffer, *access.work) : nullptr;
  if (life == nullptr) return;
  if (life->allocation && !life->allocation->precedes(*access.work)) {
    life->usedEarly = true;
    findings_.reportEarlyUse(access, life->allocation, address);
  }
  if (life->freeHasBegun) return checkAgainstFree({access, address}, *life);
  for (User& user : life->users) {
    if (user.access.work->stamp.chain != access.work->stamp.chain) continue;
    if (user.access.work != access.work) user = {access, address};
    return;
  }
  life->users.push_back({access, address});
}

void Lifetimes::checkAgainstFree(const User& user, const Life& life) {
  const Work& work = *user.access.work;
  if (work.precedes(*life.free)) return;
  // A kernel that is only known to have been given the pointer would have faulted if it used it.
  const bool isGone = life.free->precedes(work) && !(life.allocation && life.allocation->inGraph);
  if (!isGone) findings_.reportLateUse(user.access, life.free, user.address);
}

void Lifetimes::allocated(Address begin, Address end) {
  auto first = buffers_.lower_bound(begin);
  if (first != buffers_.begin() && std::prev(first)->second.end > begin) --first;
  buffers_.erase(first, buffers_.lower_bound(end));
}

void Lifetimes::released(Address address) {
  Buffer* const buffer = bufferAt(address);
  if (buffer == nullptr) return;
  buffer->released = true;
  released_.push_back(address);
  if (released_.size() <= kMostReleased) return;
  const auto oldest = buffers_.find(released_.front());
  if (oldest != buffers_.end() && oldest->second.released) buffers_.erase(oldest);
  released_.pop_front();
}

}  // namespace ocelot::trace
