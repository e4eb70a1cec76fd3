// XORWOW and MRG32k3a. A step of either is a matrix, so its powers jump to each lane's start.
#include <array>
#include <bit>
#include <optional>

#include "libraries/curand/engine.h"
#include "libraries/curand/values.h"

namespace ocelot::libraries::curand {
namespace {

// Marsaglia's xorshift on five words, with a Weyl sequence added.
class Xorwow {
 public:
  static constexpr Raw kRaw = Raw::Word;
  static constexpr unsigned kLaneSpacing = 67;  // As a power of two.

  explicit Xorwow(std::uint64_t seed) {
    const std::uint32_t low = (static_cast<std::uint32_t>(seed) ^ 0xaad26b49U) * 1099087573U;
    const std::uint32_t high = (static_cast<std::uint32_t>(seed >> 32) ^ 0xf7dcefddU) * 2591861531U;
    words_ = {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low};
    weyl_ = 6615241 + low + high;
  }

  std::uint32_t next() {
    words_ = stepped(words_);
    weyl_ += kWeylStep;
    return words_[4] + weyl_;
  }
  std::uint64_t nextLong() {
    const std::uint32_t first = next();
    return joined(first, next());
  }

  // By 2^power steps.
  void jump(unsigned power) {
    static const auto& jumps = *new std::vector<Matrix>(powersOfStep());
    words_ = applied(jumps[power], words_);
    if (power < 32) weyl_ += kWeylStep << power;
  }

 private:
  using Words = std::array<std::uint32_t, 5>;
  using Matrix = std::array<Words, 160>;  // What each bit of the state becomes.
  static constexpr std::uint32_t kWeylStep = 362437;

  static Words stepped(const Words& w) {
    const std::uint32_t oldest = w[0] ^ w[0] >> 2;
    return {w[1], w[2], w[3], w[4], w[4] ^ w[4] << 4 ^ oldest ^ oldest << 1};
  }

  static Words applied(const Matrix& matrix, const Words& words) {
    Words sum{};
    for (std::size_t i = 0; i < words.size(); ++i) {
      for (std::uint32_t bits = words[i]; bits != 0; bits &= bits - 1) {
        const Words& row = matrix[32 * i + std::countr_zero(bits)];
        sum = {sum[0] ^ row[0], sum[1] ^ row[1], sum[2] ^ row[2], sum[3] ^ row[3], sum[4] ^ row[4]};
      }
    }
    return sum;
  }

  static std::vector<Matrix> powersOfStep() {
    std::vector<Matrix> powers(kLaneSpacing + 1);
    for (std::size_t bit = 0; bit < powers[0].size(); ++bit) {
      Words unit{};
      unit[bit / 32] = 1U << bit % 32;
      powers[0][bit] = stepped(unit);
    }
    for (std::size_t i = 1; i < powers.size(); ++i) {
      for (std::size_t bit = 0; bit < powers[i].size(); ++bit)
        powers[i][bit] = applied(powers[i - 1], powers[i - 1][bit]);
    }
    return powers;
  }

  Words words_{};
  std::uint32_t weyl_ = 0;
};

// x[n] = A x[n-1] + B x[n-2] - C x[n-3], modulo Modulus.
template <std::uint64_t Modulus, std::uint64_t A, std::uint64_t B, std::uint64_t C>
class Recurrence {
 public:
  using Triple = std::array<std::uint32_t, 3>;  // Oldest first.

  Recurrence(std::uint64_t outer, std::uint64_t middle)
      : x_{reduced(12345 * outer), reduced(12345 * middle), reduced(12345 * outer)} {}

  std::uint32_t next() {
    x_ = stepped(x_);
    return x_[2];
  }

  void jump(unsigned power) {
    static const auto kJumps = powersOfStep();
    x_ = applied(kJumps[power], x_);
  }

 private:
  using Matrix = std::array<Triple, 3>;  // What each element becomes.

  static std::uint32_t reduced(std::uint64_t n) { return static_cast<std::uint32_t>(n % Modulus); }

  static Triple stepped(const Triple& x) {
    return {x[1], x[2], reduced(A * x[2] + B * x[1] + C * (Modulus - x[0]))};
  }

  static Triple applied(const Matrix& matrix, const Triple& x) {
    Triple sum{};
    for (std::size_t i = 0; i < 3; ++i) {
      for (std::size_t j = 0; j < 3; ++j)
        sum[j] = reduced(sum[j] + std::uint64_t{x[i]} * matrix[i][j]);
    }
    return sum;
  }

  static auto powersOfStep() {
    std::array<Matrix, 128> powers{{{stepped({1, 0, 0}), stepped({0, 1, 0}), stepped({0, 0, 1})}}};
    for (std::size_t i = 1; i < powers.size(); ++i) {
      for (std::size_t j = 0; j < 3; ++j) powers[i][j] = applied(powers[i - 1], powers[i - 1][j]);
    }
    return powers;
  }

