// Puts a race into words.
#pragma once

#include <mutex>
#include <set>

#include "ocelot/trace/generator.h"
#include "trace/race_detector/sites.h"

namespace ocelot::trace::race {

struct Race {
  const AccessEvent& event;  // The later access.
  const Site &earlier, &later;
  std::uint64_t earlierCluster;
  unsigned earlierRank, earlierThread;
  unsigned lane;
  Address address;  // The first byte that both access.
  Scope distance;   // The narrowest that holds both threads.
  bool inOneWarp;
  bool sameValue;
  bool lacksOnlyAcquire;  // The later thread has seen a flag that was released after the earlier.
  bool hasReadFlags;      // Its cluster has used the value of a strong access to global memory.
};

// Thread-safe.
class Reporter {
 public:
  Reporter(GeneratorServices& services, bool ignoresIrrelevantWrites)
      : services_(services), ignoresIrrelevantWrites_(ignoresIrrelevantWrites) {}

  bool ignoresIrrelevantWrites() const { return ignoresIrrelevantWrites_; }
  // In any launch.
  bool hasReported(const Site& a, const Site& b);
  void report(const Race& race);

 private:
  GeneratorServices& services_;
  const bool ignoresIrrelevantWrites_;
  std::mutex mutex_;
  std::set<std::uint64_t> reported_;
};

}  // namespace ocelot::trace::race
