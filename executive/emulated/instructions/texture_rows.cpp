#include "executive/emulated/instructions/texture_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "executive/emulated/handlers/simd.h"
#include "executive/texture/addressing.h"
#include "executive/texture/filter.h"

namespace ocelot::emulated {
namespace {

using namespace texture;

template <class T>
using RowOf = std::array<T, kWarpSize>;
using Words = RowOf<std::uint32_t>;
using Integers = RowOf<std::int32_t>;

// Up to this size a position fits into 32 bits, even 64 times beyond the edge.
constexpr std::uint32_t kLongestSide = 1 << 15;
constexpr std::int32_t kBorder = Span::kBorder;

template <class Function>
auto eachLane(Function function) {
  RowOf<decltype(function(0U))> row;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = function(lane);
  return row;
}

std::int32_t floorToWord(float value) {
  const auto whole = static_cast<std::int32_t>(value);
  return whole - static_cast<std::int32_t>(value < static_cast<float>(whole));
}

float limited(float value, float limit) {
  return std::min(std::max(sanitized(value), -limit), limit);
}

// As positionOfNormalized. The product with the size is taken in two parts.
Integers normalizedPositions(const float* coordinates, std::int32_t size, unsigned bits,
                             AddressMode mode) {
  const auto scale = static_cast<float>(1 << bits);
  const auto withinPeriod = [&](unsigned lane) {
    const float coordinate = limited(coordinates[lane], 0x1p24F);
    const auto periods = static_cast<float>(static_cast<std::int32_t>(coordinate / 2));
    return floorToWord((coordinate - 2 * periods) * scale) & ((2 << bits) - 1);
  };
  const auto nearby = [&](unsigned lane) {
    return floorToWord(limited(coordinates[lane], 64) * scale);
  };
  const Integers fixed = repeats(mode) ? eachLane(withinPeriod) : eachLane(nearby);
  const unsigned excess = bits - kPositionBits;
  return eachLane([&](unsigned lane) {
    return (fixed[lane] >> excess) * size + ((fixed[lane] & ((1 << excess) - 1)) * size >> excess);
  });
}

// As confine. Without offsets, a texel of a repeating axis lies between -1 and twice the size.
Integers confined(const Integers& texels, std::int32_t size, AddressMode mode) {
  if (mode == AddressMode::Clamp) {
    return eachLane([&](unsigned lane) { return std::min(std::max(texels[lane], 0), size - 1); });
  }
  if (mode == AddressMode::Border) {
    return eachLane([&](unsigned lane) {
      return texels[lane] < size ? std::max(texels[lane], kBorder) : kBorder;
    });
  }
  const std::int32_t slope = mode == AddressMode::Wrap ? 1 : -1;
  const std::int32_t start = mode == AddressMode::Wrap ? 0 : size - 1;
  return eachLane([&](unsigned lane) {
    const std::int32_t texel = texels[lane] < 0 ? 2 * size - 1 : texels[lane];
    const std::int32_t phase = texel == 2 * size ? 0 : texel;
    return phase < size ? phase : start + slope * (phase - size);
  });
}

// A Span for each lane.
struct Spans {
  std::array<Integers, 2> texels;
  Integers fractions;
};

// The weighted sum of quads of singles, as FloatSum has it. Doubles hold its integers exactly.
class SingleSums {
 public:
  // Returns false if it meets an infinity or a NaN.
  bool add(const std::array<Words, 4>& taps, const std::array<Words, 4>& weights,
           const Words& involved) {
    Integers top = eachLane([](unsigned) { return 1; });
    std::int32_t special = 0;
    for (unsigned i = 0; i < 4; ++i) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const std::int32_t exponent = exponentOf(taps[i][lane]);
        special |= exponent + 1;
        top[lane] = std::max(top[lane], weights[i][lane] != 0 ? exponent : 0);
        commonSigns_[lane] &= taps[i][lane] | ~involved[lane] << (31 - i);
      }
    }
    RowOf<double> sums{};
    for (unsigned i = 0; i < 4; ++i) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        sums[lane] += static_cast<double>(aligned(taps[i][lane], top[lane])) *
                      static_cast<std::int32_t>(weights[i][lane]);
      }
    }
    accumulate(sums, top);
    return special <= 0xff;
  }

  Words results() const {
    return eachLane([this](unsigned lane) {
      // Ties go away from zero.
      constexpr std::uint64_t kLastBit = std::uint64_t{1} << (52 - kFraction);
      const std::uint64_t wide = std::bit_cast<std::uint64_t>(totals_[lane]) + kLastBit / 2;
      const auto unscaled =
          std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(wide & -kLastBit)));
      const std::int32_t shift = exponents_[lane] - kBias - (kSingleKeptBits - 1) - kWeightBits;
      const std::uint32_t scaled = unscaled + (static_cast<std::uint32_t>(shift) << kFraction);
      const std::uint32_t flushed = exponentOf(unscaled) + shift > 0 ? scaled : unscaled & kSign;
      return (unscaled & ~kSign) == 0 ? commonSigns_[lane] : flushed;
    });
  }

 private:
  static constexpr int kFraction = 23, kBias = 127, kWeightBits = kFractionBits;
  static constexpr std::uint32_t kSign = 1U << 31, kImplicitBit = 1U << kFraction;

  static std::int32_t exponentOf(std::uint32_t bits) {
    return static_cast<std::int32_t>(bits >> kFraction & 0xff);
  }

  static std::int32_t aligned(std::uint32_t bits, std::int32_t top) {
    const std::int32_t exponent = exponentOf(bits);
    const std::uint32_t significand =
        exponent != 0 ? (bits & (kImplicitBit - 1)) | kImplicitBit : 0;
    const auto magnitude =
        static_cast<std::int32_t>(significand << (kSingleKeptBits - 1 - kFraction) >>
                                  std::min(std::max(top - exponent, 0), 31));
    return (bits & kSign) != 0 ? -magnitude : magnitude;
  }

  static double powerOfTwo(std::int32_t exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
  }

  // One quad needs no common exponent, since nothing of it is cut off.
  void accumulate(const RowOf<double>& sums, const Integers& top) {
    if (std::exchange(isEmpty_, false)) {
      totals_ = sums;
      exponents_ = top;
      return;
    }
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::int32_t common = std::max(top[lane], exponents_[lane]) & ~3;
      totals_[lane] = std::floor(totals_[lane] * powerOfTwo(exponents_[lane] - common)) +
                      std::floor(sums[lane] * powerOfTwo(top[lane] - common));
      exponents_[lane] = common;
    }
  }

  RowOf<double> totals_;
  Integers exponents_;
  Words commonSigns_ = eachLane([](unsigned) { return kSign; });
  bool isEmpty_ = true;
};

