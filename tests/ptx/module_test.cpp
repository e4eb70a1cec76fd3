#include "ptx/module.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cfenv>
#include <random>

#include "ptx/contraction.h"
#include "ptx/limits.h"
#include "ptx/program.h"
#include "tests/ptx/samples.h"

namespace ocelot::ptx::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Catch::Contains;
using Pairs = std::vector<std::pair<std::string, std::string>>;

// The statements start on line 7.
Body bodyOf(const std::string& statements) {
  return Module(kHeader + ".global .u32 g[4]; .func f();\n.entry k() {\n" +
                    ".reg .b32 %r<9>; .reg .pred p; .reg .v4 .b32 v;\n" + statements + "\n}",
                "t.ptx")
      .parseBody(1);
}

const Variable& variableNamed(const Module& module, const std::string& name) {
  return module.variables().at(std::ranges::find(module.variables(), name, &Variable::name) -
                               module.variables().begin());
}

std::vector<Body> bodiesOf(const Module& module) {
  std::vector<Body> bodies;
  for (std::size_t i = 0; i < module.functions().size(); ++i) {
    if (module.functions()[i].hasBody) bodies.push_back(module.parseBody(i));
  }
  return bodies;
}

bool survivesPrinting(const Module& module) {
  const Module again(print(module), "printed");
  return again.header() == module.header() && again.variables() == module.variables() &&
         again.functions() == module.functions() && again.aliases() == module.aliases() &&
         again.files() == module.files() && again.annotations() == module.annotations() &&
         bodiesOf(again) == bodiesOf(module);
}

std::string repeated(const std::string& piece, std::size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

Program link(const std::vector<std::string>& texts) {
  std::vector<std::shared_ptr<const Module>> modules;
  for (const std::string& text : texts) {
    modules.push_back(std::make_shared<Module>(kHeader + text, std::to_string(modules.size())));
  }
  return Program(modules);
}

}  // namespace

TEST_CASE("declarations are indexed, and a definition replaces its prototype") {
  const Module module(kEverything, "t.ptx");
  CHECK(module.header() == Header{9, 0, 90, {"sm_90a"}, 64});
  REQUIRE(module.functions().size() == 4);
  const Function& kernel = module.functions()[3];
  CHECK((kernel.isKernel && kernel.hasBody && kernel.linkage == Linkage::Visible));
  CHECK(kernel.directives == std::vector<Directive>{{"maxntid", {128, 1, 1}}, {"explicitcluster"}});
  CHECK(kernel.signature.parameters[0].attributes == ".ptr .global .align 16");
  CHECK(kernel.signature.parameters[0].alignment == 8);
  CHECK(kernel.signature.parameters[1].size == 24);
  CHECK(module.functions()[1].directives.empty());
  CHECK(module.files() ==
        std::vector<SourceFile>{{1, "C:\\src\\café.cu"}, {2, "/include/inline.h"}});
  CHECK(variableNamed(module, "ranged1").size == 2);
  CHECK(variableNamed(module, "dynamic").size == 0);
}

TEST_CASE("initial values become bytes and relocations") {
  const Module module(kEverything, "t.ptx");
  CHECK(variableNamed(module, "grid").size == 24);
  CHECK(variableNamed(module, "grid").initialBytes ==
        Bytes{1, 0, 0, 0, 2, 0, 0, 0, 0xfd, 0xff, 0xff, 0xff});
  CHECK(variableNamed(module, "pairs").initialBytes ==
        Bytes{0, 0, 0xc0, 0x3f, 0, 0, 0, 0x40, 0xcd, 0xcc, 0xcc, 0xbd});
  const Variable& pointers = variableNamed(module, "pointers");
  CHECK((pointers.managed && pointers.size == 24));
  CHECK(pointers.relocations == std::vector<Relocation>{{0, 8, 0, true, "grid", 4},
                                                        {8, 8, 0, false, "grid", 0},
                                                        {16, 8, 0, false, "twice", 0}});
  CHECK(variableNamed(module, "packed").initialBytes == Bytes{1, 0, 0x12});
  CHECK(variableNamed(module, "packed").relocations ==
        std::vector<Relocation>{{1, 1, 8, true, "grid", 8}});
  CHECK(Module(kHeader + ".global .b8 a[][2] = {{1}, {2}};", "").variables()[0].size == 4);
}

