#include "executive/memory/pool_marks.h"

#include <algorithm>
#include <mutex>

namespace ocelot::executive {
namespace {

using Piece = PoolMarks::Piece;

bool holds(const Piece& range, Address address, std::uint64_t bytes) {
  const std::uint64_t offset = address - range.begin;
  return offset < range.size && bytes <= range.size - offset;
}

const Piece* lastBefore(const std::map<Address, Piece>& ranges, Address end) {
  const auto after = ranges.lower_bound(end);
  return after == ranges.begin() ? nullptr : &std::prev(after)->second;
}

const Piece* lastOverlapping(const std::map<Address, Piece>& ranges, Address begin,
                             std::uint64_t size) {
  const Piece* last = lastBefore(ranges, begin + size);
  return last != nullptr && last->begin + last->size > begin ? last : nullptr;
}

void eraseOverlapping(std::map<Address, Piece>& ranges, Address begin, std::uint64_t size) {
  while (const Piece* range = lastOverlapping(ranges, begin, size))
    ranges.erase(Address{range->begin});
}

}  // namespace

void PoolMarks::addPool(Address begin, std::uint64_t size, Settled settled) {
  if (size == 0) return;
  const std::unique_lock lock(mutex_);
  eraseOverlapping(pools_, begin, size);
  eraseOverlapping(pieces_, begin, size);
  pools_[begin] = {begin, size};
  pending_.push_back({{begin, size}, std::move(settled)});
  used_ = true;
}

void PoolMarks::removePools(Address begin, std::uint64_t size) {
  if (!used_) return;
  const std::unique_lock lock(mutex_);
  for (auto pool = pools_.lower_bound(begin); pool != pools_.end() && pool->first - begin < size;
       pool = pools_.erase(pool)) {
    eraseOverlapping(pieces_, pool->first, pool->second.size);
  }
}

void PoolMarks::addPiece(Address begin, std::uint64_t size) {
  const std::unique_lock lock(mutex_);
  if (size == 0 || lastOverlapping(pools_, begin, size) == nullptr) return;
  eraseOverlapping(pieces_, begin, size);
  pieces_[begin] = {begin, size};
}

void PoolMarks::releasePiece(Address begin, Settled settled) {
  const std::unique_lock lock(mutex_);
  const auto piece = pieces_.find(begin);
  if (piece == pieces_.end() || piece->second.released) return;
  piece->second.released = true;
  if (!settled()) pending_.push_back({piece->second, std::move(settled)});
}

bool PoolMarks::settle() {
  if (!used_) return false;
  const std::unique_lock lock(mutex_);
  std::erase_if(pending_, [](const Change& change) { return change.settled(); });
  return !pools_.empty();
}

bool PoolMarks::overlapsPool(Address begin, std::uint64_t size) const {
  const std::shared_lock lock(mutex_);
  return lastOverlapping(pools_, begin, size) != nullptr;
}

bool PoolMarks::isPending(Address address, std::uint64_t bytes) const {
  return std::ranges::any_of(
      pending_, [&](const Change& change) { return holds(change.range, address, bytes); });
}

std::optional<Piece> PoolMarks::pieceAt(Address address) const {
  const std::shared_lock lock(mutex_);
  const Piece* piece = lastOverlapping(pieces_, address, 1);
  return piece != nullptr && !isPending(address, 1) ? std::optional(*piece) : std::nullopt;
}

std::optional<Piece> PoolMarks::objectTo(Address address, std::uint64_t bytes) const {
  const std::shared_lock lock(mutex_);
  const Piece* pool = lastOverlapping(pools_, address, 1);
  if (pool == nullptr) return std::nullopt;
  const Piece* piece = lastBefore(pieces_, address + 1);
  if (piece != nullptr && !piece->released && holds(*piece, address, bytes)) return std::nullopt;
  if (isPending(address, bytes)) return std::nullopt;
  return piece != nullptr && piece->begin >= pool->begin ? *piece : Piece{pool->begin};
}

PoolMarks& poolMarks() {
  static PoolMarks& marks = *new PoolMarks;
  return marks;
}

}  // namespace ocelot::executive
