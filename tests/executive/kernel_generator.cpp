#include "tests/executive/kernel_generator.h"

#include <fmt/core.h>

#include <random>
#include <utility>
#include <vector>

namespace ocelot::test {
namespace {

using Texts = std::vector<std::string_view>;

// In these, $r, $f and $d stand for any word, float and double word, $n for a small number and $k
// for a number that tends to be an edge. %r20 and %rd8 up, %p8 and %p9 are scratch.
const Texts kIntegers{"add.u32 $r, $r, $r;",
                      "add.u32 $r, $r, $k;",
                      "sub.u32 $r, $r, $r;",
                      "mul.lo.u32 $r, $r, $n;",
                      "mad.lo.u32 $r, $r, $n, $r;",
                      "mad.lo.u32 $r, $r, $r, $r;",
                      "shl.b32 $r, $r, $n;",
                      "shr.s32 $r, $r, $n;",
                      "shr.u32 $r, $r, $r;",
                      "and.b32 $r, $r, $k;",
                      "xor.b32 $r, $r, $r;",
                      "mov.u32 $r, $r;",
                      "mov.u32 $r, $k;",
                      "mov.u32 $r, %tid.y;",
                      "mov.u32 $r, %laneid;",
                      "mad.lo.u32 $r, %ctaid.x, %ntid.x, %t;",
                      "min.s32 $r, $r, $r;",
                      "rem.u32 $r, $r, $r;",
                      "div.s32 $r, $r, $r;",
                      "mul.hi.u32 $r, $r, $r;",
                      "popc.b32 $r, $r;",
                      "bfe.u32 $r, $r, $n, $n;",
                      "sad.u32 $r, $r, $r, $r;",
                      "add.sat.s32 $r, $r, $r;",
                      "prmt.b32 $r, $r, $r, $r;",
                      "mul.wide.s32 $d, $r, $n;",
                      "mul.wide.u32 $d, $r, $n;",
                      "cvt.s64.s32 $d, $r;",
                      "cvt.u64.u32 $d, $r;",
                      "cvt.u32.u64 $r, $d;",
                      "add.u64 $d, $d, $d;",
                      "shl.b64 $d, $d, $n;",
                      "shr.u64 $d, $d, $n;",
                      "mul.lo.u64 $d, $d, $d;",
                      "mov.b64 $d, {$r, $r};",
                      "mov.b64 {%r20, $r}, $d;",
                      "add.cc.u32 $r, $r, $r; addc.u32 $r, $r, 0;"};

const Texts kFloats{"cvt.rn.f32.s32 $f, $r;",
                    "mov.b32 $f, $r;",
                    "mov.b32 $r, $f;",
                    "add$z.f32 $f, $f, $f;",
                    "mul$z.f32 $f, $f, $f;",
                    "mul$z.f32 $f, $f, 0f3f800000;",
                    "fma.rn$z.f32 $f, $f, $f, $f;",
                    "fma.rm.f32 $f, $f, $f, $f;",
                    "div.rn$z.f32 $f, $f, $f;",
                    "sqrt.rn$z.f32 $f, $f;",
                    "neg$z.f32 $f, $f;",
                    "max$z.f32 $f, $f, $f;",
                    "ex2.approx$z.f32 $f, $f;",
                    "rsqrt.approx$z.f32 $f, $f;",
                    "sin.approx.f32 $f, $f;",
                    "cvt.rzi$z.s32.f32 $r, $f;",
                    "cvt.f64.f32 $d, $f;",
                    "cvt.rn.f32.f64 $f, $d;",
                    "add.f64 $d, $d, $d;",
                    "fma.rn.f64 $d, $d, 0d3ff0000000000000, $d;",
                    "copysign.f32 $f, $f, $f;"};

const Texts kTests{"setp.lt.s32 $p, $r, $k;",
                   "setp.le.u32 $p, $r, $r;",
                   "setp.gt.u32 $p, $r, $k;",
                   "setp.ge.s32 $p, $r, $r;",
                   "setp.lt.u32 $p, %t, $k;",
                   "setp.eq.u32 $p, %ctaid.x, 1;",
                   "and.b32 %r20, $r, $n; setp.ne.u32 $p, %r20, 0;",
                   "setp.ltu$z.f32 $p, $f, $f;",
                   "setp.lt.s64 $p, $d, $d;",
                   "setp.lt.or.u32 $p, $r, $r, !$p;",
                   "xor.pred $p, $p, $p;"};

const Texts kMixed{
    "selp.b32 $r, $r, $r, $p;",
    "selp.f32 $f, $f, $f, $p;",
    "@$p add.u32 $r, $r, 5;",
    "@!$p mov.b64 $d, $d;",
    "@$p setp.lt.u32 $p, $r, $r;",
    "call ($r), halve, ($r);",
    "activemask.b32 %r20; vote.sync.ballot.b32 $r, $p, %r20;",
    "activemask.b32 %r20; bfind.u32 %r21, %r20; shfl.sync.idx.b32 $r, $r, %r21, 31, %r20;"};

// For where every lane of every warp is there.
const Texts kCollective{"shfl.sync.bfly.b32 $r, $r, $n, 31, -1;",
                        "shfl.sync.up.b32 $r|$p, $r, $n, 0, -1;",
                        "shfl.sync.down.b32 $r|$p, $r, $r, 0x181f, -1;",
                        "shfl.sync.idx.b32 $r, $r, $r, 31, -1;",
                        "redux.sync.add.u32 $r, $r, -1;",
                        "bar.red.popc.u32 $r, 0, $p;"};

const Texts kNumbers{"0",   "1",  "3",   "7",          "31",         "32",        "40",
                     "100", "-1", "-20", "0x7ffffff0", "0x80000000", "0x00400000"};

// Each leaves an element's number, below 256, in %r20.
const Texts kIndices{"mov.u32 %r20, %t;",
                     "mov.u32 %r20, %flat;",
                     "mov.u32 %r20, %tid.y;",
                     "mov.u32 %r20, %ctaid.x;",
                     "add.u32 %r20, %flat, $n;",
                     "shl.b32 %r20, %t, 1;",
                     "and.b32 %r20, $r, 255;",
                     "and.b32 %r20, $r, 127; add.u32 %r20, %r20, %flat;",
                     "mad.lo.u32 %r20, %tid.y, 24, %t;",
                     "sub.u32 %r20, 200, %t;"};

struct Element {
  unsigned bytes;
  std::string_view type, loaded, stored;
};

const std::vector<Element> kElements{{4, "u32", "$r", "$r"},
                                     {4, "f32", "$f", "$f"},
                                     {8, "u64", "$d", "$d"},
                                     {1, "u8", "$r", "$r"},
                                     {1, "s8", "$r", "$r"},
                                     {2, "s16", "$r", "$r"},
                                     {8, "v2.u32", "{%r0, %r3}", "{$r, $r}"},
                                     {16, "v4.u32", "{%r1, %r2, %r4, %r5}", "{$r, $r, $r, $r}"},
                                     {16, "v2.u64", "{%rd0, %rd1}", "{$d, $d}"},
                                     {4, "v2.u16", "{%r1, %r2}", "{$r, $r}"}};

constexpr unsigned kWords = 6, kSingles = 3, kDoubles = 2, kPredicates = 3;

class Generator {
 public:
  explicit Generator(unsigned seed)
      : random_(seed), flushes_(below(4) == 0), faults_(below(12) == 0) {}

