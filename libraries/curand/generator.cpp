// The options of a generator, and when they take effect.
#include "libraries/curand/generator.h"

#include <atomic>
#include <utility>

#include "libraries/curand/sobol_tables.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::curand {
namespace {

std::atomic<unsigned> generatorsMade;

}  // namespace

Generator::Generator(curandRngType_t type, bool isOnHost)
    : kind_(kindOf(type)), isOnHost_(isOnHost), number_(generatorsMade++) {}

void Generator::setSeed(std::uint64_t seed) {
  require(!kind_.isQuasi(), CURAND_STATUS_TYPE_ERROR);
  if (std::exchange(seed_, seed) != seed) engine_ = nullptr;
}

void Generator::setOffset(std::uint64_t offset) {
  require(!kind_.isTwister(), CURAND_STATUS_TYPE_ERROR);
  if (std::exchange(offset_, offset) == offset && kind_.family != Family::Philox) return;
  engine_ = nullptr;
  position_ = offset;
}

void Generator::setOrdering(curandOrdering_t ordering) {
  const auto isOffered = [&] {
    switch (ordering) {
      case CURAND_ORDERING_PSEUDO_BEST:
        return !kind_.isQuasi() && !(isOnHost_ && kind_.family == Family::Mt19937);
      case CURAND_ORDERING_PSEUDO_DEFAULT:
      case CURAND_ORDERING_PSEUDO_LEGACY: return !kind_.isQuasi();
      case CURAND_ORDERING_PSEUDO_SEEDED: return kind_.family == Family::Xorwow;
      case CURAND_ORDERING_PSEUDO_DYNAMIC: return kind_.dynamicLanes != 0 && !isOnHost_;
      case CURAND_ORDERING_QUASI_DEFAULT: return kind_.isQuasi();
    }
    return false;
  };
  require(isOffered(), CURAND_STATUS_OUT_OF_RANGE);
  if (std::exchange(ordering_, ordering) != ordering) engine_ = nullptr;
}

void Generator::setDimensions(unsigned dimensions) {
  require(kind_.isQuasi(), CURAND_STATUS_TYPE_ERROR);
  require(dimensions >= 1 && dimensions <= kMostDimensions, CURAND_STATUS_OUT_OF_RANGE);
  dimensions_ = dimensions;
  engine_ = nullptr;
}

void Generator::restart() {
  // Philox keeps its place within a turn, unless there is an offset to skip to.
  position_ = offset_ + (kind_.family == Family::Philox && offset_ == 0 ? position_ % 4 : 0);
  // cuRAND's host generator of this kind drops the upper half of the offset.
  if (isOnHost_ && kind_.family == Family::Sobol64 && kind_.isScrambled) position_ &= 0xffffffff;
  engine_ = makeEngine();
}

std::shared_ptr<Engine> Generator::makeEngine() const {
  Start start{seed_, position_, kind_.lanes, ordering_};
  if (ordering_ == CURAND_ORDERING_PSEUDO_LEGACY) start.lanes = kind_.legacyLanes;
  if (ordering_ == CURAND_ORDERING_PSEUDO_DYNAMIC) start.lanes = kind_.dynamicLanes;
  switch (kind_.family) {
    case Family::Xorwow: return makeXorwow(start);
    case Family::Mrg32k3a: return makeMrg32k3a(start);
    case Family::Philox: return makePhilox(start);
    case Family::Mtgp32:
      // On a device, what is left of a round is handed out even after a change of seed.
      return makeMtgp32(start, isOnHost_ ? std::make_shared<Leftovers>() : leftovers_);
    case Family::Mt19937: return makeMt19937(start);
    default: return makeSobol(dimensions_, kind_.family == Family::Sobol64, kind_.isScrambled);
  }
}

Generator::Claim Generator::claim(std::size_t count, Turn turn) {
  const std::size_t unit = turn == Turn::Pair ? 2 : dimensions_;
  require(count % unit == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  if (engine_ == nullptr) restart();
  // cuRAND's Philox takes its offset in values, but moves it on in fours.
  offset_ += kind_.family == Family::Philox ? (position_ % 4 + count) / 4 : count / unit;
  return {engine_, mutex_, std::exchange(position_, position_ + count / unit)};
}

}  // namespace ocelot::libraries::curand
