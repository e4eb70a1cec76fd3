#include "executive/recording/clock_flow.h"

#include <catch2/catch.hpp>

#include "ptx/module.h"

TEST_CASE("results depend on a clock unless it only makes a kernel wait") {
  const std::string tick =
      "loop: mov.u32 now, %clock; sub.u32 gone, now, start; setp.lt.u32 p, gone, 9;";
  const std::string poll = "ld.volatile.u32 x, [a]; setp.ne.u32 q, x, 0; @q bra done;";
  const auto [code, depends] = GENERATE_COPY(table<std::string, bool>({
      {"add.u32 x, start, 1;", true},
      {"setp.lt.u32 p, start, 9; selp.u32 x, 1, 2, p;", true},
      {"setp.lt.u32 p, start, 9; @p bra done; mov.u32 x, 2;", true},
      {tick + "@p bra loop;", false},
      {tick + "@!p bra done; bra loop;", false},
      {tick + "add.u32 x, x, 1; @p bra loop;", true},
      {tick + "@!p bra done; add.u32 x, x, 1; bra loop;", true},
      {tick + poll + "@p bra loop;", true},
      {tick + poll + "@p bra loop; nanosleep.u32 gone; bra loop;", false},
  }));
  const ocelot::ptx::Module module(
      ".version 9.0 .target sm_90 .address_size 64 .entry k() { .reg .pred p, q; .reg .b64 a;"
      ".reg .b32 start, now, gone, x; mov.u32 start, %clock;" +
          code + "done: st.u32 [a], x; }",
      "test");
  CAPTURE(code);
  CHECK(ocelot::executive::resultsDependOnClock(module.parseBody(0)) == depends);
}
