#include "runtime/streams/event.h"

#include "runtime/context.h"

namespace ocelot::runtime {

Event::Event(std::shared_ptr<Context> context, unsigned flags)
    : context_(std::move(context)), timed_((flags & CU_EVENT_DISABLE_TIMING) == 0) {
  constexpr unsigned kKnown =
      CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
  require((flags & ~kKnown) == 0 && !(timed_ && (flags & CU_EVENT_INTERPROCESS) != 0));
}

std::shared_ptr<Event> Event::of(CUevent handle) {
  std::shared_ptr<Event> event = Handled::of(handle);
  event->context_->requireUsable();
  return event;
}

void Event::record(Stream& stream) {
  require(&stream.context() == context_.get(), CUDA_ERROR_INVALID_HANDLE);
  Record record{{}, timed_ ? std::make_shared<Time>() : nullptr};
  record.marker = stream.submitBrief([time = record.time](StickyError&) {
    if (time) *time = std::chrono::steady_clock::now();
  });
  announceOrder(stream.party(), party());
  const std::lock_guard lock(mutex_);
  last_ = std::move(record);
}

void Event::holdBack(Stream& stream) {
  stream.waitFor(lastRecord().marker);
  announceOrder(party(), stream.party());
}

bool Event::done() {
  if (!lastRecord().marker.reached()) return false;
  hostHasSeen();
  return true;
}

void Event::synchronize() {
  lastRecord().marker.wait();
  hostHasSeen();
}

float Event::millisecondsSince(Event& start) {
  const Record first = start.lastRecord(), second = lastRecord();
  require(first.time && second.time, CUDA_ERROR_INVALID_HANDLE);
  require(first.marker.reached() && second.marker.reached(), CUDA_ERROR_NOT_READY);
  return std::chrono::duration<float, std::milli>(*second.time - *first.time).count();
}

Event::Record Event::lastRecord() {
  const std::lock_guard lock(mutex_);
  return last_;
}

void Event::hostHasSeen() {
  announceOrder(party(), hostThread());
  context_->hostHasWaited();
}

}  // namespace ocelot::runtime
