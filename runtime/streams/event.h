#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/streams/stream.h"

namespace ocelot::runtime {

class SharedEvent;
struct CapturePoint;

// Stands for the work that a stream held when the event was last recorded. Thread-safe.
class Event final : public Handled<Event, CUevent> {
 public:
  Event(std::shared_ptr<Context> context, unsigned flags);
  // One that another process has made.
  Event(std::shared_ptr<Context> context, std::shared_ptr<SharedEvent> shared);

  Context& context() const { return *context_; }
  bool timed() const { return timed_; }
  // Null unless it is an interprocess event.
  const SharedEvent* sharedEvent() const { return shared_.get(); }

  // A graph's node says what precedes it, which is not all that precedes it in the stream.
  void record(Stream& stream, std::shared_ptr<const Point> point = nullptr);
  // Later work of the stream waits for the present record, however often it is recorded again.
  void holdBack(Stream& stream);

  // The present record as generators know it, or null.
  std::shared_ptr<const Point> lastPoint();

  bool done();
  void synchronize();
  float millisecondsSince(Event& start);

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Record {
    Marker marker;
    std::shared_ptr<Time> time;                    // Written before the marker is reached.
    std::shared_ptr<const CapturePoint> captured;  // Instead of the others.
    std::uint64_t sharedNumber = 0;
    bool foreign = false;  // Another process has made it.
    std::shared_ptr<const Point> point;
  };

  Record lastRecord();
  Record recordForHost();
  static void hostHasSeen(const Record& record);

  const std::shared_ptr<Context> context_;
  const bool timed_;
  std::shared_ptr<SharedEvent> shared_;
  std::mutex mutex_;
  Record last_;
};

}  // namespace ocelot::runtime
