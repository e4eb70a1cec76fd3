#include "ptx/debug/location_flow.h"

#include <algorithm>
#include <utility>

#include "ptx/branches.h"

namespace ocelot::ptx::debug {
namespace {

// A state is one of these, or the index of a place.
constexpr std::uint32_t kUnreached = kNone, kUnassigned = kNone - 1, kLost = kNone - 2;

// The value of a variable that one path has not assigned matters only on the other.
std::uint32_t join(std::uint32_t a, std::uint32_t b) {
  if (a == b) return a;
  return std::max(a, b) >= kUnassigned ? std::min(a, b) : kLost;
}

std::vector<Location> rangesOf(const std::vector<std::uint32_t>& states,
                               const std::vector<Location>& places) {
  std::vector<Location> locations;
  for (std::uint32_t i = 0; i < states.size(); ++i) {
    if (states[i] >= kLost) continue;
    if (i == 0 || states[i - 1] != states[i]) {
      locations.emplace_back(places[states[i]]).range.begin = i;
    }
    locations.back().range.end = i + 1;
  }
  return locations;
}

}  // namespace

LocationFlow::LocationFlow(const Body& body)
    : body_(body), successors_(body.instructions.size() + 1), followsOn_(successors_.size()) {
  for (std::uint32_t i = 0; i < body.instructions.size(); ++i) {
    successors_[i] = jumpTargets(body, body.instructions[i]);
    followsOn_[i + 1] = fallsThrough(body.instructions[i]);
    if (followsOn_[i + 1]) successors_[i].push_back(i + 1);
  }
}

bool LocationFlow::writes(std::uint32_t index, const Location& location) const {
  const Instruction& instruction = body_.instructions[index];
  if (location.kind != Location::Kind::Register || instruction.operands.empty()) return false;
  const Operand& result = instruction.operands.front();
  return result.kind == Operand::Kind::Register && result.index == location.index &&
         writesFirstOperand(instruction);
}

std::vector<Location> LocationFlow::follow(std::vector<Location> listed) const {
  const std::uint32_t count = sizeOf(successors_);
  const auto staysAsItIs = [&](const Location& one) {
    return one.pieceSize != 0 || one.range.end >= count;
  };
  if (listed.empty() || std::ranges::any_of(listed, staysAsItIs)) return listed;

  std::vector<Location> places;
  std::vector<std::uint32_t> assigned(count, kUnreached);
  for (Location& location : listed) {
    const Range range = std::exchange(location.range, {});
    const auto place =
        static_cast<std::uint32_t>(std::ranges::find(places, location) - places.begin());
    if (place == places.size()) places.push_back(location);
    assigned[range.begin] = place;
    if (followsOn_[range.end] && assigned[range.end] == kUnreached) assigned[range.end] = kLost;
    // Neighbouring ranges with one register are listed as one.
    for (std::uint32_t i = range.begin + 1; i < range.end; ++i) {
      if (writes(i - 1, location)) assigned[i] = place;
    }
  }

  std::vector<std::uint32_t> states(count, kUnreached), pending;
  const auto reach = [&](std::uint32_t at, std::uint32_t with) {
    const std::uint32_t state = assigned[at] != kUnreached ? assigned[at] : join(states[at], with);
    if (std::exchange(states[at], state) != state) pending.push_back(at);
  };
  for (reach(0, kUnassigned); !pending.empty();) {
    const std::uint32_t at = pending.back();
    pending.pop_back();
    for (const std::uint32_t next : successors_[at]) reach(next, states[at]);
  }
  return rangesOf(states, places);
}

}  // namespace ocelot::ptx::debug
