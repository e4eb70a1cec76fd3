// With a seed, streams hold their work back until the host waits for some of it, and then run one
// operation at a time in an order that the seed chooses. Without one, nothing here is used.
#pragma once

#include <cstdint>

namespace ocelot::runtime {

class WorkQueue;

namespace seeded_order {

bool enabled();

// An operation has been queued.
void submitted(const WorkQueue& queue);

// Around an operation, on its queue's thread. Construction waits for the queue's turn.
class Turn {
 public:
  explicit Turn(const WorkQueue& queue);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  const WorkQueue& queue_;
};

// While the host, or an operation in its turn, waits for a position in a queue.
class Waiting {
 public:
  Waiting(const WorkQueue& queue, std::uint64_t position);
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

  bool isOver() const;
  const WorkQueue* waiter() const { return waiter_; }  // Null for the host.

 private:
  const WorkQueue& queue_;
  const std::uint64_t position_;
  const WorkQueue* const waiter_;
};

}  // namespace seeded_order
}  // namespace ocelot::runtime
