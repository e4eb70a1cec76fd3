// Seeded kernels with arbitrary control flow, against a plain evaluation thread by thread.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/executive/machine.h"

namespace ocelot::test {
namespace {

using std::uint32_t;

constexpr unsigned kRegisters = 8, kThreads = 48, kFuel = 60;
using Registers = std::array<uint32_t, kRegisters>;

struct Statement {
  enum Kind {
    Add,
    Multiply,
    Xor,
    Copy,
    Constant,
    GuardedAdd,
    Call,
    Spill,
    Poll,
    Branch,
    Loop,
    kCount
  } kind;
  unsigned d, a, b, target;
};

std::string textOf(const Statement& s) {
  const std::string test = fmt::format("and.b32 %r20, %r{}, 6; setp.ne.u32 %p0, %r20, 0;", s.a);
  switch (s.kind) {
    case Statement::Add: return fmt::format("add.u32 %r{}, %r{}, %r{};", s.d, s.a, s.b);
    case Statement::Multiply: return fmt::format("mad.lo.u32 %r{}, %r{}, 3, %r{};", s.d, s.a, s.b);
    case Statement::Xor:
      return fmt::format("{{ .reg .b32 x; shr.u32 x, %r{}, 1; xor.b32 %r{}, x, %r{}; }}", s.a, s.d,
                         s.b);
    case Statement::Copy: return fmt::format("mov.u32 %r{}, %r{};", s.d, s.a);
    case Statement::Constant: return fmt::format("mov.u32 %r{}, {};", s.d, s.target);
    case Statement::GuardedAdd: return test + fmt::format("@%p0 add.u32 %r{0}, %r{0}, 5;", s.d);
    case Statement::Call: return fmt::format("call (%r{}), halve, (%r{});", s.d, s.a);
    case Statement::Spill:
      return fmt::format("st.global.u32 [%mine+8192], %r{}; ld.global.u32 %r{}, [%mine+8192];", s.a,
                         s.d);
    // Long enough for these lanes to give way, so that groups run out of order.
    case Statement::Poll:
      return "{ .reg .b32 n; mov.u32 n, 0; P: nanosleep.u32 0; add.u32 n, n, 1; setp.lt.u32 %p1, "
             "n, 60; @%p1 bra P; }";
    case Statement::Branch: return test + fmt::format("@%p0 bra L{};", s.target);
    default:
      return test +
             fmt::format("add.u32 %r21, %r21, 1; setp.lt.and.u32 %p0, %r21, {}, %p0; @%p0 bra L{};",
                         kFuel, s.target);
  }
}

Registers evaluate(const std::vector<Statement>& program, uint32_t thread) {
  Registers r{thread, 1, 2, 3, 4, 5, 6, 7};
  for (unsigned pc = 0, fuel = 0; pc < program.size();) {
    const Statement& s = program[pc++];
    const bool test = (r[s.a] & 6) != 0;
    switch (s.kind) {
      case Statement::Add: r[s.d] = r[s.a] + r[s.b]; break;
      case Statement::Multiply: r[s.d] = r[s.a] * 3 + r[s.b]; break;
      case Statement::Xor: r[s.d] = r[s.a] >> 1 ^ r[s.b]; break;
      case Statement::Copy:
      case Statement::Spill: r[s.d] = r[s.a]; break;
      case Statement::Constant: r[s.d] = s.target; break;
      case Statement::GuardedAdd: r[s.d] += test ? 5 : 0; break;
      case Statement::Call: r[s.d] = r[s.a] % 2 == 0 ? r[s.a] / 2 : r[s.a]; break;
      case Statement::Poll: break;
      case Statement::Branch: pc = test ? s.target : pc; break;
      default: pc = ++fuel < kFuel && test ? s.target : pc; break;
    }
  }
  return r;
}

void compareRandomKernels(unsigned count) {
  for (unsigned seed = 0; seed < count; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
    std::vector<Statement> program(4 + below(36));
    std::string body = "mov.u32 %r0, %t; mov.u32 %r21, 0;\n";
    for (unsigned i = 1; i < kRegisters; ++i) body += fmt::format("mov.u32 %r{0}, {0};\n", i);
    for (unsigned pc = 0; pc < program.size(); ++pc) {
      const auto kind = static_cast<Statement::Kind>(below(Statement::kCount));
      const unsigned target =
          kind == Statement::Branch ? pc + 1 + below(program.size() - pc) : below(pc + 1);
      program[pc] = {kind, below(kRegisters), below(2) == 0 ? 0 : below(kRegisters),
                     below(kRegisters), target};
      body += fmt::format("L{}: {}\n", pc, textOf(program[pc]));
    }
    body += fmt::format("L{}: bar.sync 0;\n", program.size());
    // Registers that are not stored are dead early, and so can stay scalars.
    const unsigned stored = 1 + below(kRegisters);
    for (unsigned i = 0; i < stored; ++i)
      body += fmt::format("st.global.u32 [%mine+{}], %r{};\n", i * kThreads * 4, i);

    Machine machine({body,
                     ".func (.reg .b32 r) halve(.reg .b32 n) { .reg .pred p; and.b32 r, n, 1;"
                     "setp.ne.u32 p, r, 0; mov.u32 r, n; @p ret; shr.u32 r, n, 1; }"});
    INFO("seed " << seed << "\n" << body);
    REQUIRE(machine.launch({}, {kThreads}).message.empty());
    std::vector<uint32_t> expected(std::size_t{stored} * kThreads);
    for (unsigned thread = 0; thread < kThreads; ++thread) {
      const Registers registers = evaluate(program, thread);
      for (unsigned i = 0; i < stored; ++i) expected[i * kThreads + thread] = registers[i];
    }
    REQUIRE(machine.words(expected.size()) == expected);
  }
}

TEST_CASE("random kernels give what each thread would alone") { compareRandomKernels(1000); }
TEST_CASE("many more random kernels", "[.full]") { compareRandomKernels(30000); }

}  // namespace
}  // namespace ocelot::test
