#include "runtime/recording/turns.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace ocelot::runtime {
namespace {

using executive::TouchedSpan;
using namespace std::chrono_literals;

// For work that may be waiting for other work, and for work that shows no sign of it.
constexpr auto kShortPatience = 250ms;
constexpr auto kLongPatience = 10s;

struct Turns {
  std::mutex mutex;
  std::condition_variable ended;
  std::vector<Turn*> running;
  unsigned waiting = 0;
};

Turns& turns() {
  static auto& all = *new Turns;
  return all;
}

}  // namespace

bool Turn::mayWaitForOthers() const {
  return footprint_ != nullptr ? footprint_->polls() : spans_.empty();
}

void Turn::begin(bool waits) {
  Turns& all = turns();
  std::unique_lock lock(all.mutex);
  const auto isInTheWay = [this](const Turn* other) {
    return !other->overtaken_ && (footprint_ != nullptr || other->footprint_ != nullptr);
  };
  for (std::chrono::milliseconds waited = 0ms;
       waits && std::ranges::any_of(all.running, isInTheWay);) {
    ++all.waiting;
    const bool ended = all.ended.wait_for(lock, kShortPatience) == std::cv_status::no_timeout;
    --all.waiting;
    waited = ended ? 0ms : waited + kShortPatience;
    for (Turn* other : all.running) {
      const bool tooLong = waited >= (other->mayWaitForOthers() ? kShortPatience : kLongPatience);
      if (tooLong && isInTheWay(other)) other->overtaken_ = true;
    }
  }
  all.running.push_back(this);
  running_ = true;
}

void Turn::end() {
  if (!std::exchange(running_, false)) return;
  Turns& all = turns();
  const std::lock_guard lock(all.mutex);
  std::erase(all.running, this);
  for (Turn* other : all.running) {
    meet(*other);
    other->meet(*this);
  }
  if (all.waiting != 0) all.ended.notify_all();
}

void Turn::meet(const Turn& other) {
  if (footprint_ == nullptr) return;
  const std::vector<TouchedSpan> spans =
      other.footprint_ != nullptr ? other.footprint_->spans() : other.spans_;
  metUnknownWork_ = metUnknownWork_ || (other.footprint_ == nullptr && spans.empty());
  // What others only read cannot change this launch's results.
  std::ranges::copy_if(spans, std::back_inserter(others_), &TouchedSpan::written);
}

bool Turn::collided() const {
  if (others_.empty()) return false;
  executive::RangeSet written;
  for (const TouchedSpan& span : others_) written.add({span.begin, span.end - span.begin});
  return std::ranges::any_of(footprint_->spans(), [&](const TouchedSpan& span) {
    return written.overlaps({span.begin, span.end - span.begin});
  });
}

}  // namespace ocelot::runtime