  Triple x_;
};

// L'Ecuyer's combination of two recurrences.
class Mrg32k3a {
 public:
  static constexpr Raw kRaw = Raw::Residue;
  static constexpr unsigned kLaneSpacing = 76;

  explicit Mrg32k3a(std::uint64_t seed)
      : Mrg32k3a(seed == 0 ? 1 : (seed & 0xffffffff) ^ 0x55555555,
                 seed == 0 ? 1 : seed >> 32 ^ 0xaaaaaaaa) {}

  std::uint32_t next() {
    const std::uint32_t a = first_.next(), b = second_.next();
    return a - b + (a <= b ? kModulus : 0);
  }
  std::uint64_t nextLong() { return next(); }

  void jump(unsigned power) {
    first_.jump(power);
    second_.jump(power);
  }

 private:
  static constexpr std::uint32_t kModulus = 4294967087;

  Mrg32k3a(std::uint64_t low, std::uint64_t high) : first_(low, high), second_(high, low) {}

  Recurrence<kModulus, 0, 1403580, 810728> first_;
  Recurrence<4294944443, 527612, 0, 1370589> second_;
};

template <class Lane>
class Lanes {
 public:
  explicit Lanes(const Start& start)
      : splitsLanes_(std::is_same_v<Lane, Xorwow> &&
                     start.ordering == CURAND_ORDERING_PSEUDO_DYNAMIC) {
    const bool seedEachLane = start.ordering == CURAND_ORDERING_PSEUDO_SEEDED;
    constexpr std::uint64_t kSeedSpacing = 3133713;
    const auto seeded = [&](std::uint64_t index) {
      Lane lane(start.seed + index * kSeedSpacing);
      for (std::uint64_t turns = start.position / start.lanes; turns != 0; turns &= turns - 1)
        lane.jump(std::countr_zero(turns));
      return lane;
    };
    lanes_.reserve(start.lanes);
    lanes_.push_back(seeded(0));
    for (unsigned i = 1; i < start.lanes; ++i) {
      lanes_.push_back(seedEachLane ? seeded(i) : lanes_.back());
      if (!seedEachLane) lanes_.back().jump(Lane::kLaneSpacing);
    }
    for (std::size_t i = 0; i < start.position % start.lanes; ++i) lanes_[i].next();
  }

  template <class Slot>
  void draw(const Draw<Slot>& draw) {
    if (splitsLanes_ && draw.turn == Turn::Pair) {
      drawSplitPairs(draw);
      return;
    }
    std::size_t index = draw.position % lanes_.size();
    for (auto slot = draw.slots.begin(); slot != draw.slots.end();) {
      *slot++ = draw.turn == Turn::Normal ? nextNormal(index) : next<Slot>(lanes_[index]);
      if (draw.turn == Turn::Pair) *slot++ = next<Slot>(lanes_[index]);
      if (++index == lanes_.size()) index = 0;
    }
  }

 private:
  template <class Slot>
  static Slot next(Lane& lane) {
    return static_cast<Slot>(sizeof(Slot) == 4 ? lane.next() : lane.nextLong());
  }

  // cuRAND shares a lane's turns among threads. Each skips only one value for each earlier pair.
  template <class Slot>
  void drawSplitPairs(const Draw<Slot>& draw) {
    constexpr std::size_t kThreads = 48;
    const std::size_t lanes = lanes_.size(), pairs = draw.slots.size() / 2;
    const std::size_t turns = (pairs + lanes - 1) / lanes,
                      share = (turns + kThreads - 1) / kThreads;
    for (std::size_t first = 0; first < std::min(lanes, pairs); ++first) {
      Lane& lane = lanes_[(draw.position + first) % lanes];
      Lane skipped = lane;
      for (std::size_t turn = 0, pair = first; turn < turns; ++turn, pair += lanes) {
        if (turn % share == 0) lane = skipped;
        next<Slot>(skipped);
        if (pair >= pairs) break;
        for (Slot& slot : draw.slots.subspan(2 * pair, 2)) slot = next<Slot>(lane);
      }
    }
  }

  std::uint32_t nextNormal(std::size_t index) {
    kept_.resize(lanes_.size());
    std::optional<float>& kept = kept_[index];
    float value = 0;
    if (kept) {
      value = *kept;
      kept.reset();
    } else {
      const std::uint32_t first = lanes_[index].next();
      boxMuller(first, lanes_[index].next(), Lane::kRaw, value, kept.emplace());
    }
    return std::bit_cast<std::uint32_t>(value);
  }

  bool splitsLanes_;
  std::vector<Lane> lanes_;
  std::vector<std::optional<float>> kept_;
};

}  // namespace

std::shared_ptr<Engine> makeXorwow(const Start& start) {
  return std::make_shared<EngineOf<Lanes<Xorwow>>>(start);
}

std::shared_ptr<Engine> makeMrg32k3a(const Start& start) {
  return std::make_shared<EngineOf<Lanes<Mrg32k3a>>>(start);
}

}  // namespace ocelot::libraries::curand
