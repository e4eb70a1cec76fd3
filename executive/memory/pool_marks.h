#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "ocelot/trace/basics.h"

namespace ocelot::executive {

// What the application's own allocators have said of their pools. Kernels may use only the pieces
// of a pool that are handed out. Thread-safe.
class PoolMarks {
 public:
  struct Piece {
    Address begin = 0;
    std::uint64_t size = 0;
    bool released = false;
  };
  // Whether the work is done that was submitted before some change, and so may not heed it yet.
  using Settled = std::function<bool()>;

  void addPool(Address begin, std::uint64_t size, Settled settled);
  // Forgets all pools that start in the range, and their pieces.
  void removePools(Address begin, std::uint64_t size);
  void addPiece(Address begin, std::uint64_t size);
  void releasePiece(Address begin, Settled settled);

  // For the start of a launch: applies the changes that are due. False if there is no pool.
  bool settle();
  bool overlapsPool(Address begin, std::uint64_t size) const;
  // Nothing while an earlier piece at that address may still be in use.
  std::optional<Piece> pieceAt(Address address) const;
  // Nothing if the access is allowed; or else the nearest piece before it, which is empty and lies
  // at the pool's start if there is none.
  std::optional<Piece> objectTo(Address address, std::uint64_t bytes) const;

 private:
  struct Change {
    Piece range;
    Settled settled;
  };
  using Ranges = std::map<Address, Piece>;

  bool isPending(Address address, std::uint64_t bytes) const;

  mutable std::shared_mutex mutex_;
  std::atomic<bool> used_ = false;
  Ranges pools_, pieces_;
  std::vector<Change> pending_;  // Ranges that earlier work may still use.
};

PoolMarks& poolMarks();

}  // namespace ocelot::executive
