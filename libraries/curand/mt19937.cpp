// Matsumoto and Nishimura's Mersenne Twister, in lanes that are one long jump apart.
#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "libraries/curand/engine.h"

namespace ocelot::libraries::curand {
namespace {

constexpr std::size_t kWords = 624, kMiddle = 397, kDegree = 19937;
constexpr std::uint32_t kTwist = 0x9908b0df;
using State = std::array<std::uint32_t, kWords>;

// Continues the sequence after its first kWords words.
void extend(std::span<std::uint32_t> x) {
  for (std::size_t i = 0; i + kWords < x.size(); ++i) {
    const std::uint32_t joint = (x[i] & 0x80000000) | (x[i + 1] & 0x7fffffff);
    x[i + kWords] = x[i + kMiddle] ^ joint >> 1 ^ (joint & 1) * kTwist;
  }
}

std::uint32_t tempered(std::uint32_t y) {
  y ^= y >> 11;
  y ^= y << 7 & 0x9d2c5680;
  y ^= y << 15 & 0xefc60000;
  return y ^ y >> 18;
}

// A polynomial over GF(2), as the exponents of its terms.
using Terms = std::vector<std::size_t>;

// The jump from one lane to the next. cuRAND's manual says that it is t^(2^1000) modulo the
// characteristic polynomial, but it is not. This is the quotient of the generating functions of two
// neighbouring lanes' output, in hexadecimal.
constexpr std::string_view kJump =
    "18e7b5c7b8969d4f7f593b919e6e116e059dd7867149039a770470533c4200099aa95bac3575109994664706e1ad"
    "cb03dd8ab7cc27f1b18590da7389c4413dd72ebdd060f825d37909a85630f51a5eae6d2ee91baeb9d6cf1554841a"
    "d73ec5dae0636f70e621129ddd95652830920213e4d72722db10384ee8c5261170de1eadcd9a1a0671df6f51e423"
    "003e6ce7146c2a5f60804875e9bb905165945e968d2bb572d0400273301dbd9d079b28ee2b49745102cb87c010c8"
    "2fa865bcaf61fc01e690a3fd5895e7ce2d753d1270da0222295d50affcad6d053d0d0f959ed09b25e950720fe518"
    "70e5bfc7c17ca3a61951995030fea390e73d66259e23ffa1b7571189c341970a502ab51d50ff36db10aef96c4211"
    "1002135126cd1efcdc6fab685640d3e72fe4cbac2454923dc638a3be5411730a4863744cfd8fa95de922b01da824"
    "0840b58281bf053a130ff6d2e4cb7914628dcbeb55da550e668e3328a9c288162792a20fb2894c4cf6423d8d8c7d"
    "9eec67f9035508fac6a90569379ee1fe690f4c12b9e301368e73ed41ecccaba83565fdf3897279ac662c063f8243"
    "73c7ac64b340c63753515fb1a27b8a33721d318dbf69ccfd2cf23ebd05143046b6e6bd60cc9164116e5c3abba5b3"
    "8f611d74b98ed7c80be83f0a7a3051c8104a2ea0783fb93b2a1a0718780ff0c5f2da4646b437d6abcf00fc0c29cf"
    "6b156ce0969c6ca98bd6404ea6f698aae6565b9b66444c53e11a3d8c8d2b4e04077a3eb949a60881a651ec104c1a"
    "b99aa6324c829beee1dcfc4f92c9a7ee9bc96820dee18fdbd0931d116eefd9861db7f11311d2fffff9bfa22a8e3e"
    "0df706746ca0a0bb8f8220abbc413395dc4407f326d432925e03a9a0896c5986f41de85314fd4d32bac864c19090"
    "6179723d6b9a3eec76c677605cb66a04a18836b0f93d2c2be3420574aa646316404596ac0aa8d0c0d48b915ba3b5"
    "a2aef83c3eddcffc79abe6d235e13c9e9b79eff67e00f2e6134487e2676349d33f2f49bf8733673f5001a7c3d975"
    "62a12bf0790e012e32af359d957185b570884063956dd9540fedad9c1b9ed071015f441011bf00a5441588ba14cd"
    "a68fb0fbab1aa0bdca0a89143b6a808206f1142ad18d2b85bcdbacc64c6c55a08d5531492579f03889337bf8bc49"
    "cb24f4456ad908960ba8d6fdf7d5470223d3e51762a54a15a2e7f2a4a6805f5f29655498922b901362f9bf2290cd"
    "6e3dacee518213c6bfd12d94f6b42467ab4120875065b4dd874c664809ea39a7bcb4ae5b8cfa0fd2aefe0fb24b59"
    "5478fc18d58b8a16e5b025ed3a54b691f5618fb43eaaf0738e7ef1b760906d7fcc2fce74f0fa3f2b29760647f024"
    "d032e02b6d3bcad322edb09ada0a5206e0c4c367da377338e042395da7669d3bca2b0a9122560eabdd2366d6b60d"
    "c85277940c53c5d865a69fa20fe8dece91db74dd434c91675d2f30b8de1c4ed464d438de1d2abd7a0ba7217d17b6"
    "9b33ae206a45d43283e7a01ba4451369583c6f08c641b0e4780ffee5cc92236effbe4205b31890c828f15cf06af3"
    "b6f8f6403d92a56aa199cd8938fdbddd43d916f6c39505a0f3159ef4c6ca5bd0c7dcb91df501ef6b6ac0f19fa93b"
    "83252531388c9f7ca5b8c6ed3b50ab88d8838a8ef00a0ce389ebb58731e3e8ab71618aaf57f83952999b922bbcd3"
    "79891623993bde309705b9b82ad21a09474eadd2f6bc09bf97a7a1a02327c099747d6f704f88490926577147aa94"
    "e29fe4b28b838b2d64d3134a9026b7adccf945e270d130a058904a42e4e97d95200906ec35a327914cf91f07e4c8"
    "8522b8fbeb0ca51c51cc210f95e0334e1077ca44a03727302f13e4cbd66fc66cc26a385e3eeac0257f57f5b25242"
    "32be22f90c4458d1aa05558e240d066e0c9baa8078bfbf40e48567009a4af1b505e78d0b7e811f45af924d221de4"
    "6187c8b08ee1affbf2c17be4253f10b5978f59db9622e51d3b2d2828fe0df1e1cd943fa706d567c414e989a02aff"
    "8fd0517c18faf0853b425b23fdbf879e39005cbf9f2ac742c6795ff95ae05de3d85f666ce86f8a3c9e6e65ed2928"
    "90a2d9f5178f182825a19170a9d4c2340f96999f77abfd7f4daf8bb511dc44ab1fe45714684b8d0d3fe37601ae13"
    "d1753f6ae62d15a9ed14de7e88d3556339e9d033d176544c55ebb7eb5ba6d0903f075b37786975e5b250b51d98da"
    "82f4d067590b18c4f568fd7ccd1edb9765d326f8280750be6001c8ae5c158f34a00f9d3b096f22916488220cd31b"
    "dee2fe640f558973b073897730fc1c10177313feae42aa896bc87536ac03cf8c18da42831c0832bc4a7b0f450108"
    "8cd43a89426c0b9cdc6837a8abbcfdbe85825ea0b66414f6161086e8e9e944661e9b4ed4fa4ce1063139cd719305"
    "9610a664e004b4a154d7ae9a52e2d4217d83b9ff2df70f5a9342fc2dd86aadc96e539ae4c773153db774b45a628f"
    "0e07d1e446e8e6a901da2731ed145c6efa97067b8316ab083abe126e49dd5f5b4adc52014e3fe247b1a96cf95841"
    "5754efc238a87fa13c936971f2b84f01830053c3a4711258eb20ec14b22acda2fef7f7c6fc069800dacf5f525c08"
    "bb024747ff1894a9de75f24fda5b25c6411f4e21cda86577e4ca1cdc536ed73e07f2cdb83eb2d7b71775b67030f9"
    "d920cf7eaa4fba5b2a7ef39ab55a3ee4bda818be5ecdaa1a059bd55e4f85fe7c56d529a409c4efc71beecf11ed86"
    "e09ee9676296fa84b00d29d2ae87de56f750d9f9807a304ab8c64ebae31c227a864ec1485e5f9816adf819786cb0"
    "1faa757c9062a35c317fe539933c652927f19db10a057db881c48e0e5c4fc4844e2776e7360bedbb8668421b3b4b"
    "12ae5758df55b3a9aa1f3152cde3558e1c9776153fd94b6418060fb0550c3095ac6b1794e7be8e047fb68d86deb2"
    "4a30708e62ca3e3d20ee0b99ecb3eccad1bcf4fcd2832b01abc64557bce7bfae94ae9f02291f10d41793abcf8c81"
    "45a32081ad53f0654a52389508f2940d59a547e5b6d2d2316d37d10d6b865e67066f7127b136b751997023efebc1"
    "af0ecd7f91faa45918c31bb4533365f2d219e249b01b4b5c446bdf51acb49699c037a31f525e2854605bd7e18d12"
    "caf21d8161af815859b32b6e1b4664d909d1824f03487f3df7af3755861c47e28f9375b56a5e694ca9cf551c9d29"
    "964e85945cba9c409bb6ed50543909f39299d2383f8033170cc4286ea128ac894622e7e166fc552b89d64fd1fdbd"
    "7a2adabb9ac2a056f7ecb3e3ae4142b8442359d90488ebd0780ebea7fe0209237d9296259e4c372ad603726191a4"
    "a343475a39a7837010471f50a48af69ea37b43256858e4817bc6f069d962dcefeb2a010814d0de45177832883ec5"
    "89b473ee0e618d15ee839a822b73cdb1f9d5385de39b09b465516a180811412fe4840addda0d1b088964f0ed5e27"
    "a49c23c3fd38c5d3d763177900cd404a5f234297f90caa50d266e05bdd9ec524f7cae112524a22d3bf7e2993d87c"
    "a39bc018088eb5cd8";

Terms jumpPolynomial() {
  Terms terms;
  for (std::size_t term = 0; term < kDegree; ++term) {
    const char digit = kJump[kJump.size() - 1 - term / 4];
    if (((digit <= '9' ? digit - '0' : digit - 'a' + 10) >> term % 4 & 1) != 0)
      terms.push_back(term);
  }
  return terms;
}

// The sum of the states that lie as many steps ahead as the terms say.
[[gnu::target_clones("avx2", "default")]] State jumped(const State& state, const Terms& terms) {
  std::vector<std::uint32_t> sequence(kDegree + kWords);
  std::ranges::copy(state, sequence.begin());
  extend(sequence);
  State result{};
  // As much of the sum as fits in registers.
  using Vector [[gnu::vector_size(32)]] = std::uint32_t;
  constexpr std::size_t kVectors = 13, kPart = 8 * kVectors;
  for (std::size_t first = 0; first < kWords; first += kPart) {
    Vector sum[kVectors]{};
    for (const std::size_t term : terms) {
#pragma GCC unroll 13
      for (std::size_t i = 0; i < kVectors; ++i) {
        Vector words;
        std::memcpy(&words, &sequence[term + first + 8 * i], sizeof words);
        sum[i] ^= words;
      }
    }
    std::memcpy(&result[first], sum, sizeof sum);
  }
  return result;
}

// A round is a table with eight columns for each lane, written row by row. The first row has these
// words of a state. The others lie in runs of 56, and a run fills seven rows, column by column.
constexpr std::size_t kColumns = 8, kRows = kWords / kColumns;
constexpr auto kWordAt = [] {
  std::array<std::array<std::uint16_t, kColumns>, kRows> table{
      {{0, 113, 170, 283, 340, 397, 510, 567}}};
  std::size_t placed = 0;
  for (std::uint16_t word = 0; word < kWords; ++word) {
    if (std::ranges::count(table[0], word) != 0) continue;
    table[1 + placed / 56 * 7 + placed % 7][placed % 56 / 7] = word;
    ++placed;
  }
  return table;
}();

class Mt19937 {
 public:
  explicit Mt19937(const Start& start) : laneCount_(start.lanes) {
    newest_[0] = static_cast<std::uint32_t>(start.seed);
    for (std::uint32_t i = 1; i < kWords; ++i)
      newest_[i] = 1812433253 * (newest_[i - 1] ^ newest_[i - 1] >> 30) + i;
  }

