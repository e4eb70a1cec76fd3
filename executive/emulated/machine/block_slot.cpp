#include <mutex>
#include <vector>

#include "executive/emulated/machine/block.h"

namespace ocelot::emulated {
namespace {

struct Slots {
  std::mutex mutex;
  std::vector<unsigned> unused;
  unsigned count = 0;
};

// Never destroyed, as the blocks of a thread may outlive all static objects.
Slots& slots() {
  static Slots& all = *new Slots;
  return all;
}

}  // namespace

BlockSlot::BlockSlot() {
  Slots& all = slots();
  const std::lock_guard lock(all.mutex);
  if (all.unused.empty()) all.unused.push_back(all.count++);
  number_ = all.unused.back();
  all.unused.pop_back();
}

BlockSlot::~BlockSlot() {
  const std::lock_guard lock(slots().mutex);
  slots().unused.push_back(number_);
}

}  // namespace ocelot::emulated
