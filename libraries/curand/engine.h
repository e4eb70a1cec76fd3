// The sources of raw values, in the order in which cuRAND's kernels write them.
//
// A GPU runs many sequences side by side, called lanes here. A generator's position says whose turn
// is next. The caller keeps it and the engine keeps the lanes' states, as on a GPU, where a graph
// repeats the position but not the states.
#pragma once

#include <curand.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace ocelot::libraries::curand {

// What a lane of XORWOW or MRG32k3a gives in its turn.
enum class Turn : std::uint8_t {
  One,
  Pair,
  Normal,  // The bits of a standard normal float. It makes two, and keeps one for its next such
           // turn.
};

template <class Slot>
struct Draw {
  std::uint64_t position = 0;
  std::span<Slot> slots;
  Turn turn = Turn::One;
  Slot* partners = nullptr;  // Philox sets these for NormalJob, if they are given.
};

// Two words as a Raw::Long.
inline std::uint64_t joined(std::uint32_t first, std::uint32_t second) {
  return (first ^ std::uint64_t{second} << 21) << 11;
}

class Engine {
 public:
  virtual ~Engine() = default;
  virtual void fill(const Draw<std::uint32_t>& draw) = 0;
  virtual void fill(const Draw<std::uint64_t>& draw) = 0;
};

// For an engine that has one template, `draw`, for both sizes of slot.
template <class Implementation>
class EngineOf final : public Engine {
 public:
  template <class... Arguments>
  explicit EngineOf(Arguments&&... arguments) : self_(std::forward<Arguments>(arguments)...) {}

  void fill(const Draw<std::uint32_t>& draw) override { self_.draw(draw); }
  void fill(const Draw<std::uint64_t>& draw) override { self_.draw(draw); }

 private:
  Implementation self_;
};

struct Start {
  std::uint64_t seed = 0, position = 0;
  unsigned lanes = 0;
  curandOrdering_t ordering = CURAND_ORDERING_PSEUDO_DEFAULT;
};

std::shared_ptr<Engine> makeXorwow(const Start& start);
std::shared_ptr<Engine> makeMrg32k3a(const Start& start);
std::shared_ptr<Engine> makePhilox(const Start& start);

// MTGP32 makes a round of words at a time. These are what is left of one, last first.
using Leftovers = std::vector<std::uint32_t>;
std::shared_ptr<Engine> makeMtgp32(const Start& start, std::shared_ptr<Leftovers> leftovers);
std::shared_ptr<Engine> makeMt19937(const Start& start);

std::shared_ptr<Engine> makeSobol(unsigned dimensions, bool isLong, bool isScrambled);

}  // namespace ocelot::libraries::curand
