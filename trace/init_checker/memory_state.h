#pragma once

#include <atomic>

#include "ocelot/trace/access_events.h"
#include "trace/init_checker/global_shadow.h"
#include "trace/init_checker/local_shadow.h"
#include "trace/init_checker/origins.h"

namespace ocelot::trace::init {

// What all blocks and the host have in common.
struct Context {
  GlobalShadow global;
  Origins origins;
  bool checksMemory, checksShuffles;
  std::atomic<std::uint64_t> copiesToHost = 0;
  std::atomic<bool> writesToHost = false;  // Whether kernels give results without a copy.
};

// The state of the memory that one access reaches.
struct Target {
  ShadowBytes* bytes = nullptr;  // Null if all of it counts as defined.
  Address base = 0;
  LocalShadow* local = nullptr;
  Region* region = nullptr;
  LaneMask untouched = 0;  // In host-visible memory, the lanes that read what nobody has written.

  std::uint64_t placeOf(const AccessEvent& event, unsigned lane) const {
    return local != nullptr ? LocalShadow::placeOf(lane, event.addresses[lane])
                            : event.addresses[lane] - base;
  }

  bool isDefined(const AccessEvent& event) const {
    if (bytes == nullptr || bytes->isComplete()) return untouched == 0;
    if (event.pattern == AccessPattern::Uniform && local != nullptr)
      return local->isDefined(event.lanes, event.begin, event.bytes);
    if (local == nullptr && isCompact(event)) {
      if (bytes->isDefined(event.begin - base, event.end - base)) return true;
      if (event.pattern != AccessPattern::Scattered) return false;
    }
    return isEachDefined(event);
  }

  void define(const AccessEvent& event) const {
    if (bytes == nullptr || bytes->isComplete()) return;
    if (event.pattern == AccessPattern::Uniform && local != nullptr) {
      local->define(event.lanes, event.begin, event.bytes);
    } else if (event.pattern != AccessPattern::Scattered && local == nullptr) {
      bytes->define(event.begin - base, event.end - base);
    } else if (local != nullptr || !isCompact(event) ||
               !bytes->isDefined(event.begin - base, event.end - base)) {
      defineEach(event);
    }
  }

 private:
  // Whether the whole range is quicker to test than the lanes' parts.
  static bool isCompact(const AccessEvent& event) {
    return event.pattern != AccessPattern::Scattered || event.end - event.begin <= 2048;
  }
  bool isEachDefined(const AccessEvent& event) const;
  void defineEach(const AccessEvent& event) const;
};

}  // namespace ocelot::trace::init
