#include "runtime/contexts/peers.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "runtime/contexts/context.h"
#include "runtime/machine.h"

namespace ocelot::runtime {
namespace {

struct Link {
  const Context *context, *peer;
  bool operator==(const Link&) const = default;
};

std::mutex mutex;

std::vector<Link>& links() {
  static auto& instance = *new std::vector<Link>;
  return instance;
}

// The contexts of a device share its page table, so it has access while any of them has.
void updateDevices(const Link& changed) {
  const unsigned device = changed.context->device(), peer = changed.peer->device();
  machine().memory.setPeerAccess(device, peer, std::ranges::any_of(links(), [&](const Link& link) {
                                   return link.context->device() == device &&
                                          link.peer->device() == peer;
                                 }));
}

}  // namespace

void enablePeerAccess(Context& context, Context& peer) {
  require(context.device() != peer.device(), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  require(peer.active(), CUDA_ERROR_INVALID_CONTEXT);
  const Link link{&context.base(), &peer.base()};
  const std::lock_guard lock(mutex);
  require(std::ranges::count(links(), link) == 0, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  links().push_back(link);
  updateDevices(link);
}

void disablePeerAccess(Context& context, Context& peer) {
  const Link link{&context.base(), &peer.base()};
  std::unique_lock lock(mutex);
  require(std::erase(links(), link) != 0, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  lock.unlock();
  context.synchronize();  // What was launched before keeps its access.
  lock.lock();
  updateDevices(link);
}

void forgetPeersOf(const Context& context) {
  const std::lock_guard lock(mutex);
  for (const Link& link : std::vector(links())) {
    if (link.context != &context && link.peer != &context) continue;
    std::erase(links(), link);
    updateDevices(link);
  }
}

}  // namespace ocelot::runtime
