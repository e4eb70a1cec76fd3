// PocketFFT transforms a line, or a vector of lines. Its threads and its cache of plans are left
// out, because they end at exit, when streams may still be at work.
#include "libraries/cufft/axis_transform.h"

#include <cstdlib>

namespace pocketfft::detail {
// PocketFFT finds this before libc's. It asks for sizes that are no multiple of the alignment,
// which AddressSanitizer refuses in a program that is built with it.
inline void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}
}  // namespace pocketfft::detail

#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 0
#include <pocketfft_hdronly.h>

#include "libraries/cufft/lines.h"

namespace ocelot::libraries::cufft {
namespace {

namespace pocket = pocketfft::detail;

template <class Lanes>
pocket::cmplx<Lanes>* asComplex(Lanes* buffer) {
  return reinterpret_cast<pocket::cmplx<Lanes>*>(buffer);
}

template <class Real>
class ComplexLines final : public AxisTransform<Real> {
 public:
  ComplexLines(std::size_t axis, std::uint64_t length) : axis_(axis), plan_(length) {}

  void run(const Array<Real>& in, const Array<Real>& out, bool isForward,
           unsigned threads) const override {
    changeLines(Lines<Real>::along(axis_, in), Lines<Real>::along(axis_, out), threads,
                [&](auto* buffer, std::uint64_t) { plan_.exec(asComplex(buffer), 1, isForward); });
  }

 private:
  std::size_t axis_;
  pocket::pocketfft_c<Real> plan_;
};

// PocketFFT's spectrum leaves out the imaginary parts that are always zero.
template <class Real>
class RealLines final : public AxisTransform<Real> {
 public:
  explicit RealLines(std::uint64_t length) : plan_(length) {}

  void run(const Array<Real>& in, const Array<Real>& out, bool isForward,
           unsigned threads) const override {
    changeLines(Lines<Real>::along(kLastAxis, in), Lines<Real>::along(kLastAxis, out), threads,
                [&]<class Lanes>(Lanes* buffer, std::uint64_t) {
                  if (!isForward) buffer[1] = buffer[0];
                  plan_.exec(buffer + 1, 1, isForward);
                  if (!isForward) return;
                  buffer[0] = buffer[1];
                  buffer[1] = buffer[plan_.length() + 1] = Lanes{};
                });
  }

 private:
  pocket::pocketfft_r<Real> plan_;
};

// Folds a long complex line into a matrix, whose columns and then rows are transformed. That gives
// vectors and threads many lines to work on, each of which fits in the cache.
template <class Real>
class Folding {
 public:
  Folding(std::uint64_t length, std::uint64_t rows)
      : columnPlan_(rows), rowPlan_(length / rows), roots_(length) {}

  std::uint64_t length() const { return columnPlan_.length() * rowPlan_.length(); }

  // The scratch has room for the line.
  void run(const Line<Real>& in, Real* scratch, const Line<Real>& out, bool isForward,
           unsigned threads) const {
    const std::uint64_t rows = columnPlan_.length(), columns = rowPlan_.length();
    const Lines<Real> between{{scratch, rows, 2, 1}, {1, 1, 1, columns}, {0, 0, 0, 2 * rows}};
    changeLines(interleaved(in, columns), between, threads,
                [&](auto* buffer, std::uint64_t column) {
                  columnPlan_.exec(asComplex(buffer), 1, isForward);
                  rotate(asComplex(buffer), column, isForward);
                });
    changeLines(
        interleaved({scratch, length(), 2, 1}, rows), interleaved(out, rows), threads,
        [&](auto* buffer, std::uint64_t) { rowPlan_.exec(asComplex(buffer), 1, isForward); });
  }

 private:
  // The lines of every `count`th element.
  Lines<Real> interleaved(const Line<Real>& line, std::uint64_t count) const {
    return {{line.first, length() / count, line.stride * count, line.imaginary},
            {1, 1, 1, count},
            {0, 0, 0, line.stride}};
  }

  template <class Lanes>
  void rotate(pocket::cmplx<Lanes>* values, std::uint64_t column, bool isForward) const {
    for (std::uint64_t row = 1; row < columnPlan_.length(); ++row) {
      pocket::cmplx<Lanes> factor{Lanes{}, Lanes{}};
      if constexpr (std::is_same_v<Lanes, Real>) {
        factor = roots_[row * column];
      } else {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < Simd<Real>::kLanes; ++lane) {
          const pocket::cmplx<Real> root = roots_[row * (column + lane)];
          factor.r[lane] = root.r;
          factor.i[lane] = root.i;
        }
      }
      if (isForward) factor.i = -factor.i;
      values[row] *= factor;
    }
  }

