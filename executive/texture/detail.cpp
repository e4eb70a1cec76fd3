// The hardware estimates lengths with floats of ten significant bits, which it truncates. They are
// held in doubles here, where every step is exact.
#include "executive/texture/detail.h"

#include <bit>

#include "executive/texture/cube.h"

namespace ocelot::texture {
namespace {

using Step = std::array<double, 3>;  // In texels.

constexpr int kPrecision = 10;
constexpr double kEndless = 0x1p64;  // Longer than any mipmap.

// The fraction of a logarithm, from the first eight bits of its operand's fraction. Read from the
// hardware; it is within 0.73 of the true value at the middle of each interval.
constexpr std::array<std::uint8_t, 256> kLogarithms{
    0,   2,   4,   5,   6,   8,   9,   11,  12,  13,  15,  16,  18,  19,  20,  22,  23,  24,  26,
    27,  28,  30,  31,  32,  34,  35,  36,  38,  39,  40,  42,  43,  44,  45,  47,  48,  49,  50,
    52,  53,  54,  55,  57,  58,  59,  60,  62,  63,  64,  65,  66,  68,  69,  70,  71,  72,  74,
    75,  76,  77,  78,  79,  81,  82,  83,  84,  85,  86,  88,  89,  90,  91,  92,  93,  94,  95,
    97,  98,  99,  100, 101, 102, 103, 104, 105, 106, 107, 109, 110, 111, 112, 113, 114, 115, 116,
    117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131, 132, 133, 135, 136,
    137, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152, 153, 154,
    155, 156, 157, 158, 159, 160, 161, 162, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172,
    173, 173, 174, 175, 176, 177, 178, 179, 180, 181, 181, 182, 183, 184, 185, 186, 187, 188, 188,
    189, 190, 191, 192, 193, 194, 195, 195, 196, 197, 198, 199, 200, 200, 201, 202, 203, 204, 205,
    205, 206, 207, 208, 209, 210, 210, 211, 212, 213, 214, 214, 215, 216, 217, 218, 218, 219, 220,
    221, 222, 222, 223, 224, 225, 226, 226, 227, 228, 229, 229, 230, 231, 232, 233, 233, 234, 235,
    236, 236, 237, 238, 239, 239, 240, 241, 242, 242, 243, 244, 245, 245, 246, 247, 248, 248, 249,
    250, 251, 251, 252, 253, 253, 254, 255, 255};

// A magnitude is significand * 2^exponent.
struct Parts {
  std::uint32_t significand;
  int exponent;
};

Parts partsOf(double value) {
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  return {static_cast<std::uint32_t>(fraction * (1 << kPrecision)), exponent - kPrecision};
}

double truncated(double value) {
  constexpr std::uint64_t kKept = ~std::uint64_t{0} << (53 - kPrecision);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & kKept);
}

// The multiplier keeps three guard bits of each partial product, and rounds up.
double multiply(double gradient, double size) {
  if (gradient == 0) return 0;
  const Parts a = partsOf(std::clamp(gradient, -kEndless, kEndless)), b = partsOf(size);
  std::uint32_t sum = 7;
  for (int bit = 0; bit < kPrecision; ++bit) {
    sum += (b.significand >> bit & 1) * (a.significand << bit >> 6);
  }

  return std::copysign(truncated(std::ldexp(sum >> 3, a.exponent + b.exponent + 9)), gradient);
}

// The adders keep one guard bit.
double add(double a, double b, int precision = kPrecision) {
  const int exponent = partsOf(std::max(std::abs(a), std::abs(b))).exponent;
  const double unit = std::ldexp(0.5, exponent + kPrecision - precision);
  return truncated((std::trunc(a / unit) + std::trunc(b / unit)) * unit);
}

double distance(float from, float to) {
  if (std::max(std::abs(sanitized(from)), std::abs(sanitized(to))) >= 0x1p127F) return kEndless;
  return add(sanitized(to), -sanitized(from), std::numeric_limits<float>::digits);
}

// Multiplies a magnitude by factor / 2^(8 + shift).
double scale(double value, std::uint32_t factor, std::uint32_t rounding, int shift) {
  if (value == 0) return 0;
  const Parts parts = partsOf(value);
  return truncated(
      std::ldexp((parts.significand * factor + rounding) >> 7, parts.exponent - shift - 1));
}

double elevenSixteenths(double value) { return scale(value, 352, 128, 1); }

Step sortedMagnitudes(Step step) {
  for (double& component : step) component = std::abs(component);
  std::ranges::sort(step, std::greater());
  return step;
}

double lengthOf(const Step& step) {
  const auto [large, middle, small] = sortedMagnitudes(step);
  return large + elevenSixteenths(middle) / 2 + small / 4;
}

// The length of a + sign * b, times 11/16 for the root of a half.
double diagonalOf(const Step& a, const Step& b, double sign) {
  const auto [large, middle, small] =
      sortedMagnitudes({add(a[0], sign * b[0]), add(a[1], sign * b[1]), add(a[2], sign * b[2])});
  return elevenSixteenths(large) + scale(middle, 242, 64, 2) + elevenSixteenths(small) / 4;
}

std::int32_t logarithmOf(double length) {
  if (length == 0) return kFinestDetail;
  const Parts parts = partsOf(length);
  return (parts.exponent + kPrecision - 1) * kOne + kLogarithms[parts.significand / 2 % 256];
}

std::int32_t detailOf(const std::array<Step, 2>& steps, bool withDiagonals = true) {
  const auto& [a, b] = steps;
  const double side = std::max(lengthOf(a), lengthOf(b));
  if (!withDiagonals) return logarithmOf(side);
  return logarithmOf(std::max({side, diagonalOf(a, b, 1), diagonalOf(a, b, -1)}));
}

Vector sum(const Vector& a, const Vector& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }

// A step onto another face is measured with the cube unfolded.
std::int32_t detailOnCube(double size, const Vector& direction,
                          const std::array<Vector, 2>& gradients) {
  const Vector from = projectOntoCube(direction);
  const unsigned major = majorAxis(from);
  std::array<Step, 2> steps{};
  bool onOneFace = true;
  for (unsigned i = 0; i < 2; ++i) {
    const Vector to = projectOntoCube(sum(direction, gradients[i]));
    Step& step = steps[i];
    for (unsigned axis = 0; axis < 3; ++axis)
      step[axis] = multiply(distance(from[axis], to[axis]), size / 2);
    if (const unsigned reached = majorAxis(to); reached != major) {
      step[reached] = truncated(std::abs(step[reached]) + std::abs(step[major]));
      step[major] = 0;
      onOneFace = false;
    }
  }
  return detailOf(steps, onOneFace);
}

std::int32_t toFixed(float value, float lowest, float highest) {
  return static_cast<std::int32_t>(std::clamp(sanitized(value), lowest, highest) * kOne);
}

// Where the blend of two levels starts, in 256ths. The driver takes this from the bias before it
// cuts that off, and Sampler::bias has its whole part added again.
float blendStart(const Sampler& sampler) {
  return kOne / 2.0F * static_cast<float>(sampler.blendSlope - Sampler::kEvenSlope) /
         static_cast<float>(sampler.blendSlope);
}

}  // namespace

