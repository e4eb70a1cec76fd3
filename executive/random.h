#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ocelot::executive {

// Scrambles a number, so that neighbours give unrelated results.
constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
  value = (value ^ value >> 27) * 0x94d049bb133111ebU;
  return value ^ value >> 31;
}

// The choices of a schedule: the same for one seed and purpose, with every compiler and library.
class Random {
 public:
  Random() = default;
  Random(std::uint64_t seed, std::uint64_t purpose)
      : state_(scrambled(seed) + scrambled(~purpose)) {}

  std::uint64_t next() { return scrambled(state_ += 0x9e3779b97f4a7c15U); }
  std::uint32_t below(std::uint64_t count) { return (next() >> 32) * count >> 32; }

  template <class T>
  void shuffle(T* items, std::size_t count) {
    for (; count > 1; --count) std::swap(items[count - 1], items[below(count)]);
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace ocelot::executive
