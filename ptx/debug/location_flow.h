#pragma once

#include "ptx/debug/debug_info.h"

namespace ocelot::ptx::debug {

// nvcc lets a location last until the next one in the text, even across a branch. So at the start
// of an `else`, a variable seems to be where the `then` has left it. This mends such lists.
class LocationFlow {
 public:
  explicit LocationFlow(const Body& body);

  // Takes the start of each range for an assignment, and follows that along the branches. Where
  // paths with different locations join, there is none.
  std::vector<Location> follow(std::vector<Location> listed) const;

 private:
  bool writes(std::uint32_t instruction, const Location& location) const;

  const Body& body_;
  // For each instruction, and for the end of the body.
  std::vector<std::vector<std::uint32_t>> successors_;
  std::vector<bool> followsOn_;  // Whether the one before can go on to it.
};

}  // namespace ocelot::ptx::debug