class RowReader {
 public:
  explicit RowReader(const RowRequest& request)
      : request_(request),
        image_(request.texture.image),
        sampler_(request.texture.sampler),
        format_(image_.format),
        level_(image_.level(0)) {}

  bool read(TexelRows& channels) const {
    if (!isUsual()) return false;
    if (request_.index != nullptr) {
      fetch(channels);
      return true;
    }
    std::array<Spans, 3> axes;
    for (unsigned axis = 0; axis < axes.size(); ++axis) findSpans(axes[axis], axis);
    if (sampler_.linear) return filter(axes, channels);
    const Places places = placesOf(axes[0].texels[0], axes[1].texels[0], axes[2].texels[0]);
    for (unsigned i = 0; i < format_.channels; ++i) {
      channels[i] = load(places, i);
      format_.decodeAll(i, channels[i]);
    }
    return true;
  }

 private:
  struct Places {
    Words offsets;   // 0 in the border.
    Words inBorder;  // All ones or 0.
  };

  // Four texels of one slice.
  struct Quads {
    std::array<Places, 4> places;
    std::array<Words, 4> weights;
    Words involved;
  };

  bool isVolume() const { return image_.geometry == Geometry::Volume; }
  bool hasSingles() const { return format_.encoding == Encoding::Float && format_.bits == 32; }

