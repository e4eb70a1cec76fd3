// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw. A lane gives four values in its turn.
#include <algorithm>
#include <array>
#include <utility>

#include "libraries/curand/engine.h"

namespace ocelot::libraries::curand {
namespace {

using Words = std::array<std::uint32_t, 4>;

std::uint32_t low(std::uint64_t n) { return static_cast<std::uint32_t>(n); }
std::uint32_t high(std::uint64_t n) { return static_cast<std::uint32_t>(n >> 32); }

Words philox(std::uint64_t key, std::uint64_t lane, std::uint64_t count) {
  Words x{low(count), high(count), low(lane), high(lane)};
#pragma GCC unroll 10
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xd2511f53} * x[0], b = std::uint64_t{0xcd9e8d57} * x[2];
    x = {high(b) ^ x[1] ^ (low(key) + round * 0x9e3779b9), low(b),
         high(a) ^ x[3] ^ (high(key) + round * 0xbb67ae85), low(a)};
  }
  return x;
}

class Philox {
 public:
  explicit Philox(const Start& start)
      : key_(start.seed), counts_(start.lanes, start.position / 4 / start.lanes) {
    for (std::size_t i = 0; i < start.position / 4 % start.lanes; ++i) ++counts_[i];
  }

  // A turn that is cut short is taken again by the next call, from where it was cut.
  template <class Slot>
  void draw(const Draw<Slot>& draw) {
    std::size_t lane = laneOf(draw.position / 4), first = draw.position % 4;
    for (std::span<Slot> rest = draw.slots; !rest.empty(); first = 0) {
      const std::array<Slot, 4> values = peek<Slot>(lane);
      const std::size_t taken = std::min(4 - first, rest.size()), end = first + taken;
      for (std::size_t i = 0; i < taken; ++i) rest[i] = values[first + i];
      rest = rest.subspan(taken);
      if (draw.partners != nullptr && first % 2 != 0) draw.partners[0] = values[first - 1];
      if (draw.partners != nullptr && end % 2 != 0) draw.partners[1] = values[end];
      if (end == 4) counts_[lane] += sizeof(Slot) / 4;
      if (++lane == counts_.size()) lane = 0;
    }
  }

 private:
  // cuRAND's first call counts backward, which wraps around at 2^64. That shows only in the dynamic
  // ordering, whose number of lanes is no power of two.
  std::size_t laneOf(std::uint64_t turn) {
    const std::uint64_t lanes = counts_.size();
    return (std::exchange(isFresh_, false) ? lanes - (lanes - turn) % lanes : turn) % lanes;
  }

  template <class Slot>
  std::array<Slot, 4> peek(std::size_t lane) const {
    const Words a = philox(key_, lane, counts_[lane]);
    if constexpr (sizeof(Slot) == 4) {
      return a;
    } else {
      const Words b = philox(key_, lane, counts_[lane] + 1);
      return {joined(a[0], a[1]), joined(a[2], a[3]), joined(b[0], b[1]), joined(b[2], b[3])};
    }
  }

  std::uint64_t key_;
  std::vector<std::uint64_t> counts_;
  bool isFresh_ = true;
};

}  // namespace

std::shared_ptr<Engine> makePhilox(const Start& start) {
  return std::make_shared<EngineOf<Philox>>(start);
}

}  // namespace ocelot::libraries::curand
