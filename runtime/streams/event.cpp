#include "runtime/streams/event.h"

#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/streams/announcements.h"
#include "runtime/streams/shared_event.h"

namespace ocelot::runtime {

Event::Event(std::shared_ptr<Context> context, unsigned flags)
    : context_(std::move(context)), timed_((flags & CU_EVENT_DISABLE_TIMING) == 0) {
  constexpr unsigned kKnown =
      CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
  require((flags & ~kKnown) == 0 && !(timed_ && (flags & CU_EVENT_INTERPROCESS) != 0));
  if ((flags & CU_EVENT_INTERPROCESS) != 0) shared_ = std::make_shared<SharedEvent>();
}

Event::Event(std::shared_ptr<Context> context, std::shared_ptr<SharedEvent> shared)
    : context_(std::move(context)), timed_(false), shared_(std::move(shared)) {}

void Event::record(Stream& stream, std::shared_ptr<const Point> point) {
  require(&stream.context().base() == &context_->base(), CUDA_ERROR_INVALID_HANDLE);
  Record record{.captured = capturePoint(stream)};
  if (!record.captured) {
    if (timed_) record.time = std::make_shared<Time>();
    if (shared_) record.sharedNumber = shared_->newRecord();
    record.marker = stream.submitBrief(
        [time = record.time, shared = shared_, number = record.sharedNumber](StickyError&) {
          if (shared) shared->complete(number);
          if (time) *time = std::chrono::steady_clock::now();
        });
    record.point = point ? std::move(point) : Point::after(stream.party());
  }
  const std::lock_guard lock(mutex_);
  last_ = std::move(record);
}

void Event::holdBack(Stream& stream) {
  const Record record = lastRecord();
  if (record.captured) {
    joinCapture(stream, *record.captured);
  } else if (record.marker.queue) {
    forbidIfCapturing(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    stream.waitFor(record.marker);
    if (record.point) announceOrder(record.point->party(), stream.party());
  }
}

std::shared_ptr<const Point> Event::lastPoint() { return lastRecord().point; }

bool Event::done() {
  const Record record = recordForHost();
  forbidDuringCapture();
  if (!record.marker.reached()) return false;
  hostHasSeen(record);
  context_->hostHasWaited();
  return true;
}

void Event::synchronize() {
  forbidInCallback();
  const Record record = recordForHost();
  forbidDuringCapture();
  if (record.point) announceWait(record.point->party());
  if (record.marker.wait()) hostHasSeen(record);
  context_->hostHasWaited();
}

float Event::millisecondsSince(Event& start) {
  const Record first = start.recordForHost(), second = recordForHost();
  require(first.time && second.time && context_->device() == start.context_->device(),
          CUDA_ERROR_INVALID_HANDLE);
  require(first.marker.reached() && second.marker.reached(), CUDA_ERROR_NOT_READY);
  hostHasSeen(first);
  hostHasSeen(second);
  return std::chrono::duration<float, std::milli>(*second.time - *first.time).count();
}

Event::Record Event::lastRecord() {
  const std::lock_guard lock(mutex_);
  if (!shared_ || last_.captured) return last_;
  const std::uint64_t newest = shared_->lastRecord();
  if (newest != last_.sharedNumber) last_ = {.sharedNumber = newest, .foreign = true};
  if (!last_.foreign) return last_;
  if (shared_->isComplete(newest)) {
    last_.marker = {};
  } else if (!last_.marker.queue) {
    last_.marker = shared_->watch(newest, context_->error());
  }
  return last_;
}

Event::Record Event::recordForHost() {
  if (context_->error()->get() != CUDA_SUCCESS) context_->hostHasWaited();
  Record record = lastRecord();
  if (record.captured) refuseCapturedEvent(*record.captured);
  return record;
}

void Event::hostHasSeen(const Record& record) {
  if (record.point) announceOrder(record.point->party(), hostThread());
}

}  // namespace ocelot::runtime
