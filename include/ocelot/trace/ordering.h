#pragma once

#include <cstdint>

namespace ocelot {

// All work so far of `before` happens before all later work of `after`.
struct OrderingEvent {
  struct Party {
    enum class Kind : std::uint8_t { HostThread, Stream, Event } kind;
    std::uint64_t id;
  };
  Party before, after;
};

}  // namespace ocelot
