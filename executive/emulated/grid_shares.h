#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

namespace ocelot::emulated {

// Hands out a grid's clusters. If the grid is cut into several shares, a thread starts on the one
// that it had in the launch before, whose data its cache still holds, and then helps with the
// others.
class GridShares {
 public:
  struct Run {
    std::uint64_t next = 0, end = 0;
  };

  GridShares(std::uint64_t clusters, unsigned shares, unsigned workers);

  // Gives the calling thread's share. The first caller gets the first, so the lowest clusters
  // always make progress.
  unsigned join();
  // The run is empty if none is left.
  Run claim(unsigned own, bool justOne);
  std::uint64_t unclaimed() const;
  // Makes all the clusters unclaimed again.
  void reset();

 private:
  struct alignas(64) Share {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
    std::atomic<bool> joined = false;

    std::uint64_t left() const;
  };

  Run claimFrom(Share& share, bool justOne) const;

  Share only_;
  std::unique_ptr<Share[]> several_;
  std::span<Share> shares_;
  const std::uint64_t runsInWhatIsLeft_;
};

}  // namespace ocelot::emulated
