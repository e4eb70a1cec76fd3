// What orders the work of a program. Edges are announced as the host makes them, by the thread that
// makes them, and so before the work that they hold back begins.
#pragma once

#include <cstdint>

namespace ocelot {

// Something that has a past, to which work and edges add.
struct Party {
  enum class Kind : std::uint8_t {
    HostThread,  // By the system's thread id.
    Stream,      // By the number that cudaStreamGetId gives.
    // One record of an event, one node in one launch of a graph, or another moment that later work
    // may have to wait for.
    Point,
  };
  Kind kind = Kind::Point;
  std::uint64_t id = 0;

  bool operator==(const Party&) const = default;
};

// All work so far of `before` happens before all later work of `after`.
struct OrderingEvent {
  Party before, after;
};

}  // namespace ocelot