  pocket::pocketfft_c<Real> columnPlan_, rowPlan_;
  pocket::sincos_2pibyn<Real> roots_;
};

// A real line is taken for a complex one of half its length, whose spectrum is then untangled.
template <class Real>
class FoldedLines final : public AxisTransform<Real> {
 public:
  FoldedLines(Mapping mapping, std::size_t axis, std::uint64_t complexLength, std::uint64_t rows)
      : mapping_(mapping), axis_(axis), folding_(complexLength, rows), roots_(2 * complexLength) {}

  void run(const Array<Real>& in, const Array<Real>& out, bool isForward,
           unsigned threads) const override {
    const auto from = Lines<Real>::along(axis_, in), to = Lines<Real>::along(axis_, out);
    const std::uint64_t length = folding_.length(), lines = product(from.extents);
    const bool isToReal = mapping_ == Mapping::ComplexToReal;
    const bool sharesLines = lines >= threads;
    const unsigned inner = sharesLines ? 1 : threads;
    share(lines, lines * length, threads / inner, [&](std::uint64_t line, std::uint64_t end) {
      const auto scratch =
          std::make_unique_for_overwrite<Real[]>((isToReal ? 4 : 2) * (length + 1));
      for (; line < end; ++line) {
        Line<Real> source = inPairs(from[line]);
        if (isToReal) {
          const Line<Real> tangled{&scratch[2 * length], length + 1, 2, 1};
          untangle(source, tangled, false);
          source = tangled;
        }
        folding_.run(source, scratch.get(), inPairs(to[line]), isForward, inner);
        if (mapping_ == Mapping::RealToComplex) untangle(to[line], to[line], true);
      }
    });
  }

 private:
  using Complex = pocket::cmplx<Real>;

  static Line<Real> inPairs(const Line<Real>& line) {
    if (line.imaginary != 0) return line;
    return {line.first, line.count / 2, 2 * line.stride, line.stride};
  }

  // Between the spectrum of the pairs and that of the reals, which has one more element.
  void untangle(const Line<Real>& in, const Line<Real>& out, bool isForward) const {
    const std::uint64_t half = folding_.length();
    const auto at = [](const Line<Real>& line, std::uint64_t i) -> Complex& {
      return *asComplex(line.first + i * line.stride);
    };
    const Real a = at(in, 0).r, b = isForward ? at(in, 0).i : at(in, half).r;
    at(out, 0) = {a + b, isForward ? 0 : a - b};
    at(out, half) = {a - b, 0};
    const Real scale = isForward ? 0.5 : 1, sign = isForward ? -1 : 1;
    for (std::uint64_t i = 1; 2 * i <= half; ++i) {
      const Complex x = at(in, i), y{at(in, half - i).r, -at(in, half - i).i}, root = roots_[i];
      const Complex even = (x + y) * scale, odd = (x - y) * Complex{-root.i, sign * root.r} * scale;
      at(out, i) = even + odd;
      at(out, half - i) = {even.r - odd.r, odd.i - even.i};
    }
  }

  Mapping mapping_;
  std::size_t axis_;
  Folding<Real> folding_;
  pocket::sincos_2pibyn<Real> roots_;
};

// The squarest way to fold a line, or 0 if that would not pay.
std::uint64_t rowsToFoldInto(std::uint64_t length, std::uint64_t lines) {
  if (length < (lines < 4 ? 1 << 12 : 1 << 17)) return 0;
  for (auto rows = static_cast<std::uint64_t>(std::sqrt(length)); rows >= 8; --rows) {
    if (length % rows == 0) return rows;
  }
  return 0;
}

}  // namespace

template <class Real>
std::unique_ptr<AxisTransform<Real>> makeAxisTransform(Mapping mapping, std::size_t axis,
                                                       std::uint64_t length, std::uint64_t lines) {
  const bool isComplex = mapping == Mapping::ComplexToComplex;
  if (isComplex || length % 2 == 0) {
    const std::uint64_t complexLength = isComplex ? length : length / 2;
    if (const std::uint64_t rows = rowsToFoldInto(complexLength, lines))
      return std::make_unique<FoldedLines<Real>>(mapping, axis, complexLength, rows);
  }
  if (isComplex) return std::make_unique<ComplexLines<Real>>(axis, length);
  return std::make_unique<RealLines<Real>>(length);
}

template std::unique_ptr<AxisTransform<float>> makeAxisTransform(Mapping, std::size_t,
                                                                 std::uint64_t, std::uint64_t);
template std::unique_ptr<AxisTransform<double>> makeAxisTransform(Mapping, std::size_t,
                                                                  std::uint64_t, std::uint64_t);

}  // namespace ocelot::libraries::cufft