TEST_CASE("operands are brought into one form") {
  for (const auto& [written, printed] : Pairs{
           {"@ !p ld .global.u32%r1,[g + 2*4];", "@!p ld.global.u32 %r1, [g+8];"},
           {"ld.u32 %r1, [%r2-4]; st.u32 [16], %r1;", "ld.u32 %r1, [%r2+-4]; st.u32 [16], %r1;"},
           {"ld.global.u32 %r1, g[3];", "ld.global.u32 %r1, [g+12];"},
           {"mov.u32 %r1, g[1];", "mov.u32 %r1, g+4;"},
           {"mov.b32 v.a, v.y;", "mov.b32 v.w, v.y;"},
           {"mov.v4.b32 v, %tid;",
            "mov.v4.b32 {v.x, v.y, v.z, v.w}, {%tid.x, %tid.y, %tid.z, %tid.w};"},
           {"call f;", "call f, ();"},
           {"ld.u32 %r1, [%r2].unified;", "ld.u32 %r1, [%r2].unified;"},
           {"add: add.s32 %r1, %envreg3, WARP_SZ; bra add;", "add.s32 %r1, %envreg3, 32; bra add;"},
           {"# 3 \"x.cu\"\ntcgen05.wait::ld.sync.aligned;", "tcgen05.wait::ld.sync.aligned;"},
       }) {
    CHECK(listing(bodyOf(written)) == printed);
  }
}

TEST_CASE("constant expressions follow the typing rules of PTX") {
  for (const auto& [expression, value] : Pairs{
           {"1 + 2 * 3 - 010 + 0b11 + 0x10", "18"},
           {"-7 / 2", "-3"},
           {"-8 / 2U", "9223372036854775804"},
           {"-7 % 4", "1"},
           {"-8 >> 1", "-4"},
           {"(.u64)-8 >> 62", "3"},
           {"(.s64)~0 < 0", "1"},
           {"~0 < 0", "0"},
           {"0x8000000000000000 > 0", "1"},
           {"(.s64)0x8000000000000000 / -1", "-9223372036854775808"},
           {"1 | 2 ^ 3 & 4 == 4", "3"},
           {"!3 || 2 && 1.5 >= 2.0 ? 5 : 6", "6"},
           {"0.1", "0d3FB999999999999A"},
           {"-.5e1 * 2.", "0dC024000000000000"},
           {"0F3f800000", "0f3F800000"},
       }) {
    CHECK(listing(bodyOf("mov.b32 %r1, " + expression + ";")) == "mov.b32 %r1, " + value + ";");
  }
}

TEST_CASE("inner blocks shadow registers and labels") {
  const Body body = bodyOf(
      "L: mov.b32 %r1, %r5; { bra L; .reg .u16 %r<2>; mov.b32 %r1, %r5; L: } "
      "{ .reg .u8 %r5; mov.b32 %r1, %r5; bra L; }");
  CHECK(body.registers ==
        std::vector<Register>{
            {"%r1", Type::B32}, {"%r5", Type::B32}, {"%r1", Type::U16}, {"%r5", Type::U8}});
  CHECK(body.labels[body.instructions[1].operands[0].index].instruction == 3);
  CHECK(body.labels[body.instructions[4].operands[0].index].instruction == 0);
}

TEST_CASE("tables, register parameters and results are resolved") {
  const Module module(kEverything, "t.ptx");
  CHECK(module.parseBody(1).signatureRegisters == std::vector<std::uint32_t>{0, 1, 2});
  const Body body = module.parseBody(3);
  CHECK(body.kernelParameters == 2);
  REQUIRE(body.tables.size() == 4);
  CHECK(body.tables[0].labels == std::vector<std::uint32_t>{3, 1, 2});
  CHECK(body.tables[1].prototype->results[0].vectorLength == 2);
  CHECK(body.tables[3].functions == std::vector<std::string>{"twice"});
  CHECK(body.instructions.back().operands[3] == Operand{.kind = Operand::Kind::Table, .index = 3});
}

