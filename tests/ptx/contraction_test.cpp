// What is fused here is what ptxas 13.0 fuses for sm_90.
#include "ptx/contraction.h"

#include <catch2/catch.hpp>

#include "tests/ptx/samples.h"

namespace ocelot::ptx::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// A * stands for .f32.
Body parsed(const std::string& statements) {
  return Module(kHeader + ".entry k(.param .f32 n) { .reg .f32 a, b, c, e, t, u, x, y, z;" +
                    ".reg .pred p;" + replaced(statements, "*", ".f32") + "}",
                "t.ptx")
      .parseBody(0);
}

Body contracted(const std::string& statements) {
  Body body = parsed(statements);
  contract(body);
  return body;
}

}  // namespace

TEST_CASE("products are fused into sums") {
  const std::string both = "mul* t, a, b; mul* u, c, e; ";
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"mul* t, a, b; add* x, c, t;", "fma.rn* x, a, b, c;"},
           {"mul* t, a, b; sub* x, t, c; sub* y, c, t;",
            "fma.rn* x, a, b, -c; fma.rn* y, -a, b, c;"},
           {"mul* t, a, b; sub* x, t, 0f3F800000;", "fma.rn* x, a, b, 0fBF800000;"},
           {"mul.ftz* t, a, b; add.ftz.sat* x, t, c;", "fma.rn.ftz.sat* x, a, b, c;"},
           {"mul* t, a, b; neg* t, t; mov.b32 u, t; @p add* x, u, c;", "@p fma.rn* x, -a, b, c;"},
           {"mul* t, a, b; unused: bar.sync 0; add* x, t, c;", "bar.sync 0; fma.rn* x, a, b, c;"},
           {"mul* t, a, b; bra L; L: add* x, t, c;", "bra L; fma.rn* x, a, b, c;"},
           {"mul* a, a, b; add* x, a, c; mov* a, e;",
            "mov.b32 %factor0, a; mov.b32 %factor1, b; fma.rn* x, %factor0, %factor1, c; mov* a, "
            "e;"},
           {both + "add* x, u, t;", "mul* t, a, b; fma.rn* x, c, e, t;"},
           {both + "add* x, t, u; sub* y, u, t;",
            "mul* u, c, e; fma.rn* x, a, b, u; fma.rn* y, -a, b, u;"},
           {both + "add* y, t, y; add* x, t, u;",
            "mul* t, a, b; add* y, t, y; fma.rn* x, c, e, t;"},
           {both + "add* z, u, z; add* y, t, y; add* x, t, u;",
            "mul* u, c, e; fma.rn* z, c, e, z; fma.rn* y, a, b, y; fma.rn* x, a, b, u;"},
           {"mul* t, a, 0f40400000; @p exit; add* x, t, c;",
            "mov.b32 %factor0, a; @p exit; fma.rn* x, %factor0, 0f40400000, c;"},
           {"ld.param* b, [n]; mul* t, a, b; @p exit; add* x, t, c;",
            "ld.param* b, [n]; mov.b32 %factor0, a; mov.b32 %factor1, b; @p exit; "
            "fma.rn* x, %factor0, %factor1, c;"},
       }) {
    CHECK(replaced(listing(contracted(before)), ".f32", "*") == after);
  }
}

TEST_CASE("other products stay rounded") {
  for (const std::string statements : {
           "mul.rn* t, a, b; add* x, t, c;",
           "mul* t, a, b; add.rn* x, t, c;",
           "mul.ftz* t, a, b; add* x, t, c;",
           "mul.sat* t, a, b; add* x, t, c;",
           "@p mul* t, a, b; add* x, t, c;",
           "mul* t, a, b; abs* u, t; add* x, u, c;",
           "mul* t, a, b; neg.ftz* u, t; add* x, u, c;",
           "mul* t, a, b; add* x, t, c; st* [0], t;",
           "mul* t, a, b; add* x, t, t; add* y, t, c;",
           "mul* t, a, b; @p add* t, t, c;",
           "mul* t, a, b; @p mov* t, e; add* x, t, c;",
           "mul* t, a, b; add* x, t, c; @p exit; add* y, t, c;",
           "mul* t, a, b; L: add* x, t, x; @p bra L;",
           "mul* t, a, b; div.rn* y, y, z; add* x, t, c;",
           "mul* t, a, b; @p st* [0], e; add* x, t, c;",
           "mov* a, 1.1; mul* t, a, 1.3; add* x, t, c;",
           "mul* t, a, 1.1; add* x, t, c; @p exit; st* [0], t;",
           "L: st* [0], t; mul* t, a, 1.1; add* x, t, c; @p bra L;",
       }) {
    CHECK(listing(contracted(statements)) == listing(parsed(statements)));
  }
}

TEST_CASE("labels follow their instructions") {
  const Body body = contracted("A: mul* t, a, b; add* x, t, c; B: @p bra A; @p bra B; C:");
  CHECK(body.labels == std::vector<Label>{{"A", 0}, {"B", 1}, {"C", 3}});
}

}  // namespace ocelot::ptx::test
