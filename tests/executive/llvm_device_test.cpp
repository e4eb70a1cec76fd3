#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "executive/llvm/backend_loader.h"
#include "executive/llvm/object_cache.h"
#include "tests/executive/kernel_generator.h"
#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

namespace fs = std::filesystem;

class Folder {
 public:
  Folder() { fs::remove_all(path_); }
  ~Folder() { fs::remove_all(path_); }

  const fs::path& path() const { return path_; }
  std::size_t count() const {
    return fs::exists(path_) ? std::distance(fs::directory_iterator(path_), {}) : 0;
  }

 private:
  const fs::path path_ = fs::temp_directory_path() / ("ocelot-kernels-" + std::to_string(getpid()));
};

std::pair<std::string, std::vector<std::uint32_t>> outcomeOf(
    const GeneratedKernel& kernel, std::optional<jit::Options> compiling) {
  Machine machine({.body = kernel.body,
                   .declarations = kernel.declarations,
                   .compiling = std::move(compiling)});
  return {machine.launch(kernel.grid, kernel.block).message, machine.words(Machine::kWords)};
}

// With one worker, even races and faults come out the same.
void compareDevices(unsigned first, unsigned count, jit::Options::Effort effort,
                    unsigned mostStatements = kUsualStatements) {
  if (!jit::whyUnavailable().empty()) {
    WARN(jit::whyUnavailable());
    return;
  }
  for (unsigned seed = first; seed < first + count; ++seed) {
    const Folder cache;
    const GeneratedKernel kernel = generateKernel(seed, mostStatements);
    INFO("seed " << seed << "\n" << kernel.body);
    const auto [message, words] = outcomeOf(kernel, std::nullopt);
    const auto [compiledMessage, compiledWords] =
        outcomeOf(kernel, jit::Options{.effort = effort, .cacheFolder = cache.path()});
    REQUIRE(cache.count() == 1);
    REQUIRE(compiledMessage == message);
    const auto [ours, theirs] = std::ranges::mismatch(compiledWords, words);
    INFO("word " << ours - compiledWords.begin());
    if (ours != compiledWords.end()) REQUIRE(*ours == *theirs);
  }
}

unsigned numberIn(const char* variable, unsigned otherwise) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::stoul(text) : otherwise;
}

TEST_CASE("compiled random kernels do what interpreted ones do") {
  compareDevices(0, 60, jit::Options::Effort::Full);
  compareDevices(60, 10, jit::Options::Effort::None);
}

TEST_CASE("many more compiled random kernels", "[.full]") {
  compareDevices(
      numberIn("OCELOT_FIRST_SEED", 100), numberIn("OCELOT_KERNELS", 500),
      numberIn("OCELOT_OPTIMISE", 1) != 0 ? jit::Options::Effort::Full : jit::Options::Effort::None,
      numberIn("OCELOT_STATEMENTS", kUsualStatements));
}

TEST_CASE("lanes that gather one at a time fault in the order of their trips") {
  // Lane 9 goes out of bounds in its fourth trip, and lane 2 in its eleventh.
  const GeneratedKernel kernel{R"(
    setp.eq.u32 %p1, %t, 2; selp.u32 %r0, 9, 2, %p1; popc.b32 %r1, %t;
    setp.eq.or.u32 %p1, %t, 9, %p1; selp.u32 %r2, 20, 1, %p1;
    AGAIN: mul.wide.s32 %rd0, %r0, 4; add.u64 %rd0, %rd0, %out; ld.global.u32 %r3, [%rd0];
    add.u32 %r1, %r1, %r3; sub.u32 %r0, %r0, 1; sub.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0;
    @%p0 bra AGAIN; st.global.u32 [%mine], %r1;)",
                               "",
                               {1},
                               {32}};
  CHECK_THAT(outcomeOf(kernel, std::nullopt).first, Catch::Contains("thread (9,0,0)"));
  CHECK_THAT(outcomeOf(kernel, jit::Options{}).first, Catch::Contains("thread (9,0,0)"));
}

TEST_CASE("lanes that gather one at a time do not shorten their warp's turn") {
  // Four lanes make over 4096 trips together. The second warp must not get in before the first.
  const GeneratedKernel kernel{R"(
    setp.lt.u32 %p0, %t, 4; selp.u32 %r2, 2000, 1, %p0; mov.u32 %r1, %t;
    AGAIN: xor.b32 %r0, %r2, %t; mul.wide.s32 %rd0, %r0, 4; add.u64 %rd0, %rd0, %out;
    ld.global.u32 %r3, [%rd0+4]; add.u32 %r1, %r1, %r3; sub.u32 %r2, %r2, 1;
    setp.ne.u32 %p0, %r2, 0; @%p0 bra AGAIN; st.global.u32 [%out], %r1;)",
                               "",
                               {1},
                               {64}};
  CHECK(outcomeOf(kernel, std::nullopt).second[0] == 63);
  CHECK(outcomeOf(kernel, jit::Options{}).second[0] == 63);
}

