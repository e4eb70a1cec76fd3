// How cuRAND's generators differ, as seen on an H100.
#pragma once

#include <curand.h>

#include "libraries/curand/values.h"

namespace ocelot::libraries::curand {

enum class Family : std::uint8_t { Xorwow, Mrg32k3a, Philox, Mtgp32, Mt19937, Sobol32, Sobol64 };

struct Kind {
  Family family;
  Raw narrow, wide;  // What its 32-bit and 64-bit slots hold.
  // For the default, legacy and dynamic orderings. The last suits the H100's 132 multiprocessors.
  unsigned lanes, legacyLanes, dynamicLanes;
  // Poisson values come by alias below the first mean, then by inversion, and are normal after
  // that.
  double aliasBelow, inversionBelow;
  bool isScrambled = false;

  bool isQuasi() const { return family >= Family::Sobol32; }
  bool isTwister() const { return family == Family::Mtgp32 || family == Family::Mt19937; }
  // Normal values come by Box and Muller's method, rather than as quantiles.
  bool makesPairs() const { return family <= Family::Philox; }
  // A pair is one turn of a lane, and one store.
  bool keepsPairsWhole() const { return family <= Family::Mrg32k3a; }
};

// Fails the call if there is none.
Kind kindOf(curandRngType_t type);

}  // namespace ocelot::libraries::curand