  bool isUsual() const {
    if (image_.levels != 1 || format_.bits == Format::kPackedBits || level_.size[0] == 0)
      return false;
    const std::uint64_t lastSlice = (isVolume() ? level_.size[2] : image_.layers) - 1;
    const std::uint64_t extent = lastSlice * level_.slicePitch +
                                 (level_.size[1] - 1) * level_.pitch +
                                 std::uint64_t{level_.size[0]} * format_.bytes();
    if (level_.offset + extent > request_.bytes.size() || extent >> 32 != 0) return false;
    if (request_.index != nullptr) return image_.geometry == Geometry::Buffer;
    if (isCube(image_.geometry) || std::ranges::max(level_.size) > kLongestSide) return false;
    if (!sampler_.normalized && std::ranges::any_of(sampler_.modes, repeats)) return false;
    if (!sampler_.linear) return !sampler_.linearLevels;
    return !sampler_.seamless && (hasSingles() || format_.encoding == Encoding::UnsignedNormalized);
  }

  void fetch(TexelRows& channels) const {
    const std::uint32_t* const index = request_.index;
    const std::uint32_t size = level_.size[0], bytes = format_.bytes();
    const Words inside = eachLane([&](unsigned lane) { return index[lane] < size ? ~0U : 0U; });
    const Words offsets =
        eachLane([&](unsigned lane) { return index[lane] * bytes & inside[lane]; });
    for (unsigned i = 0; i < format_.channels; ++i) {
      Words values = load(offsets, i);
      format_.decodeAll(i, values);
      channels[i] = eachLane([&](unsigned lane) { return values[lane] & inside[lane]; });
    }
  }

  Integers positionsOn(unsigned axis) const {
    const float* const coordinates = request_.point[axis];
    if (coordinates == nullptr) return {};
    if (sampler_.normalized) {
      return normalizedPositions(coordinates, static_cast<std::int32_t>(level_.size[axis]),
                                 normalizedBits(image_, level_, axis), sampler_.modes[axis]);
    }
    return eachLane([&](unsigned lane) {
      return floorToWord(limited(coordinates[lane], 2 * kLongestSide) * (1 << kPositionBits));
    });
  }

  Integers slices() const {
    const std::uint32_t* const layers = request_.layer;
    if (layers == nullptr) return {};
    const std::uint32_t last = image_.layers - 1;
    return eachLane(
        [&](unsigned lane) { return static_cast<std::int32_t>(std::min(layers[lane], last)); });
  }

  // It sets only what is used: without a filter, the first texels.
  void findSpans(Spans& spans, unsigned axis) const {
    if (axis == 1 && image_.geometry == Geometry::Lines) {
      spans = {};
      return;
    }
    if (axis == 2 && !isVolume()) {
      spans.texels[0] = slices();
      if (sampler_.linear) spans.fractions = {};
      return;
    }
    const Integers positions = positionsOn(axis);
    const auto size = static_cast<std::int32_t>(level_.size[axis]);
    const AddressMode mode = sampler_.modes[axis];
    if (!sampler_.linear) {
      spans.texels[0] = confined(
          eachLane([&](unsigned lane) { return positions[lane] >> kPositionBits; }), size, mode);
      return;
    }
    const Integers centred = eachLane([&](unsigned lane) { return fromCentre(positions[lane]); });
    for (const std::int32_t i : {0, 1}) {
      spans.texels[i] =
          confined(eachLane([&](unsigned lane) { return (centred[lane] >> kFractionBits) + i; }),
                   size, mode);
    }
    const std::int32_t atEdge = mode == AddressMode::Clamp ? 0 : kOne - 1;
    spans.fractions = eachLane([&](unsigned lane) {
      return centred[lane] & (spans.texels[0][lane] == spans.texels[1][lane] ? atEdge : kOne - 1);
    });
  }

