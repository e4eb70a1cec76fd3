#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "executive/emulated/machine/lanes.h"
#include "ocelot/trace/sync_fault_events.h"

namespace ocelot::emulated {

// Finds out whether a cluster only goes round in circles. First each warp must come back to a
// state that it had before. Then all accesses are watched: none may find a new value or go to a
// new place while the warps come back again and again.
class SpinProbe final : public ClusterState {
 public:
  static bool isWatching(const Warp& warp) {
    return warp.bounds != warp.block->launch->bounds.data();
  }
  // The lanes read a clock, or call the host, and so may go on when all else stays the same.
  static void noteOutsideInput(const Lanes& lanes);

  // After each turn that does not finish the cluster.
  void sample(Cluster& cluster);
  // Of an access while it is watching.
  void note(const Lanes& lanes, const AccessShape& shape, const Located& located, MemorySpace space,
            Address address);
  void finish() override { stopWatching(); }

  bool circles() const { return watchedLaps_ > kLearningLaps; }
  // Whether no thread outside the cluster could ever make a difference.
  bool isDeadlocked() const { return !usesGlobalMemory_ && watchedLaps_ > 2 * kLearningLaps; }
  // Whether the cluster has done a whole lap that began after beginLap().
  bool hasLapped() const { return watchedLaps_ >= lapBegun_ + 2; }
  void beginLap() { lapBegun_ = watchedLaps_; }
  // Where the warp's lanes read memory in their loops.
  std::vector<Wait> readsOf(const Warp& warp) const;

 private:
  // The first may start anywhere in a warp's circle; the second sees all of it.
  static constexpr unsigned kLearningLaps = 2;

  struct Fingerprint {
    std::uint64_t registers = 0, localMemory = 0;
    bool repeated = false;
  };

  void anchor();
  bool allHaveRepeated();
  void startWatching();
  void stopWatching();
  bool isAsBefore(const std::byte* place, std::uint64_t value);

  Cluster* cluster_ = nullptr;
  std::vector<Fingerprint> anchors_;  // For each warp.
  std::uint64_t turns_ = 0, window_ = 16;
  bool watching_ = false, usesGlobalMemory_ = false;
  std::uint64_t watchedLaps_ = 0, lapBegun_ = 0;
  std::vector<Bounds> noBounds_;
  std::unordered_map<const std::byte*, std::uint64_t> seen_;
  std::set<const std::byte*> exposed_;
  std::vector<std::pair<const Warp*, Wait>> reads_;
};

}  // namespace ocelot::emulated