TEST_CASE("the table says which instructions write their first operand") {
  const Body body = bodyOf(
      "add.s32 %r1, 1, 2; bar.red.popc.u32 %r1, 0, p; mbarrier.arrive.b64 %r1, [g];"
      "bar.sync %r1; mbarrier.init.b64 [g], 1; st.u32 [g], 1; nanosleep.u32 %r1; ret;");
  for (std::size_t i = 0; i < body.instructions.size(); ++i) {
    CHECK(writesFirstOperand(body.instructions[i]) == (i < 3));
  }
  for (std::size_t i = 1; i < kOpcodeCount; ++i) {
    CHECK(nameOf(static_cast<Opcode>(i - 1)) < nameOf(static_cast<Opcode>(i)));
  }
  CHECK(nameOf(Opcode::Mbarrier) == "mbarrier");
}

TEST_CASE("a source chain goes through the inlined calls") {
  const Module module(kEverything, "t.ptx");
  const Body body = module.parseBody(3);
  for (const std::size_t instruction : {0, 1}) {  // The second is on line 0.
    const auto chain = module.sourceChain(3, body, body.instructions[instruction]);
    REQUIRE(chain.size() == 2);
    CHECK(std::tuple(chain[0].file, chain[0].line, chain[0].column, chain[0].function) ==
          std::tuple("/include/inline.h", 4, 71, "f(int)"));
    CHECK(std::tuple(chain[1].line, chain[1].function, chain[1].role) ==
          std::tuple(7, "kernel", "inlined at"));
  }
  const Body plain = module.parseBody(1);
  CHECK(module.sourceChain(1, plain, plain.instructions[0]).empty());
}

TEST_CASE("other compilers' and editors' texts are read") {
  const Module old(
      "\xef\xbb\xbf.version 1.4\r\n.target sm_10, map_f64_to_f32\r\n.tex .u32 t;\r\n"
      ".file 1 \"<command-line>\"\r\n.entry k(.param .u32 n)\r\n{\r\n.reg .u16 %rh<3>;\r\n"
      ".loc 1 2 0\r\n$LBB1_k:\r\nmov.u16 %rh1, %ctaid.x;\r\nexit;\r\n} // k\r\n" +
          std::string(2, '\0'),
      "old");
  CHECK(old.header().addressSize == 64);
  CHECK(old.parseBody(0).instructions[1].line == 11);

  const Module gcc(
      ".version 6.0 .target sm_30 .address_size 64\n"
      ".visible .func (.param.u32 %value_out) f$1 (.param.u64 %in_ar0) {\n"
      ".reg.u64 %r22; .reg.pred %r76; ld.param.u64 %r22,[%in_ar0];\n"
      "@ %r76 bra $L2; $L2: ret; }",
      "gcc");
  CHECK(listing(gcc.parseBody(0)) == "ld.param.u64 %r22, [%in_ar0]; @%r76 bra $L2; ret;");
}

TEST_CASE("a line may end in CR alone") {
  const Module module(
      "// A comment\r.version 9.0\r.target sm_90\r\n.entry a() { // }\r\rret; }\r"
      "// More\r.entry b() {\r  warp9;\r}\n",
      "t.ptx");
  CHECK(module.parseBody(0).instructions.at(0).line == 6);
  CHECK_THROWS_WITH(module.parseBody(1), "t.ptx:9:3: expected an instruction, found 'warp9'");
}

