// Brings the lines of an array into a buffer and back, several side by side in a vector's lanes.
#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <vector>

#include "libraries/cufft/axis_transform.h"

namespace ocelot::libraries::cufft {

// Calls work(begin, end) for shares of [0, count), on several threads if `cost` elements repay
// that.
inline void share(std::uint64_t count, std::uint64_t cost, unsigned threads,
                  const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  constexpr std::uint64_t kLeastCost = 1 << 15;
  const std::uint64_t shares =
      std::max<std::uint64_t>(1, std::min({count, cost / kLeastCost, std::uint64_t{threads}}));
  const auto runShare = [&](std::uint64_t i) {
    work(count * i / shares, count * (i + 1) / shares);
  };
  std::vector<std::future<void>> others;
  for (std::uint64_t i = 1; i < shares; ++i) others.push_back(std::async(runShare, i));
  runShare(0);
  for (std::future<void>& other : others) other.get();
}

template <class Real>
struct Line {
  Real* first;
  std::uint64_t count, stride;
  std::uint64_t imaginary;  // How far after its real part. It is 0 in a real line.
};

// Like a Line, and says where the others start.
template <class Real>
struct Lines : Line<Real> {
  Extents extents{1, 1, 1, 1}, strides{};

  static Lines along(std::size_t axis, const Array<Real>& array) {
    const Layout& layout = array.layout;
    Lines lines{{array.first, layout.extents[axis], layout.strides[axis], layout.width - 1},
                layout.extents,
                layout.strides};
    lines.extents[axis] = 1;
    return lines;
  }

  Line<Real> operator[](std::uint64_t index) const {
    Line<Real> line = *this;
    for (std::size_t axis = kLastAxis; index != 0; index /= extents[axis--])
      line.first += index % extents[axis] * strides[axis];
    return line;
  }
};

// Lines that cross rows go in groups that use whole cache lines.
inline constexpr std::size_t kMostVectors = 4;

// In the buffer a complex line is interleaved, and a real line starts at the second place.
template <class Lanes, class Real>
class Tile {
 public:
  static constexpr std::size_t kLanes = sizeof(Lanes) / sizeof(Real);

  // The pitch has room for the spectrum of a real line, and is no power of two.
  Tile(std::size_t vectors, std::uint64_t numbers)
      : vectors_(vectors), pitch_(numbers + 6), buffer_(new Lanes[vectors * pitch_]) {}

  std::size_t lines() const { return vectors_ * kLanes; }
  Lanes* vector(std::size_t index) { return &buffer_[index * pitch_]; }

  void load(const Lines<Real>& from, std::uint64_t first) {
    visit(from, first, [](Real& kept, const Real& outside) { kept = outside; });
  }
  void store(const Lines<Real>& to, std::uint64_t first) {
    visit(to, first, [](const Real& kept, Real& outside) { outside = kept; });
  }

 private:
  template <class Move>
  void visit(const Lines<Real>& lines, std::uint64_t first, Move move) {
    std::array<Real*, kMostVectors * kLanes> starts{};
    for (std::size_t i = 0; i < this->lines(); ++i) starts[i] = lines[first + i].first;
    const std::uint64_t count = lines.count, stride = lines.stride, imaginary = lines.imaginary;
    for (std::uint64_t i = 0; i < count; ++i) {
      for (std::size_t v = 0; v < vectors_; ++v) {
        auto* const kept = reinterpret_cast<Real*>(vector(v) + (imaginary != 0 ? 2 * i : i + 1));
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
          Real* const outside = starts[v * kLanes + lane] + i * stride;
          move(kept[lane], outside[0]);
          if (imaginary != 0) move(kept[kLanes + lane], outside[imaginary]);
        }
      }
    }
  }

  std::size_t vectors_;
  std::uint64_t pitch_;
  std::unique_ptr<Lanes[]> buffer_;
};

// SSE2's, which every CPU has, so that all give the same bits.
template <class Real>
struct Simd {
  using Lanes [[gnu::vector_size(16)]] = Real;
  static constexpr std::size_t kLanes = sizeof(Lanes) / sizeof(Real);
};

// What is done to a buffer, given the index of its first line.
template <class Real>
struct Change {
  template <class Generic>
  Change(const Generic& generic) : ofVectors(generic), ofScalars(generic) {}

  std::function<void(typename Simd<Real>::Lanes*, std::uint64_t)> ofVectors;
  std::function<void(Real*, std::uint64_t)> ofScalars;
};

template <class Real>
void changeLines(const Lines<Real>& in, const Lines<Real>& out, unsigned threads,
                 const std::type_identity_t<Change<Real>>& change) {
  const std::uint64_t lines = product(in.extents);
  const auto numbersIn = [](const Line<Real>& line) { return line.count << (line.imaginary != 0); };
  const std::uint64_t numbers = std::max(numbersIn(in), numbersIn(out));
  share(lines, lines * in.count, threads, [&](std::uint64_t line, std::uint64_t end) {
    const auto doWholeTiles = [&]<class Lanes>(
                                  const std::function<void(Lanes*, std::uint64_t)>& apply,
                                  std::size_t vectors) {
      constexpr std::size_t kLanes = Tile<Lanes, Real>::kLanes;
      if (end - line < vectors * kLanes) return;
      for (Tile<Lanes, Real> tile(vectors, numbers); end - line >= tile.lines();
           line += tile.lines()) {
        tile.load(in, line);
        for (std::size_t v = 0; v < vectors; ++v) apply(tile.vector(v), line + v * kLanes);
        tile.store(out, line);
      }
    };
    if (in.stride > 2 || out.stride > 2) doWholeTiles(change.ofVectors, kMostVectors);
    doWholeTiles(change.ofVectors, 1);
    doWholeTiles(change.ofScalars, 1);
  });
}

}  // namespace ocelot::libraries::cufft