  GeneratedKernel generate(unsigned mostStatements) {
    const std::vector<Dim3> blocks{{32}, {64}, {128}, {16, 4}, {8, 8}, {32, 3}, {48}, {5, 7}};
    const Dim3 block = pick(blocks);
    allThere_ = block.volume() % kWarpSize == 0;
    begin();
    const unsigned fewest = mostStatements / 3;
    statements(fewest + below(mostStatements - fewest + 1), 0, true);
    end();
    fillMemory();
    return {text_,
            ".func (.reg .b32 r) halve(.reg .b32 n) { .reg .pred p; and.b32 r, n, 1;"
            "setp.ne.u32 p, r, 0; mov.u32 r, n; @p ret; shr.u32 r, n, 1; }",
            pick(std::vector<Dim3>{{1}, {2}, {3}, {11}, {3, 2, 2}}), block};
  }

 private:
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  std::string fill(char kind) {
    switch (kind) {
      case 'r': return fmt::format("%r{}", below(kWords));
      case 'f': return fmt::format("%f{}", below(kSingles));
      case 'd': return fmt::format("%rd{}", below(kDoubles));
      case 'p': return fmt::format("%p{}", below(kPredicates));
      case 'n': return std::to_string(below(9));
      case 'z': return flushes_ != (below(8) == 0) ? ".ftz" : "";
      default: return std::string(pick(kNumbers));
    }
  }