TEST_CASE("what cannot be seen in an editor is named") {
  CHECK_THROWS_WITH(bodyOf("\xc2\xa0ret;"), Contains("found a no-break space"));
  CHECK_THROWS_WITH(bodyOf("\xef\xbb\xbfret;"), Contains("found a byte order mark"));
  std::string wide;
  for (const char c : kHeader) wide += {c, '\0'};
  for (const std::string& text : {wide, '\0' + wide})
    CHECK_THROWS_WITH(Module(text, "t.ptx"), Contains("found UTF-16 text"));
}

TEST_CASE("constants do not depend on the thread's rounding mode") {
  std::fesetround(FE_TOWARDZERO);
  const Module module(kHeader + ".global .f32 a = 0.1;", "t.ptx");
  const Body body = bodyOf("mov.f64 %r1, 1.0 / 10.0;");
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(module.variables()[0].initialBytes == Bytes{0xcd, 0xcc, 0xcc, 0x3d});
  CHECK(listing(body) == "mov.f64 %r1, 0d3FB999999999999A;");
  CHECK(mode == FE_TOWARDZERO);
}

TEST_CASE("what a later version adds fails only the function that uses it") {
  const Module module(
      ".version 12.3\n.target sm_200f\n.entry a() { warp9; }\n.entry b() .later 4 { ret; }\n"
      ".entry c() { ret; }",
      "t.ptx");
  CHECK_THROWS_WITH(module.parseBody(0), "t.ptx:3:14: expected an instruction, found 'warp9'");
  CHECK_THROWS_WITH(module.parseBody(1),
                    "t.ptx:4:12: expected a directive of PTX 9.0, found '.later'");
  CHECK(module.parseBody(2).instructions.size() == 1);
}

TEST_CASE("errors give the place and what was expected") {
  for (const auto& [statements, message] : Pairs{
           {"add.s33 %r1, 1, 2;", "7:4: expected a modifier of add, found '.s33'"},
           {"add.s32 %r1, 1;", "7:15: expected ',' and operand 3 of add, found ';'"},
           {"neg.s32 %r1, 1, 2;", "7:15: expected ';', found ','"},
           {"ret;\n mov.b32 %r9, 1;\nret;", "8:10: expected a declared name, found '%r9'"},
           {"{ L: } bra L;", "7:12: expected a declared name, found 'L'"},
           {"L: L:", "7:4: expected a name that is new to this block, found 'L'"},
           {"L: brx.idx %r1, L;", "7:17: expected a table or a prototype, found 'L'"},
           {"@%r1 ret;", "7:2: expected a declared predicate, found '%r1'"},
           {"call h;", "7:6: expected a declared function or register, found 'h'"},
           {"mov.b32 %r1, 1 / 0;", "7:18: expected a divisor other than zero, found '0'"},
           {"mov.b32 %r1, 0x10000000000000000;",
            "7:14: expected a number that fits in 64 bits, found '0x10000000000000000'"},
           {".loc 1 x", "7:8: expected a line number, found 'x'"},
           {"\xc3\xa9",
            "7:1: expected an instruction, a label or a directive, found the byte 0xc3"},
           {"{", "8:2: expected '}' to close the '{' of line 5, found the end of the text"},
           {"/* open", "7:1: expected '}', found a comment that does not end"},
       }) {
    CHECK_THROWS_WITH(bodyOf(statements), "t.ptx:" + message);
  }
  for (const auto& [declarations, message] : Pairs{
           {".global .u8 a[1] = {1, 2};", "4:24: expected no more values than a has room for"},
           {".global .u8 a; .global .u8 a;", "4:28: expected a name that is not defined yet"},
           {".global .align 3 .u8 a;", "4:16: expected a power of two"},
           {".global a;", "4:9: expected a type"},
           {".global .u32 a = 1.5;", "4:18: expected an integer"},
           {".entry k()", "4:11: expected '{' or ';'"},
       }) {
    CHECK_THROWS_WITH(Module(kHeader + declarations, "t.ptx"), Contains(message));
  }
  CHECK_THROWS_WITH(Module("", "t.ptx"), Contains("t.ptx:1:1: expected .version"));
}

