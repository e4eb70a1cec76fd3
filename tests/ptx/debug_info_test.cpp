#include "ptx/debug/debug_info.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <fstream>
#include <random>
#include <sstream>

#include "tests/ptx/debug_promises.h"
#include "tests/ptx/samples.h"

namespace ocelot::ptx::debug {
namespace {

using Catch::Contains;

// What `nvcc -G -ptx` made of described.cu.
const std::string& described() {
  static const std::string text =
      (std::ostringstream() << std::ifstream(OCELOT_SOURCE_DIR "/tests/ptx/described.ptx").rdbuf())
          .str();
  return text;
}

struct Described {
  Module module;
  DebugInfo info{module};
  Body body;
  std::vector<Scope> scopes;

  explicit Described(const std::string& text, bool ofKernel = true) : module(text, "t.ptx") {
    const auto& functions = module.functions();
    const auto found = std::ranges::find(functions, ofKernel, &Function::isKernel);
    body = module.parseBody(found - functions.begin());
    scopes = info.scopes(found->name, body);
  }

  SourceVariable variable(const std::string& name) const {
    std::vector<SourceVariable> all = info.globals(body);
    for (const Scope& scope : scopes) {
      all.insert(all.end(), scope.variables.begin(), scope.variables.end());
    }
    return all.at(std::ranges::find(all, name, &SourceVariable::name) - all.begin());
  }

  const DataType& typeOf(const std::string& name) const {
    return info.types()[stripped(info.types(), variable(name).type)];
  }

  std::string placeOf(const Location& at) const {
    std::string text;
    switch (at.kind) {
      case Location::Kind::Register: text = body.registers.at(at.index).name; break;
      case Location::Kind::Variable: text = body.variables.at(at.index).name; break;
      case Location::Kind::Symbol: text = at.symbol; break;
      case Location::Kind::Constant:
        for (const unsigned byte : at.bytes) text += std::to_string(byte) + ',';
    }
    if (at.space != Space::Reg) text = std::string(nameOf(at.space)) + ' ' + text;
    if (at.offset != 0) text += '+' + std::to_string(at.offset);
    if (at.indirect) text = '[' + text + ']' + std::to_string(at.displacement);
    if (at.pieceSize != 0) text += '@' + std::to_string(at.pieceOffset);
    return text;
  }

  std::string placesOf(const std::string& name) const {
    std::string text;
    for (const Location& at : variable(name).locations) {
      text += (text.empty() ? "" : " ") + placeOf(at);
    }
    return text;
  }

