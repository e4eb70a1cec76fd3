#pragma once

#include <memory>
#include <mutex>

#include "ocelot/trace/generator.h"
#include "trace/stream_checker/lifetimes.h"
#include "trace/stream_checker/work_order.h"

namespace ocelot::trace {

// What the two generators that follow the order of streams have in common.
class OrderWatcher : public Generator {
 public:
  explicit OrderWatcher(std::shared_ptr<GeneratorServices> services)
      : services_(std::move(services)) {}

  bool threadSafe() const override { return true; }

  void ordering(const OrderingEvent& event) override;
  void partyEnds(const Party& party) override;
  void allocated(const Allocation& allocation) override;
  void freed(const Allocation& allocation) override;

 protected:
  // Holds the lock. What is found meanwhile is reported once that is free again.
  class Turn {
   public:
    explicit Turn(OrderWatcher& watcher) : watcher_(watcher), lock_(watcher.mutex_) {}
    Turn(const Turn&) = delete;
    ~Turn() noexcept(false);

   private:
    OrderWatcher& watcher_;
    std::unique_lock<std::mutex> lock_;
  };

  // These need a turn. The stack must be taken before it, since that may take the loader's lock.
  std::shared_ptr<Work> submit(const WorkEvent& event, HostStack stack);
  void begin(Work& work, const WorkEvent& event);
  void end(Work& work);

  const std::shared_ptr<GeneratorServices> services_;
  WorkOrder order_;
  StreamFindings findings_{*services_};
  Lifetimes lifetimes_{findings_};

 private:
  std::mutex mutex_;
};

}  // namespace ocelot::trace