  Places placesOf(const Integers& x, const Integers& y, const Integers& slice) const {
    const auto pitch = static_cast<std::uint32_t>(level_.pitch), bytes = format_.bytes();
    const auto slicePitch = static_cast<std::uint32_t>(level_.slicePitch);
    Places places;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::uint32_t inBorder = (x[lane] | y[lane] | slice[lane]) >> 31;
      places.inBorder[lane] = inBorder;
      places.offsets[lane] =
          (slice[lane] * slicePitch + y[lane] * pitch + x[lane] * bytes) & ~inBorder;
    }
    return places;
  }

  template <class T>
  Words loadAs(const Words& offsets, unsigned channel) const {
    const std::byte* const first = request_.bytes.data() + level_.offset + channel * sizeof(T);
    return eachLane([&](unsigned lane) -> std::uint32_t {
      T value;
      std::memcpy(&value, first + offsets[lane], sizeof value);
      return value;
    });
  }

  Words load(const Words& offsets, unsigned channel) const {
    if (format_.bits == 32) return loadAs<std::uint32_t>(offsets, channel);
    return format_.bits == 16 ? loadAs<std::uint16_t>(offsets, channel)
                              : loadAs<std::uint8_t>(offsets, channel);
  }

  Words load(const Places& places, unsigned channel) const {
    const Words stored = load(places.offsets, channel);
    const std::uint32_t border = sampler_.border[channel];
    return eachLane(
        [&](unsigned lane) { return places.inBorder[lane] != 0 ? border : stored[lane]; });
  }

  void collect(Quads& quads, const std::array<Spans, 3>& axes, unsigned slice) const {
    const auto& [x, y, z] = axes;
    for (unsigned i = 0; i < 4; ++i) {
      quads.places[i] = placesOf(x.texels[i % 2], y.texels[i / 2], z.texels[slice]);
    }
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::uint32_t share = slice == 0 ? kOne - z.fractions[lane] : z.fractions[lane];
      Quad quad;
      splitWeight(quad, share, x.fractions[lane], y.fractions[lane]);
      for (unsigned i = 0; i < 4; ++i) quads.weights[i][lane] = quad.weights[i];
      quads.involved[lane] = share != 0 ? quad.involved : 0;
    }
  }

  bool filter(const std::array<Spans, 3>& axes, TexelRows& channels) const {
    std::array<Quads, 2> storage;
    const std::span slices(storage.data(), isVolume() ? 2 : 1);
    for (unsigned i = 0; i < slices.size(); ++i) collect(slices[i], axes, i);
    for (unsigned i = 0; i < format_.channels; ++i) {
      if (!hasSingles()) {
        channels[i] = filterNormalized(slices, i);
      } else if (!filterSingles(slices, i, channels[i])) {
        return false;
      }
    }
    return true;
  }

  bool filterSingles(std::span<const Quads> slices, unsigned channel, Words& results) const {
    SingleSums sums;
    for (const Quads& quads : slices) {
      std::array<Words, 4> taps;
      for (unsigned i = 0; i < 4; ++i) taps[i] = load(quads.places[i], channel);
      if (!sums.add(taps, quads.weights, quads.involved)) return false;
    }
    results = sums.results();
    return true;
  }

  Words filterNormalized(std::span<const Quads> slices, unsigned channel) const {
    Words sums{};
    for (const Quads& quads : slices) {
      for (unsigned i = 0; i < 4; ++i) {
        const Words taps = load(quads.places[i], channel);
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          sums[lane] += taps[lane] * quads.weights[i][lane];
      }
    }
    // For 8 and 16 bits, repeating them is a multiplication.
    const std::uint32_t widening = repeatBits(1, format_.bits);
    return eachLane([&](unsigned lane) {
      return fractionBits(static_cast<std::int32_t>(shareOf(sums[lane], widening)), 0xffff);
    });
  }

  const RowRequest& request_;
  const Image& image_;
  const Sampler& sampler_;
  const Format format_;
  const Level level_;
};

bool readWithThisCpu(const RowRequest& request, TexelRows& channels) {
  return RowReader(request).read(channels);
}

}  // namespace

bool readRows(const RowRequest& request, TexelRows& channels) {
  static const auto read = forThisCpu<readWithThisCpu>();
  return read(request, channels);
}

}  // namespace ocelot::emulated
