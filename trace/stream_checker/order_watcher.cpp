#include "trace/stream_checker/order_watcher.h"

#include "ocelot/trace/allocations.h"

namespace ocelot::trace {

OrderWatcher::Turn::~Turn() noexcept(false) {
  const std::vector<StreamFindings::Deferred> found = watcher_.findings_.take();
  lock_.unlock();
  for (const StreamFindings::Deferred& report : found) report();
}

void OrderWatcher::ordering(const OrderingEvent& event) {
  const std::lock_guard lock(mutex_);
  order_.order(event);
}

void OrderWatcher::partyEnds(const Party& party) {
  const std::lock_guard lock(mutex_);
  order_.forget(party);
}

void OrderWatcher::allocated(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  lifetimes_.allocated(allocation.address, allocation.address + allocation.size);
}

void OrderWatcher::freed(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  lifetimes_.released(allocation.address);
}

std::shared_ptr<Work> OrderWatcher::submit(const WorkEvent& event, HostStack stack) {
  std::shared_ptr<Work> work = order_.submit(event);
  work->stack = std::move(stack);
  lifetimes_.submitted(work, event.destination);
  return work;
}

// A host function may tell any thread that it has been reached, and may wait for any thread.
void OrderWatcher::begin(Work& work, const WorkEvent& event) {
  work.hasBegun = true;
  order_.begin(work);
  lifetimes_.begins(work, event.destination.address);
  if (work.kind == WorkKind::HostFunction) order_.tellHost(work);
}

void OrderWatcher::end(Work& work) {
  if (work.kind == WorkKind::HostFunction) order_.link(order_.host(), work);
  order_.end(work);
}

}  // namespace ocelot::trace