  template <class Slot>
  void draw(const Draw<Slot>& draw) {
    for (Slot& slot : draw.slots) {
      if (row_ == 0 && column_ % kColumns == 0) twist(column_ / kColumns);
      slot = tempered(lanes_[column_ / kColumns][kWordAt[row_][column_ % kColumns]]);
      if (++column_ < laneCount_ * kColumns) continue;
      column_ = 0;
      row_ = (row_ + 1) % kRows;
    }
  }

 private:
  // A jump is dear, so a lane is seeded only when its first turn comes.
  void twist(std::size_t lane) {
    if (lane == lanes_.size()) {
      if (lane != 0) {
        static const auto& terms = *new Terms(jumpPolynomial());
        newest_ = jumped(newest_, terms);
      }
      lanes_.push_back(newest_);
    }
    std::array<std::uint32_t, 2 * kWords> sequence{};
    std::ranges::copy(lanes_[lane], sequence.begin());
    extend(sequence);
    std::copy(sequence.begin() + kWords, sequence.end(), lanes_[lane].begin());
  }

  std::size_t laneCount_, row_ = 0, column_ = 0;
  State newest_{};  // The start of the last lane to be seeded.
  std::vector<State> lanes_;
};

}  // namespace

std::shared_ptr<Engine> makeMt19937(const Start& start) {
  return std::make_shared<EngineOf<Mt19937>>(start);
}

}  // namespace ocelot::libraries::curand