std::int32_t detailFromLevel(float level) { return toFixed(level, -128, 128); }

// Volumes and cubes have no instruction for gradients: the GPU samples at neighbouring points, and
// measures the steps between those.
std::int32_t detailFromGradients(const Image& image, const Vector& point,
                                 const std::array<Vector, 2>& gradients) {
  const Size& size = image.size;
  const auto hidden = static_cast<std::int32_t>(image.firstLevel) * kOne;
  if (isCube(image.geometry)) return detailOnCube(size[0], point, gradients) - hidden;
  std::array<Step, 2> steps{};
  for (unsigned i = 0; i < 2; ++i) {
    const Vector to = sum(point, gradients[i]);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool measured = image.geometry == Geometry::Volume;
      steps[i][axis] = multiply(
          measured ? distance(point[axis], to[axis]) : sanitized(gradients[i][axis]), size[axis]);
    }
  }
  return detailOf(steps) - hidden;
}

void limitDetail(Sampler& sampler, float bias, float lowest, float highest) {
  constexpr float kLimit = 15;
  const float start = blendStart(sampler);
  sampler.bias =
      static_cast<std::int32_t>(std::clamp(sanitized(bias), -kLimit, kLimit) * kOne - start) +
      static_cast<std::int32_t>(start);
  sampler.lowestDetail = toFixed(lowest, 0, kLimit);
  sampler.highestDetail = toFixed(highest, 0, kLimit);
}

float requestedBias(const Sampler& sampler) {
  const float start = blendStart(sampler);
  const float cut = static_cast<float>(sampler.bias) - std::trunc(start);
  return (cut + std::copysign(0.5F, cut) + start) / kOne;
}

}  // namespace ocelot::texture