  void add(std::string_view pattern) {
    for (std::size_t i = 0; i < pattern.size(); ++i)
      text_ += pattern[i] == '$' ? fill(pattern[++i]) : std::string(1, pattern[i]);
    text_ += '\n';
  }

  // Nothing is read before it is written, since what a device leaves there is its own affair.
  void begin() {
    add(".shared .align 16 .b8 tile[4352]; .local .align 16 .b8 own[64]; .reg .b32 %flat, %fuel, "
        "%i<4>, %steady<400>; .reg .pred %fixed<400>;"
        ".reg .b32 %thread; mov.u32 %thread, %tid.y;"
        "mad.lo.u32 %flat, %tid.y, %ntid.x, %t; mov.u32 %fuel, 0;"
        "mov.u32 %r0, %flat; mov.u32 %r1, %t; mov.u32 %r2, %ctaid.x; mul.lo.u32 %r3, %flat, "
        "0x9e3779b1;"
        "mov.u32 %r4, 4; mov.u32 %r5, %tid.y; cvt.u64.u32 %rd0, %flat; mov.u64 %rd1, 3;"
        "cvt.rn.f32.u32 %f0, %flat; mov.f32 %f1, 1.5; mov.b32 %f2, %r3;"
        "setp.lt.u32 %p0, %flat, 20; setp.eq.u32 %p1, %ctaid.x, 0; setp.gt.s32 %p2, %r3, 0;"
        "MEMORY");
  }

  // Only for the spaces in use, since this takes as long to compile as several statements.
  void fillMemory() {
    const std::size_t place = text_.find("MEMORY");
    const auto uses = [&](std::string_view name) {
      return text_.find(name, place) != std::string::npos;
    };
    std::string fills;
    if (uses("tile")) {
      fills +=
          "shl.b32 %r20, %flat, 2; mov.u32 %r21, tile;"
          "SHARED: add.u32 %r22, %r20, %r21; st.shared.u32 [%r22], %r20;"
          "add.u32 %r20, %r20, 128; setp.lt.u32 %p8, %r20, 4352; @%p8 bra SHARED; bar.sync 0;";
    }
    if (uses("own")) {
      fills +=
          "mov.u32 %r20, 0; mov.u32 %r21, own;"
          "LOCAL: add.u32 %r22, %r20, %r21; add.u32 %r23, %r20, %r3; st.local.u32 [%r22], %r23;"
          "add.u32 %r20, %r20, 4; setp.lt.u32 %p8, %r20, 64; @%p8 bra LOCAL;";
    }
    text_.replace(place, 6, fills);
  }

