#include "executive/emulated/grid_shares.h"

#include <catch2/catch.hpp>
#include <vector>

namespace ocelot::emulated {
namespace {

TEST_CASE("every cluster of a grid is handed out once, whoever asks") {
  const std::uint64_t clusters = GENERATE(1, 2, 7, 1000);
  const unsigned count = GENERATE(1, 3, 8);
  GridShares shares(clusters, count, 8);
  const std::vector<unsigned> workers{shares.join(), shares.join()};
  CHECK(workers[0] == 0);
  CHECK((workers[1] != 0) == (count > 1));

  std::vector<unsigned> claims(clusters);
  for (unsigned turn = 0; shares.unclaimed() > 0; ++turn) {
    const auto [next, end] = shares.claim(workers[turn % 2], turn % 5 == 0);
    REQUIRE(next < end);
    for (std::uint64_t cluster = next; cluster < end; ++cluster) ++claims.at(cluster);
  }
  CHECK(claims == std::vector<unsigned>(clusters, 1));
  const auto [next, end] = shares.claim(0, false);
  CHECK(next == end);
}

}  // namespace
}  // namespace ocelot::emulated
