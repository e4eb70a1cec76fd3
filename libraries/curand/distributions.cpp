// The generating half of Generator: raw values are drawn into the results, and turned where they
// lie.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "libraries/curand/generator.h"
#include "libraries/curand/normal_kernels.h"
#include "libraries/curand/poisson.h"
#include "libraries/frame/entry.h"

namespace ocelot::libraries::curand {
namespace {

template <class Result>
std::span<Slot<Result>> slotsOf(Result* results, std::size_t count) {
  return {reinterpret_cast<Slot<Result>*>(results), count};
}

template <class Result>
Result* reachResults(LibraryWork& work, Result* results, std::size_t count, unsigned alignment) {
  const Box box{reinterpret_cast<Address>(results), sizeof(Result), count, 1, sizeof(Result)};
  return reinterpret_cast<Result*>(work.reach({"outputPtr", box, OperandUse::Write, alignment}));
}

// Stretches residues over the range of a word.
void makeWords(std::span<std::uint32_t> slots, Raw raw) {
  if (raw != Raw::Residue) return;
  for (std::uint32_t& slot : slots) slot = static_cast<std::uint32_t>(slot * 1.000000048662);
}

}  // namespace

template <class Slot>
void Generator::Claim::fill(std::span<Slot> slots, Turn turn, Slot* partners) const {
  const std::lock_guard lock(*mutex);
  engine->fill(Draw<Slot>{position, slots, turn, partners});
}

// `compute` gets the results' slots, in host memory.
template <class Result, class Compute>
void Generator::produce(Result* results, std::size_t count, Compute compute) {
  if (isOnHost_) {
    compute(slotsOf(results, count));
  } else if (count != 0) {
    submit(stream_, [=](LibraryWork& work) {
      compute(slotsOf(reachResults(work, results, count, sizeof(Result)), count));
    });
  }
}

template <class Word>
void Generator::generateBits(Word* results, std::size_t count) {
  require(count == 0 || (sizeof(Word) == 8) == (kind_.family == Family::Sobol64),
          CURAND_STATUS_TYPE_ERROR);
  produce(results, count, [source = claim(count), raw = kind_.narrow](auto slots) {
    source.fill(slots);
    if constexpr (sizeof(Word) == 4) makeWords(slots, raw);
  });
}

template <class Real>
void Generator::generateUniform(Real* results, std::size_t count) {
  const Raw raw = sizeof(Real) == 4 ? kind_.narrow : kind_.wide;
  produce(results, count, [source = claim(count), raw](auto slots) {
    source.fill(slots);
    for (auto& slot : slots) slot = std::bit_cast<Slot<Real>>(uniform(slot, raw));
  });
}

template <class Real>
void Generator::generateNormal(Real* results, std::size_t count, Real mean, Real deviation,
                               bool isLogarithm) {
  const Turn turn = kind_.keepsPairsWhole() ? Turn::Pair : Turn::One;
  const Claim source = claim(count, turn);
  if (count == 0) return;
  const bool mayCutPairs = kind_.makesPairs() && !kind_.keepsPairsWhole();
  NormalJob<Real> job{.results = results,
                      .count = count,
                      .mean = mean,
                      .deviation = deviation,
                      .raw = sizeof(Real) == 4 ? kind_.narrow : kind_.wide,
                      .inPairs = kind_.makesPairs(),
                      .startsWithinPair = mayCutPairs && source.position % 2 != 0,
                      .isLogarithm = isLogarithm};
  if (isOnHost_) {
    std::array<Slot<Real>, 2> partners{};
    job.partners = partners.data();
    source.fill(slotsOf(results, count), turn, partners.data());
    for (std::uint64_t part = 0; part < job.parts(); ++part) job.run(part);
    return;
  }
  const bool cutsPairs = job.startsWithinPair || (mayCutPairs && count % 2 != 0);
  auto* const partners = static_cast<Slot<Real>*>(cutsPairs ? partnersOnDevice(number_) : nullptr);
  job.partners = partners;
  submit(stream_, [=](LibraryWork& work) {
    const unsigned alignment = sizeof(Real) * (turn == Turn::Pair ? 2 : 1);
    source.fill(slotsOf(reachResults(work, results, count, alignment), count), turn,
                reach(work, "generator", OperandUse::Write, partners, cutsPairs ? 2 : 0));
  });
  launch(job, stream_);
}

void Generator::generatePoisson(unsigned* results, std::size_t count, double mean) {
  requirePoissonMean(mean);
  if (mean >= kind_.inversionBelow) {
    generatePoissonAsNormal(results, count, mean);
    return;
  }
  if (poisson_ == nullptr || poisson_->mean != mean)
    poisson_ = std::make_shared<PoissonTable>(mean);
  produce(results, count, [source = claim(count), kind = kind_, table = poisson_](auto slots) {
    const auto valueOf = [&](double u) {
      return table->mean < kind.aliasBelow ? table->byAlias(u) : table->byInversion(u);
    };
    if (kind.family == Family::Sobol64) {
      std::vector<std::uint64_t> longs(slots.size());
      source.fill(std::span(longs));
      std::ranges::transform(longs, slots.begin(),
                             [&](std::uint64_t x) { return valueOf(uniform(x, Raw::Long)); });
    } else {
      source.fill(slots);
      makeWords(slots, kind.narrow);
      for (std::uint32_t& slot : slots) slot = valueOf(uniform(std::uint64_t{slot}, Raw::Word));
    }
  });
}

void Generator::generatePoissonAsNormal(unsigned* results, std::size_t count, double mean) {
  produce(results, count, [source = claim(count), kind = kind_, mean](auto slots) {
    if (kind.keepsPairsWhole()) {
      source.fill(slots, Turn::Normal);
    } else {
      std::array<std::uint32_t, 2> partners{};
      source.fill(slots, Turn::One, partners.data());
      const NormalJob<float> job{.results = reinterpret_cast<float*>(slots.data()),
                                 .count = slots.size(),
                                 .partners = partners.data(),
                                 .deviation = 1,
                                 .raw = kind.narrow,
                                 .inPairs = kind.makesPairs(),
                                 .startsWithinPair = source.position % 2 != 0};
      for (std::uint64_t part = 0; part < job.parts(); ++part) job.run(part);
    }
    for (std::uint32_t& slot : slots)
      slot = std::lround(std::sqrt(mean) * std::bit_cast<float>(slot) + mean);
  });
}

template void Generator::generateBits(unsigned*, std::size_t);
template void Generator::generateBits(unsigned long long*, std::size_t);
template void Generator::generateUniform(float*, std::size_t);
template void Generator::generateUniform(double*, std::size_t);
template void Generator::generateNormal(float*, std::size_t, float, float, bool);
template void Generator::generateNormal(double*, std::size_t, double, double, bool);

}  // namespace ocelot::libraries::curand