  // Registers that are not stored are dead early, and so can keep a regular shape.
  void end() {
    add("END: mul.wide.u32 %rd8, %flat, 4; add.u64 %rd8, %rd8, %out;");
    unsigned offset = 8192;
    for (const char* name : {"%r0", "%r1", "%r2", "%r3", "%r4", "%r5", "%f0", "%f1", "%f2"}) {
      if (below(3) != 0)
        add(fmt::format("mov.b32 %r20, {}; red.global.xor.b32 [%rd8+{}], %r20;", name,
                        offset += 512));
    }
    add("selp.u32 %r20, 1, 2, $p; mov.b64 {%r21, %r22}, $d; mad.lo.u32 %r20, %r21, 3, %r20; "
        "add.u32 %r20, %r20, %r22;"
        "red.global.add.u32 [%rd8+8192], %r20;");
  }

  void access() {
    const Element& element = pick(kElements);
    add(faults_ && below(4) == 0 ? "mov.u32 %r20, $r;" : pick(kIndices));
    const unsigned kind = below(5);
    if (kind == 4) add(fmt::format("and.b32 %r20, %r20, {};", 32 / element.bytes - 1));
    if (kind == 0 || kind == 1) {
      add(fmt::format("mul.wide.{}32 %rd8, %r20, {}; add.u64 %rd8, %rd8, %out;",
                      below(2) == 0 ? 's' : 'u', element.bytes));
    } else {
      add(fmt::format("mov.u32 %r21, {}; mad.lo.u32 %r21, %r20, {}, %r21;",
                      kind == 4 ? "own" : "tile", element.bytes));
    }
    if (kind == 3) add("cvt.u64.u32 %rd8, %r21; cvta.shared.u64 %rd8, %rd8;");
    const std::string_view space = Texts{".global", "", ".shared", "", ".local"}[kind];
    for (unsigned repeat = 1 + below(2); repeat-- > 0;) {
      const std::string place = fmt::format("[{}+{}]", kind == 2 || kind == 4 ? "%r21" : "%rd8",
                                            below(3) * element.bytes);
      const unsigned what = below(7);
      if (what == 0 && element.type == "u32" && kind != 4) {
        add(fmt::format(
            fmt::runtime(below(2) == 0 ? "red{}.add.u32 {}, $r;" : "atom{}.add.u32 %r23, {}, $r;"),
            space, place));
      } else if (what < 3) {
        add(fmt::format("st{}.{} {}, {};", space, element.type, place, element.stored));
      } else {
        add(fmt::format("ld{}.{} {}, {};", space, element.type, element.loaded, place));
      }
    }
  }

  // Its address is fixed for the launch, as it is in a register that is assigned once.
  void steadyAccess() {
    const Element& element = kElements[below(3)];
    const unsigned label = std::exchange(labels_, labels_ + 2);
    add(fmt::format("mov.u32 %steady{0}, tile; mad.lo.u32 %steady{1}, {2}, {3}, %steady{0};", label,
                    label + 1, pick(Texts{"%flat", "%t", "%thread"}), element.bytes));
    const std::string place =
        fmt::format("[%steady{}+{}]", label + 1, faults_ && below(4) == 0 ? 4200 : below(9) * 8);
    add(below(2) == 0 ? fmt::format("st.shared.{} {}, {};", element.type, place, element.stored)
                      : fmt::format("ld.shared.{} {}, {};", element.type, element.loaded, place));
  }

  // As in a tree reduction, some warps have nothing to do between two barriers.
  void workOfSome(unsigned depth) {
    const unsigned label = labels_++;
    add(fmt::format("bar.sync 0; setp.lt.u32 %fixed{0}, %flat, $k; @{1}%fixed{0} bra IDLE{0};",
                    label, pick(Texts{"", "!"})));
    statements(1 + below(2), depth + 1, false);
    add(fmt::format("IDLE{}: bar.sync 0;", label));
  }

