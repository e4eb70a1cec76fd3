#pragma once

#include <optional>

#include "executive/llvm/codegen/reaches.h"

namespace ocelot::jit {

// Emits a segment's loads and stores.
class Accesses {
 public:
  Accesses(const Scope& scope, Values& values, const Segment& segment);

  // Emits every check, and the loads that cannot be done octet by octet.
  void prepare();
  Ir loaded(const Node& node, unsigned octet);
  // Their values must have been emitted.
  void store(const Access& access);

 private:
  using Elements = std::vector<Ir>;  // Of a vector access, each with its lanes.
  using Octets = std::array<Ir, kOctets>;

  const Reach& reachOf(const Access& access) const { return segment_.reaches[access.reach]; }
  const Reached& reached(Index reach);
  Ir pointer(const Access& access, unsigned octet);
  Ir offsets(const Access& access, unsigned octet);
  Ir lookConsecutive(const Access& access);
  std::int64_t distance(const Access& access) const {
    return std::int64_t{access.offset} - reachOf(access).low;
  }

  const Elements& elements(Index access, unsigned octet);
  Elements loadRun(const Access& access, Ir pointer, unsigned lanes);
  Elements gather(const Access& access, unsigned octet);
  void loadScattered(Index access);

  Octets storedOctets(const Access& access, std::size_t element);
  Ir interleaved(const Access& access, unsigned octet);
  void storeConsecutive(const Access& access);
  void storeLastLane(const Access& access);
  void storeLaneByLane(const Access& access);
  Ir valueOfLane(const Access& access, const std::vector<Spilled>& spilled, Ir lane);

  const Scope& scope_;
  Builder& b_;
  Values& values_;
  const Segment& segment_;
  std::vector<std::optional<Reached>> reached_;
  std::vector<Ir> consecutive_;  // For each reach.
  std::vector<std::array<Elements, kOctets>> loaded_;
};

}  // namespace ocelot::jit