  std::uint32_t firstAtLine(std::uint32_t line) const {
    const auto lineOf = [&](const Instruction& one) { return body.positions[one.position].line; };
    return std::ranges::find(body.instructions, line, lineOf) - body.instructions.begin();
  }
};

// A kernel with a variable `v` of 8 bytes, whose type is at offset 12. `expression` has `size`
// bytes.
std::string withVariable(unsigned size, const std::string& expression,
                         const std::string& type = ".b8 2, 8, 0, 0, 0") {
  return test::kHeader + R"(
.entry kernel() { .reg .b32 %r<3>; .local .b8 depot[16]; begin: add.s32 %r1, %r2, 1; end: }
.section .debug_abbrev { .b8 1,17,1,0,0, 2,36,0,11,6,0,0, 3,46,1,17,1,18,1,0,0
                         .b8 4,52,0,3,14,73,19,2,10,0,0, 5,22,0,73,19,0,0, 6,15,0,73,19,0,0, 0 }
.section .debug_str { .b8 0 name: .b8 118, 0 }
.section .debug_info { .b32 last - first first: .b16 2 .b32 .debug_abbrev .b8 8, 1 )" +
         type + " .b8 3 .b64 begin, end .b8 4 .b32 name, 12 .b8 " + std::to_string(size) + ' ' +
         expression + " .b8 0, 0 last: }";
}

std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

}  // namespace

TEST_CASE("variables have their types and places") {
  const Described kernel(described());
  const auto [name, type, places] = GENERATE(table<std::string, std::string, std::string>({
      {"data", "float *", "param _Z6kernelIfEvPT_5Point5ColorPVKi_param_0"},
      {"point", "Alias", "local __local_depot0"},
      {"color", "Color", "%rs5"},
      {"flags", "const volatile int * const", "param _Z6kernelIfEvPT_5Point5ColorPVKi_param_3"},
      {"total", "int", "local __local_depot0+24"},
      {"add", "const {lambda(int)#1}", "local __local_depot0+32"},
      {"row", "const float (*)[3]", "%rd1"},
      {"half", "const float", "0,0,0,63,"},
      {"less", "const short", "254,255,"},
      {"i", "int", "%r1 %r21 %r2 %r3 %r21 %r2"},
      {"doubled", "int", "%r18"},
      {"tile", "float [32]", "shared _ZZ6kernelIfEvPT_5Point5ColorPVKiE4tile"},
      {"rest", "char []", "shared rest"},
      {"ns::table", "float [2][3]", "const _ZN2ns5tableE"},
  }));
  CAPTURE(name);
  CHECK(spelling(kernel.info.types(), kernel.variable(name).type) == type);
  CHECK(kernel.placesOf(name) == places);
}

TEST_CASE("a class has its bases, bit fields and anonymous members") {
  const Described kernel(described());
  const TypeTable& types = kernel.info.types();
  std::string layout;
  for (const Member& member : kernel.typeOf("point").members) {
    layout += (member.isBase ? "base " : "") + spelling(types, member.type) + ' ' + member.name +
              '@' + std::to_string(member.offset);
    if (member.bitSize != 0) {
      layout += '.' + std::to_string(member.bitOffset) + ':' + std::to_string(member.bitSize);
    }
    layout += "; ";
  }
  CHECK(layout ==
        "base Base @0; unsigned int low@4.0:11; int high@5.3:7; union {...} @8; Point * next@16; ");
  CHECK(kernel.typeOf("point").size == 24);
  CHECK(kernel.typeOf("ns::table").size == 24);

  const std::vector<Enumerator>& colors = kernel.typeOf("color").enumerators;
  REQUIRE(colors.size() == 2);
  CHECK((colors[0].name == "Color::Red" && colors[0].value == -1));
}

TEST_CASE("scopes nest, and tell of inlined calls") {
  const Described kernel(described());
  const auto pathAt = [&](std::uint32_t line) {
    std::string path;
    for (std::uint32_t at = scopeAt(kernel.scopes, kernel.firstAtLine(line)); at != kNone;
         at = kernel.scopes[at].parent) {
      const Scope& scope = kernel.scopes[at];
      path += scope.kind == Scope::Kind::Block ? "{} " : scope.name + ' ';
      if (scope.kind == Scope::Kind::InlinedCall) path += std::to_string(scope.callLine) + ' ';
    }
    return path;
  };
  CHECK(pathAt(31) == "{} kernel<float> ");
  CHECK(pathAt(21) == "{} twice 35 {} {} {} kernel<float> ");
  CHECK(kernel.variable("data").isParameter);
  CHECK(Described(described(), false).placesOf("this") == "%rd1");
}

TEST_CASE("a variable's location follows the branches, not the text") {
  const Described kernel(described());
  const auto placeAt = [&](std::uint32_t line) {
    for (const Location& location : kernel.variable("i").locations) {
      if (location.range.contains(kernel.firstAtLine(line))) return kernel.placeOf(location);
    }
    return std::string("nowhere");
  };
  CHECK(placeAt(31) == "nowhere");
  CHECK(placeAt(35) == "%r2");
  CHECK(placeAt(38) == "%r2");  // nvcc's list has %r21 there, which the loop's last trip wrote.
}

TEST_CASE("location expressions that nvcc seldom writes") {
  const auto [size, expression, places] = GENERATE(table<unsigned, std::string, std::string>({
      {6, ".b8 146, 177,228,149,1, 124", "[%r1]-4"},
      {7, ".b8 146, 177,228,149,1, 0, 159", "%r1"},
      {14, ".b8 3 .b64 depot .b8 35, 8, 6, 35, 4", "[local depot+8]4"},
      {13, ".b8 3 .b64 depot+2 .b8 16, 6, 22, 24", "local depot+2"},
      {12, ".b8 144, 178,228,149,1, 147, 4, 17, 126, 159, 147, 4", "%r2@0 254,255,255,255,@4"},
      {5, ".b8 144, 185,228,149,1", ""},                  // A register that is never used.
      {9, ".b8 146, 177,228,149,1, 0, 49, 34, 159", ""},  // A computed value.
  }));
  CHECK(Described(withVariable(size, expression)).placesOf("v") == places);
}

TEST_CASE("a module without debug information has no scopes") {
  const Described plain(test::kHeader + ".entry kernel() { ret; }");
  CHECK(plain.scopes.empty());
  CHECK(scopeAt(plain.scopes, 0) == kNone);
}

TEST_CASE("damaged debug information is refused with its cause") {
  const std::string good = withVariable(1, ".b8 150");
  const auto [text, cause] = GENERATE_COPY(table<std::string, std::string>({
      {replaced(good, ".b16 2", ".b16 5"), "of t.ptx: it is DWARF 5"},
      {replaced(good, ".b16 2", ".f16 2"), "t.ptx:9:49: expected a label, .b8"},
      {replaced(good, "last - first", "999"), "lies past the end"},
      {replaced(good, "name, 12", "name, 13"), "refers to no entry"},
      {replaced(good, ".b8 4 .b32", ".b8 9 .b32"), "unknown abbreviation"},
      {replaced(good, "11,6", "11,99"), "unknown form 0x63"},
      {withVariable(1, ".b8 150", ".b8 5 .b32 12"), "a type holds itself"},
      {withVariable(1, ".b8 150", ".b8 6 .b32 12"), "a type holds itself"},
      {replaced(described(), "$L__tmp7\n", "$L__gone\n"), "'$L__gone' is no label of the function"},
  }));
  CHECK_THROWS_WITH(Described(text), Contains(cause));
}

TEST_CASE("debug information with random damage is read soundly or refused") {
  std::mt19937 random(8);
  const std::size_t first = described().find(".section");
  unsigned read = 0, refused = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::string text = described();
    for (unsigned left = 1 + random() % 3; left > 0; --left) {
      const std::size_t at =
          text.find_first_of("0123456789", first + random() % (text.size() - first));
      if (at != std::string::npos) text[at] = static_cast<char>('0' + random() % 10);
    }
    try {
      const std::string_view broken = test::brokenPromise(Module(text, "t.ptx"));
      if (!broken.empty()) FAIL("in trial " << trial << ", " << broken);
      ++read;
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(read > 60);
  CHECK(refused > 60);
}

}  // namespace ocelot::ptx::debug
