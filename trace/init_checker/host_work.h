// What allocations, copies, fills and libraries do to the state of global memory.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "ocelot/trace/work_events.h"
#include "trace/init_checker/memory_state.h"

namespace ocelot::trace::init {

// Thread-safe.
class HostWork {
 public:
  HostWork(Context& context, GeneratorServices& services)
      : context_(context), services_(services) {}

  void allocated(const Allocation& allocation);
  void freed(const Allocation& allocation);
  void submitted(const WorkEvent& work);
  void begins(const WorkEvent& work);
  void ends(const WorkEvent& work);
  // The program is done with the allocation.
  void abandon(const Region& region);

 private:
  bool isHosts(Address address) const;
  void define(const Box& box);
  void read(const WorkEvent& work, const Operand& operand);
  void copy(const WorkEvent& work);
  void copyToHost(const WorkEvent& work, const Region& source);

  Context& context_;
  GeneratorServices& services_;
  std::mutex mutex_;
  std::map<std::uint64_t, HostStack> stacks_;  // Of the copies to the host that have not ended.
};

}  // namespace ocelot::trace::init