TEST_CASE("vast declarations cost nothing, and input past the limits is refused") {
  CHECK(Module(kHeader + ".global .b8 a[1 << 40] = {1};", "").variables()[0].initialBytes.size() ==
        1);
  CHECK(bodyOf(".reg .b8 q<4000000000>; mov.b32 q3999999999, q3999999999;").registers.size() == 1);
  CHECK(bodyOf(repeated("{", kDeepestBlock - 1) + "ret;" + repeated("}", kDeepestBlock - 1))
            .instructions.size() == 1);
  for (const auto& [statements, message] : Pairs{
           {repeated("{", 100000) + repeated("}", 100000), "nested at most 1000 deep"},
           {"mov.b32 %r1, " + repeated("(", 100000), "nested at most 200 deep"},
           {"mov.b32 %r1, " + repeated("-~", 100000), "nested at most 200 deep"},
           {"mov.b32 %r1, " + repeated("1?1:", 100000), "nested at most 200 deep"},
           {".local .b8 a" + repeated("[1]", 100), "at most 32 dimensions"},
           {".local .b64 a[1 << 40][1 << 40];", "an array of at most"},
           {".global .b8 a[2][1 << 40] = {{1}, {1}};", "at most 64 MiB"},
           {".local .b8 a<4000000000>;", "at most 64 MiB"},
           {"t: .branchtargets L<4000000000>;", "at most 64 MiB"},
       }) {
    CHECK_THROWS_WITH(bodyOf(statements), Contains(message));
  }
}

TEST_CASE("a damaged text is refused, or else prints and parses to the same IR") {
  REQUIRE(survivesPrinting(Module(kEverything, "t.ptx")));
  std::mt19937 random(1);
  std::size_t accepted = 0, refused = 0;
  const auto attempt = [&](const std::string& text) {
    std::optional<Module> module;
    try {
      for (Body& body : bodiesOf(module.emplace(text, "t.ptx"))) contract(body);
    } catch (const ParseError&) {
      ++refused;
      return;
    }
    ++accepted;
    if (!survivesPrinting(*module)) FAIL(text);
  };
  for (std::size_t size = 0; size < kEverything.size(); ++size)
    attempt(kEverything.substr(0, size));
  for (int round = 0; round < 6000; ++round) {
    std::string text = kEverything;
    const std::size_t at = random() % text.size(), from = random() % text.size();
    const std::size_t removed = random() % 4, added = random() % 6;
    text.replace(at, removed,
                 round % 8 ? text.substr(from, added) : std::string(1, char(random())));
    attempt(text);
  }
  CHECK(accepted > 500);
  CHECK(refused > 500);
}

TEST_CASE("linking follows extern, weak, common and alias") {
  using enum Definition::Kind;
  const Program program = link({
      ".extern .global .u32 e; .weak .global .u32 w; .global .u32 own; .common .global .b8 c[1];"
      ".extern .func missing(); .extern .func a();",
      ".visible .global .u32 e; .visible .global .u32 w; .visible .global .u32 own;"
      ".common .global .b8 c[9]; .func target() { ret; } .visible .func a(); .alias a, target;",
  });
  CHECK(program.resolve(0, "e") == Definition{Variable, 1, 0});
  CHECK(program.resolve(0, "w") == Definition{Variable, 1, 1});
  CHECK(program.resolve(0, "own") == Definition{Variable, 0, 2});
  CHECK(program.resolve(0, "c") == Definition{Variable, 1, 3});
  CHECK(program.resolve(0, "a") == Definition{Function, 1, 0});
  CHECK(program.resolve(0, "missing") == Definition{Function, 0, 0});
  CHECK_FALSE(program.resolve(0, "target"));
  CHECK(program.find("own") == Definition{Variable, 1, 2});
  CHECK(program.find("target") == Definition{Function, 1, 0});
  CHECK_FALSE(program.find("missing"));
  CHECK_THROWS_WITH(link({".visible .func _Z1fv() {}", ".visible .func _Z1fv() {}"}),
                    "f() is defined twice: in 0 and in 1");
}

}  // namespace ocelot::ptx::test
