#include "support/finding_kinds.h"

#include <algorithm>

namespace ocelot {
namespace {

constexpr FindingKind kKinds[] = {
    {"out-of-bounds", "memory", "An access outside the object that its pointer came from"},
    {"misaligned", "memory", "An address that is no multiple of the size of the access"},
    {"use-after-free", "memory", "An access to a freed allocation"},
    {"invalid-free", "memory", "A free of something that is not a live allocation"},
    {"host-pointer", "memory", "A kernel uses host memory that is neither pinned nor managed"},
    {"device-pointer", "memory", "The host dereferences device memory"},
    {"uninitialized", "init", "A value that was never written affects a result"},
    {"race", "race", "Conflicting accesses in one launch that nothing orders"},
    {"barrier-divergence", "sync", "Threads of a block meet at different barriers"},
    {"invalid-mask", "sync", "A warp operation's mask does not suit the lanes that take part"},
    {"invalid-barrier", "sync", "An mbarrier, a cluster's barrier or a counted barrier is misused"},
    {"deadlock", "sync", "Threads wait for something that cannot happen"},
    {"stream-race", "stream", "Kernels, copies or the host conflict, and nothing orders them"},
    {"leak", "leak", "An allocation that is never freed"},
    {"api-error", "api", "A call or launch that is refused, or whose effect is undefined"},
    {"timeout", "", "A launch took longer than --timeout allows"},
    {"interrupted", "", "A signal such as that of Ctrl-C ended a launch"},
};

}  // namespace

std::span<const FindingKind> findingKinds() { return kKinds; }

const FindingKind* findKind(std::string_view name) {
  const auto* const found = std::ranges::find(kKinds, name, &FindingKind::name);
  return found == std::end(kKinds) ? nullptr : found;
}

}  // namespace ocelot
