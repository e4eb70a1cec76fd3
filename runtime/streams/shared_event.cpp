#include "runtime/streams/shared_event.h"

#include "runtime/streams/thread_pool.h"

namespace ocelot::runtime {

SharedEvent::SharedEvent() : file_(SharedFile::Purpose::Event, sizeof(Counts)) {}

SharedEvent::SharedEvent(const SharedFile::Ticket& ticket)
    : file_(SharedFile::Purpose::Event, ticket, CUDA_ERROR_MAP_FAILED) {}

void SharedEvent::complete(std::uint64_t record) {
  std::uint64_t seen = counts().completed;
  while (seen < record && !counts().completed.compare_exchange_weak(seen, record)) {
  }
}

Marker SharedEvent::watch(std::uint64_t record, std::shared_ptr<StickyError> error) {
  const auto queue = std::make_shared<WorkQueue>(std::move(error));
  return {queue, queue->push([self = shared_from_this(), record](StickyError& fault) {
            pollUntil([&] { return self->isComplete(record) || fault.get() != CUDA_SUCCESS; });
          })};
}

}  // namespace ocelot::runtime
