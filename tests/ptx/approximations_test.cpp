// The expected instructions are those that ptxas 13.0 makes for sm_90.
#include "ptx/approximations.h"

#include <catch2/catch.hpp>
#include <cfenv>
#include <string>

#include "ptx/printer.h"

namespace ocelot::ptx {
namespace {

Body expandedBody(const std::string& code) {
  const Module module(
      ".version 9.0\n.target sm_90\n.address_size 64\n"
      ".entry k() { .reg .f32 a, b, d; .reg .pred p; " +
          code + " }",
      "test");
  Body body = module.parseBody(0);
  expandApproximations(body);
  return body;
}

// The new registers are called t0, t1 and so on.
std::string expanded(const std::string& code) {
  Body body = expandedBody(code);
  unsigned count = 0;
  for (Register& added : body.registers) {
    if (added.name.size() > 1) added.name = "t" + std::to_string(count++);
  }
  std::string text;
  for (const Instruction& instruction : body.instructions) {
    text += (text.empty() ? "" : " ") + print(instruction, body);
  }
  return text;
}

TEST_CASE("Approximate instructions are expanded as the assembler does") {
  const auto [code, expected] = GENERATE(table<std::string, std::string>({
      {"lg2.approx.f32 d, 0f3F000000;", "mov.f32 d, 0fBF800000;"},
      {"mov.b32 a, 0x41100000; sqrt.approx.f32 b, a; rcp.approx.ftz.f32 d, b;",
       "mov.b32 a, 1091567616; mov.f32 b, 0f40400000; mov.f32 d, 0f3EAAAAAB;"},
      {"@p div.full.ftz.f32 d, a, 3.0;", "@p mul.ftz.f32 d, a, 0f3EAAAAAB;"},
      {"div.approx.f32 d, a, 0f7EC00000;", "mul.f32 d, a, 0f00000000;"},
      {"div.approx.ftz.f32 d, a, 0f00400000;", "mul.ftz.f32 d, a, 0f7F800000;"},
      {"div.full.f32 d, a, 0f00400000;",
       "mul.rn.f32 t0, a, 0f4B800000; mul.f32 d, t0, 0f73000000;"},
      {"@p div.approx.ftz.f32 d, a, b; add.ftz.f32 d, d, a;",
       "rcp.approx.ftz.f32 t0, b; @p mul.ftz.f32 d, a, t0; add.ftz.f32 d, d, a;"},
      {"div.approx.f32 d, a, b; sub.f32 d, a, d;",
       "abs.f32 t0, b; setp.lt.f32 t1, t0, 0f00800000; selp.f32 t2, 0f4B800000, 0f3F800000, t1; "
       "mul.rn.f32 t3, a, t2; mul.rn.f32 t4, b, t2; rcp.approx.ftz.f32 t5, t4; "
       "mul.f32 d, t3, t5; sub.f32 d, a, d;"},
  }));
  CHECK(expanded(code) == expected);
}

TEST_CASE("Approximate instructions that the assembler leaves to the GPU stay") {
  const std::string code =
      GENERATE("tanh.approx.f32 d, 0f41200000;", "sqrt.approx.f32 d, 0fC1200000;",
               "div.rn.f32 d, a, 0f40400000;", "div.approx.f32 d, a, b; mul.f32 d, d, a;",
               "mov.f32 a, 0f40400000; @p mov.f32 a, b; rcp.approx.f32 d, a;");
  CHECK(expanded(code) == code);
}

TEST_CASE("Labels follow their instructions past an expanded division") {
  const Body body = expandedBody("top: div.approx.ftz.f32 d, a, b; next: add.f32 d, d, a; end:");
  REQUIRE(body.labels.size() == 3);
  CHECK(body.labels[0].instruction == 0);
  CHECK(body.labels[1].instruction == 2);
  CHECK(body.labels[2].instruction == 3);
}

TEST_CASE("Folding neither uses nor changes the thread's rounding mode") {
  std::fesetround(FE_TOWARDZERO);
  const std::string text = expanded("rcp.approx.f32 d, 0f40400000;");
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(text == "mov.f32 d, 0f3EAAAAAB;");
  CHECK(mode == FE_TOWARDZERO);
}

}  // namespace
}  // namespace ocelot::ptx
