// A generator's options and position, and the work that its calls put into a stream.
#pragma once

#include <curand.h>

#include <memory>
#include <mutex>

#include "libraries/curand/engine.h"
#include "libraries/curand/kinds.h"

namespace ocelot::libraries::curand {

struct PoissonTable;

// Its functions fail the call in progress, with cuRAND's statuses.
class Generator {
 public:
  Generator(curandRngType_t type, bool isOnHost);

  void setStream(cudaStream_t stream) { stream_ = stream; }
  void setSeed(std::uint64_t seed);
  void setOffset(std::uint64_t offset);
  void setOrdering(curandOrdering_t ordering);
  void setDimensions(unsigned dimensions);
  // Seeds the lanes again, for the offset that has been reached.
  void restart();

  template <class Word>
  void generateBits(Word* results, std::size_t count);
  template <class Real>
  void generateUniform(Real* results, std::size_t count);
  template <class Real>
  void generateNormal(Real* results, std::size_t count, Real mean, Real deviation,
                      bool isLogarithm);
  void generatePoisson(unsigned* results, std::size_t count, double mean);

 private:
  // What a call's work needs. It may outlive the generator.
  struct Claim {
    std::shared_ptr<Engine> engine;
    std::shared_ptr<std::mutex> mutex;
    std::uint64_t position;

    template <class Slot>
    void fill(std::span<Slot> slots, Turn turn = Turn::One, Slot* partners = nullptr) const;
  };

  std::shared_ptr<Engine> makeEngine() const;
  Claim claim(std::size_t count, Turn turn = Turn::One);
  template <class Result, class Compute>
  void produce(Result* results, std::size_t count, Compute compute);
  void generatePoissonAsNormal(unsigned* results, std::size_t count, double mean);

  const Kind kind_;
  const bool isOnHost_;
  const unsigned number_;
  cudaStream_t stream_ = nullptr;
  std::uint64_t seed_ = 0, offset_ = 0, position_ = 0;
  curandOrdering_t ordering_ = CURAND_ORDERING_PSEUDO_DEFAULT;
  unsigned dimensions_ = 1;
  std::shared_ptr<Engine> engine_;  // Null while a change of options awaits a restart.
  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();
  std::shared_ptr<Leftovers> leftovers_ = std::make_shared<Leftovers>();
  std::shared_ptr<const PoissonTable> poisson_;
};

}  // namespace ocelot::libraries::curand
