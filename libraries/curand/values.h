// From a generator's raw values to uniform and normal ones. Both nvcc and the host's compiler read
// this, because cuRAND's host generators use the host's mathematics and the others the device's.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define OCELOT_EITHER_SIDE __device__
#else
#define OCELOT_EITHER_SIDE
#endif

namespace ocelot::libraries::curand {

// What a raw value holds.
enum class Raw : std::uint8_t {
  Word,     // 32 random bits.
  Centred,  // The same, but as a uniform value it is exactly the middle of its interval.
  Residue,  // A number from 1 to MRG32k3a's first modulus.
  Long,     // 64 bits, of which at least the upper 53 are random.
};

// A raw value has the size of its result, so that results can be made in place.
template <class Result>
using Slot = std::conditional_t<sizeof(Result) == 4, std::uint32_t, std::uint64_t>;

inline constexpr double kResidueScale = 1 / 4294967087.0;

// These are in (0, 1].
OCELOT_EITHER_SIDE inline float uniform(std::uint32_t value, Raw raw) {
  if (raw == Raw::Residue) return static_cast<float>(value * kResidueScale);
  if (raw == Raw::Centred) return static_cast<float>((value + 0.5) * 0x1p-32);
  return static_cast<float>(value) * 0x1p-32F + 0x1p-33F;
}

OCELOT_EITHER_SIDE inline double uniform(std::uint64_t value, Raw raw) {
  if (raw == Raw::Residue) return static_cast<double>(value) * kResidueScale;
  if (raw == Raw::Word) return static_cast<double>(value) * 0x1p-32 + 0x1p-32;
  if (raw == Raw::Centred) return (static_cast<double>(value) + 0.5) * 0x1p-32;
  return static_cast<double>(value >> 11) * 0x1p-53 + 0x1p-54;
}

#ifdef __CUDACC__
__device__ inline void sineAndCosine(float radians, float& sine, float& cosine) {
  __sincosf(radians, &sine, &cosine);
}
__device__ inline void sineAndCosine(double halfTurns, double& sine, double& cosine) {
  sincospi(halfTurns, &sine, &cosine);
}
__device__ inline float inverseErfc(float p) { return erfcinvf(p); }
__device__ inline double inverseErfc(double p) { return erfcinv(p); }
#else
inline void sineAndCosine(float radians, float& sine, float& cosine) {
  sine = std::sin(radians);
  cosine = std::cos(radians);
}
inline void sineAndCosine(double halfTurns, double& sine, double& cosine) {
  sine = std::sin(halfTurns * M_PI);
  cosine = std::cos(halfTurns * M_PI);
}
double inverseErfc(double p);
inline float inverseErfc(float p) { return static_cast<float>(inverseErfc(double{p})); }
#endif

// In the unit that sineAndCosine takes.
OCELOT_EITHER_SIDE inline float angle(std::uint32_t value, Raw raw) {
  constexpr auto kTurn = static_cast<float>(2 * M_PI);
  if (raw == Raw::Residue) return uniform(value, raw) * kTurn;
  return static_cast<float>(value) * (kTurn * 0x1p-32F) + kTurn * 0x1p-33F;
}
OCELOT_EITHER_SIDE inline double angle(std::uint64_t value, Raw raw) {
  return 2 * uniform(value, raw);
}

template <class Real>
OCELOT_EITHER_SIDE void boxMuller(Slot<Real> a, Slot<Real> b, Raw raw, Real& first, Real& second) {
  const Real radius = std::sqrt(-2 * std::log(uniform(a, raw)));
  sineAndCosine(angle(b, raw), first, second);
  first *= radius;
  second *= radius;
}

// The upper half mirrors the lower, so that both tails are as precise.
template <class Real>
OCELOT_EITHER_SIDE Real normalQuantile(Slot<Real> value, Raw raw) {
  const bool isLong = raw == Raw::Long;
  const std::uint64_t count = std::uint64_t{1} << (isLong ? 53 : 32);
  const std::uint64_t rank = isLong ? value >> 11 : value;
  const bool isUpper = rank > count / 2;
  const auto step = static_cast<Real>(isLong ? 0x1p-53 : 0x1p-32);
  const Real tail = static_cast<Real>(isUpper ? count - 1 - rank : rank) * step + step / 2;
  return static_cast<Real>(isUpper ? M_SQRT2 : -M_SQRT2) * inverseErfc(2 * tail);
}

// Turns `count` raw values into normal ones where they lie, in parts of one value or one pair.
template <class Real>
struct NormalJob {
  Real* results;
  std::uint64_t count;
  // The raw values before the first and after the last, if those two are halves of pairs.
  const Slot<Real>* partners;
  Real mean, deviation;
  Raw raw;
  bool inPairs, startsWithinPair, isLogarithm;

  OCELOT_EITHER_SIDE std::uint64_t parts() const {
    return inPairs ? (count + startsWithinPair + 1) / 2 : count;
  }

  OCELOT_EITHER_SIDE void run(std::uint64_t part) const {
    const auto* slots = reinterpret_cast<const Slot<Real>*>(results);
    if (!inPairs) {
      store(part, normalQuantile<Real>(slots[part], raw));
      return;
    }
    const std::uint64_t a = 2 * part - startsWithinPair, b = a + 1;
    Real first, second;
    boxMuller(a < count ? slots[a] : partners[0], b < count ? slots[b] : partners[1], raw, first,
              second);
    if (a < count) store(a, first);
    if (b < count) store(b, second);
  }

  OCELOT_EITHER_SIDE void store(std::uint64_t index, Real standard) const {
    const Real value = mean + deviation * standard;
    results[index] = isLogarithm ? std::exp(value) : value;
  }
};

// The kernels' variable has room for this many generators' partners.
inline constexpr unsigned kPartnerPlaces = 1024;

}  // namespace ocelot::libraries::curand
