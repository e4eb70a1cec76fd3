// Sobol's points in the order of the Gray code. A position counts points, and a draw has all the
// points' first coordinates, then their second, and so on.
#include <algorithm>
#include <bit>

#include "libraries/curand/engine.h"
#include "libraries/curand/sobol_tables.h"

namespace ocelot::libraries::curand {
namespace {

template <class Word>
class Sobol {
 public:
  Sobol(unsigned dimensions, bool isScrambled)
      : dimensions_(dimensions),
        vectors_(directionVectors<Word>(dimensions, isScrambled)),
        constants_(isScrambled ? scrambleConstants<Word>() : nullptr) {}

  template <class Slot>
  void draw(const Draw<Slot>& draw) const {
    constexpr int kDropped = sizeof(Word) > sizeof(Slot) ? 32 : 0;
    const std::size_t points = draw.slots.size() / dimensions_;
    for (std::size_t dimension = 0; dimension < dimensions_; ++dimension) {
      const Word* const vectors = vectors_ + dimension * kBits;
      auto index = static_cast<Word>(draw.position);
      Word x = constants_ != nullptr ? constants_[dimension] : 0;
      for (Word gray = index ^ index >> 1; gray != 0; gray &= gray - 1)
        x ^= vectors[std::countr_zero(gray)];
      for (Slot& slot : draw.slots.subspan(dimension * points, points)) {
        slot = static_cast<Slot>(x >> kDropped);
        x ^= vectors[std::min(std::countr_one(index++), kBits - 1)];
      }
    }
  }

 private:
  static constexpr int kBits = 8 * sizeof(Word);

  std::size_t dimensions_;
  const Word *vectors_, *constants_;
};

}  // namespace

std::shared_ptr<Engine> makeSobol(unsigned dimensions, bool isLong, bool isScrambled) {
  if (isLong) return std::make_shared<EngineOf<Sobol<std::uint64_t>>>(dimensions, isScrambled);
  return std::make_shared<EngineOf<Sobol<std::uint32_t>>>(dimensions, isScrambled);
}

}  // namespace ocelot::libraries::curand