TEST_CASE("some lanes choose between the bits of two registers") {
  // With AVX-512, LLVM 19 gives this a vpternlog with a wrong truth table.
  const GeneratedKernel kernel{R"(
    cvt.rn.f32.u32 %f0, %t; mov.f32 %f1, -1.5; and.b32 %r0, %t, 3;
    AGAIN: copysign.f32 %f1, %f1, %f0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4;
    @%p0 bra AGAIN; cvt.rzi.s32.f32 %r1, %f1; st.global.u32 [%mine], %r1;)",
                               "",
                               {1},
                               {32}};
  const std::vector<std::uint32_t> words = outcomeOf(kernel, jit::Options{}).second;
  for (std::uint32_t thread = 0; thread < 32; ++thread) CHECK(words[thread] == -thread);
}

TEST_CASE("a signalling NaN comes back quiet from double precision") {
  const GeneratedKernel kernel{R"(
    add.u32 %r0, %t, 0x7f9a39c8; mov.b32 %f0, %r0; cvt.f64.f32 %rd0, %f0; cvt.rn.f32.f64 %f1, %rd0;
    st.global.f32 [%mine], %f1;)",
                               "",
                               {1},
                               {32}};
  CHECK(outcomeOf(kernel, std::nullopt).second[0] == 0x7fda39c8);
  CHECK(outcomeOf(kernel, jit::Options{}).second[0] == 0x7fda39c8);
}

TEST_CASE("a saturated value is quantised as any fma rounds down") {
  // Assigning %f1 twice hides that it is saturated.
  const std::string body = R"(
    mad.lo.u32 %r0, %ctaid.x, 1024, %t; cvt.rn.f32.u32 %f0, %r0; mul.wide.u32 %rd0, %r0, 4;
    add.u64 %rd0, %rd0, %out; fma.rn.f32 %f3, %f0, 0f39820821, 0fBB820821; cvt.sat.f32.f32 %f1, %f3;
    AGAIN fma.rm.f32 %f2, %f1, 0f437C0000, 0f4B400001; st.global.f32 [%rd0], %f2;)";
  const auto resultsOf = [&](const char* again, std::optional<jit::Options> compiling) {
    std::string text = body;
    return outcomeOf({text.replace(text.find("AGAIN"), 5, again), "", {4}, {1024}},
                     std::move(compiling))
        .second;
  };
  const auto expected = resultsOf("mov.f32 %f1, %f1;", std::nullopt);
  CHECK(expected.front() == 0x4B400001);
  CHECK(expected.back() == 0x4B400001 + 252);
  CHECK(resultsOf("", std::nullopt) == expected);
  CHECK(resultsOf("", jit::Options{}) == expected);
}

TEST_CASE("the cache of compiled kernels") {
  const Folder folder;
  const jit::ObjectCache cache(folder.path(), 1000);
  const std::string object(200, 'x');
  cache.store("a", object);
  REQUIRE(cache.find("a") == object);
  CHECK(!cache.find("b"));

  SECTION("takes a damaged or misnamed file as missing") {
    fs::copy_file(folder.path() / "a.kernel", folder.path() / "b.kernel");
    CHECK(!cache.find("b"));
    for (const int size : {100, 10, 0}) {
      fs::resize_file(folder.path() / "a.kernel", size);
      CHECK(!cache.find("a"));
    }
  }
  SECTION("drops what was used longest ago") {
    for (const char* name : {"b", "c", "d"}) cache.store(name, object);
    for (const char* name : {"b.kernel", "c.kernel"}) {
      fs::last_write_time(folder.path() / name,
                          fs::file_time_type::clock::now() - std::chrono::hours(1));
    }
    cache.store("e", object);
    CHECK(folder.count() == 3);
    for (const char* name : {"a", "d", "e"}) CHECK(cache.find(name) == object);
  }
  SECTION("is not used if others can write there") {
    fs::permissions(folder.path(), fs::perms::all);
    CHECK(!cache.find("a"));
  }
  SECTION("does without a folder that cannot be made") {
    const jit::ObjectCache nowhere(folder.path() / "a.kernel" / "below");
    nowhere.store("a", object);
    CHECK(!nowhere.find("a"));
  }
}

}  // namespace
}  // namespace ocelot::test