  // As in a sparse product.
  void gatheringLoop(unsigned depth) {
    const unsigned label = labels_++;
    add(fmt::format("and.b32 %i{0}, $r, 15; GATHER{1}:", depth, label));
    for (unsigned count = 1 + below(2); count-- > 0;) {
      add(fmt::format(
          "xor.b32 %r20, $r, %i{}; and.b32 %r20, %r20, {}; mul.wide.s32 %rd8, %r20, 4;"
          "add.u64 %rd8, %rd8, %out; ld.global.u32 %r20, [%rd8+{}]; add.u32 $r, $r, %r20;",
          depth, faults_ ? 0x80001fff : 1023, faults_ ? -8 : 8));
    }
    add(pick(kTests));
    add(fmt::format("add.u32 %i{0}, %i{0}, 1; setp.ge.u32 %p8, %i{0}, 14; @!%p8 bra GATHER{1};",
                    depth, label));
  }

  void branches(unsigned depth) {
    const unsigned label = labels_++;
    add(pick(kTests));
    add(fmt::format("@$p bra ELSE{};", label));
    statements(1 + below(4), depth + 1, false);
    if (below(2) == 0) add(fmt::format("bra DONE{};", label));
    add(fmt::format("ELSE{}:", label));
    statements(below(3), depth + 1, false);
    add(fmt::format("DONE{}:", label));
  }

  void loop(unsigned depth, bool together) {
    const unsigned label = labels_++;
    const bool uniform = below(2) == 0;
    add(fmt::format(fmt::runtime(uniform ? "mov.u32 %i{}, $n;" : "and.b32 %i{}, $r, 7;"), depth));
    add(fmt::format("LOOP{}:", label));
    statements(1 + below(4), depth + 1, together && uniform);
    if (!uniform && below(3) == 0) add(fmt::format("@$p bra BREAK{};", label));
    add(fmt::format(
        "add.u32 %i{0}, %i{0}, 1; setp.lt.u32 %p8, %i{0}, 8; @%p8 bra LOOP{1}; BREAK{1}:", depth,
        label));
  }

  // A jump to anywhere earlier at the top level, or to the end.
  void jump() {
    // A later trip of the loop would shuffle with lanes that are gone, which gives any value.
    if (hasMet_) return;
    allThere_ = false;
    if (targets_.empty() || below(2) == 0) return add(pick(Texts{"@$p exit;", "@$p bra END;"}));
    add(fmt::format("add.u32 %fuel, %fuel, 1; setp.lt.and.u32 %p8, %fuel, 4, $p; @%p8 bra AGAIN{};",
                    pick(targets_)));
  }

  void statements(unsigned count, unsigned depth, bool together) {
    while (count-- > 0) {
      if (depth == 0) {
        add(fmt::format("AGAIN{}:", targets_.emplace_back(labels_++)));
        hasMet_ = false;
      }
      const unsigned kind = below(depth < 3 ? 31 : 24);
      if (kind < 7) {
        add(pick(kIntegers));
      } else if (kind < 10) {
        add(pick(kFloats));
      } else if (kind < 12) {
        add(pick(kTests));
      } else if (kind < 14) {
        add(pick(kMixed));
      } else if (kind < 19) {
        access();
      } else if (kind < 20) {
        steadyAccess();
      } else if (kind < 23) {
        if (together) meet();
      } else if (kind < 24) {
        jump();
      } else if (kind < 26) {
        branches(depth);
      } else if (kind < 28) {
        loop(depth, together);
      } else if (kind < 29) {
        gatheringLoop(depth);
      } else if (kind < 30) {
        if (together) workOfSome(depth);
      } else {
        for (unsigned length = below(6); length-- > 0;) add(pick(below(4) == 0 ? kTests : kFloats));
      }
    }
  }

  void meet() {
    if (!allThere_ || below(2) == 0) return add("bar.sync 0;");
    add(pick(kCollective));
    targets_.clear();
    hasMet_ = true;
  }

  std::mt19937 random_;
  const bool flushes_, faults_;
  bool allThere_ = true;
  bool hasMet_ = false;  // Whether this statement of the top level has a collective.
  unsigned labels_ = 0;
  std::vector<unsigned> targets_;
  std::string text_;
};

}  // namespace

GeneratedKernel generateKernel(unsigned seed, unsigned mostStatements) {
  return Generator(seed).generate(mostStatements);
}

}  // namespace ocelot::test
