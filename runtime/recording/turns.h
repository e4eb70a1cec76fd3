#pragma once

#include <vector>

#include "executive/recording/footprint.h"

namespace ocelot::runtime {

// While a launch is recorded, no other work of any stream runs, so that all changes to its memory
// are its own. Work that has waited long goes ahead, since it may be what the other is waiting for;
// each then learns what the other has touched.
class Turn {
 public:
  // A launch that is recorded.
  explicit Turn(const executive::Footprint& footprint) : footprint_(&footprint) { begin(); }
  // A copy or a fill. With `waits` false it begins at once.
  Turn(std::vector<executive::TouchedSpan> spans, bool waits) : spans_(std::move(spans)) {
    begin(waits);
  }
  // A launch that is not recorded.
  Turn() { begin(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { end(); }

  void end();
  // These two, once it has ended.
  bool collided() const;
  bool metUnknownWork() const { return metUnknownWork_; }

 private:
  void begin(bool waits = true);
  bool mayWaitForOthers() const;
  void meet(const Turn& other);

  const executive::Footprint* const footprint_ = nullptr;
  const std::vector<executive::TouchedSpan> spans_;
  std::vector<executive::TouchedSpan> others_;
  bool running_ = false, overtaken_ = false, metUnknownWork_ = false;
};

}  // namespace ocelot::runtime
