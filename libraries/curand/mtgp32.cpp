// Saito and Matsumoto's Mersenne Twister for graphics processors, with the toolkit's parameters.
#include <curand_mtgp32dc_p_11213.h>

#include <algorithm>
#include <array>
#include <utility>

#include "libraries/curand/engine.h"

namespace ocelot::libraries::curand {
namespace {

constexpr std::size_t kStateWords = MTGPDC_N, kTurnWords = 256;

class Twister {
 public:
  Twister(const mtgp32_params_fast& parameters, std::uint32_t seed) : parameters_(parameters) {
    const std::uint32_t hidden = parameters.tbl[4] ^ parameters.tbl[8] << 16;
    const std::uint32_t folded = hidden + (hidden >> 16);
    const std::uint32_t filling = ((folded + (folded >> 8)) & 0xff) * 0x01010101;
    x_[0] = seed;
    for (std::uint32_t i = 1; i < kStateWords; ++i)
      x_[i] = (i == 1 ? hidden : filling) ^ (1812433253 * (x_[i - 1] ^ x_[i - 1] >> 30) + i);
  }

  void takeTurn(Leftovers::reverse_iterator out) {
    const mtgp32_params_fast& p = parameters_;
    for (std::size_t i = 0; i < kTurnWords; ++i) {
      const std::uint32_t joint = (x_[i] & p.mask) ^ x_[i + 1];
      const std::uint32_t mixed = joint ^ joint << p.sh1 ^ x_[i + p.pos] >> p.sh2;
      x_[i + kStateWords] = mixed ^ p.tbl[mixed & 15];
      const std::uint32_t helper = x_[i + p.pos - 1] ^ x_[i + p.pos - 1] >> 16;
      *out++ = x_[i + kStateWords] ^ p.tmp_tbl[(helper ^ helper >> 8) & 15];
    }
    std::copy(x_.begin() + kTurnWords, x_.end(), x_.begin());
  }

 private:
  const mtgp32_params_fast& parameters_;
  std::array<std::uint32_t, kStateWords + kTurnWords> x_{};
};

class Mtgp32 {
 public:
  Mtgp32(const Start& start, std::shared_ptr<Leftovers> leftovers)
      : leftovers_(std::move(leftovers)) {
    const auto seed = static_cast<std::uint32_t>(start.seed ^ start.seed >> 32);
    for (unsigned i = 0; i < start.lanes; ++i)
      lanes_.emplace_back(mtgp32dc_params_fast_11213[i % CURAND_NUM_MTGP32_PARAMS], seed + i + 1);
  }

  template <class Slot>
  void draw(const Draw<Slot>& draw) {
    Leftovers& words = *leftovers_;
    for (std::span<Slot> rest = draw.slots; !rest.empty();) {
      if (words.empty()) makeRound(words);
      const std::size_t taken = std::min(rest.size(), words.size());
      std::copy_n(words.rbegin(), taken, rest.begin());
      words.resize(words.size() - taken);
      rest = rest.subspan(taken);
    }
  }

 private:
  void makeRound(Leftovers& words) {
    words.resize(lanes_.size() * kTurnWords);
    auto out = words.rbegin();
    for (Twister& lane : lanes_) {
      lane.takeTurn(out);
      out += kTurnWords;
    }
  }

  std::vector<Twister> lanes_;
  std::shared_ptr<Leftovers> leftovers_;
};

}  // namespace

std::shared_ptr<Engine> makeMtgp32(const Start& start, std::shared_ptr<Leftovers> leftovers) {
  return std::make_shared<EngineOf<Mtgp32>>(start, std::move(leftovers));
}

}  // namespace ocelot::libraries::curand
