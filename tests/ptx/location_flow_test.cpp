#include "ptx/debug/location_flow.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "ptx/branches.h"
#include "tests/ptx/samples.h"

namespace ocelot::ptx::debug {
namespace {

constexpr unsigned kLength = 16;

// Each `mov` assigns the one variable to a register.
std::string randomKernel(std::mt19937& random) {
  std::string text = test::kHeader + ".entry kernel() { .reg .b32 %r<3>; .reg .pred %p;";
  for (unsigned i = 0; i < kLength; ++i) {
    const unsigned kind = random() % 6, value = random();
    text += fmt::format(" L{}: ", i);
    text += kind < 2    ? fmt::format("mov.b32 %r{}, 0;", value % 3)
            : kind < 4  ? fmt::format("@%p bra L{};", value % kLength)
            : kind == 4 ? fmt::format("bra L{};", value % kLength)
                        : "membar.gl;";
  }
  return text + "ret; }";
}

// As nvcc lists them: from behind each assignment to behind the next in the text.
std::vector<Location> listedLocations(const Body& body) {
  std::vector<Location> listed;
  for (std::uint32_t i = 0; i < kLength; ++i) {
    if (body.instructions[i].opcode != Opcode::Mov) continue;
    const std::uint32_t index = body.instructions[i].operands[0].index;
    if (!listed.empty() && listed.back().index == index) continue;
    if (!listed.empty()) listed.back().range.end = i + 1;
    listed.push_back({Location::Kind::Register, {i + 1, kLength + 1}, index});
  }
  return listed;
}

}  // namespace

TEST_CASE("on any path, a variable is where it was last assigned, or nowhere") {
  std::mt19937 random(3);
  unsigned found = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::string text = randomKernel(random);
    Body body = Module(text, "t.ptx").parseBody(0);
    // A list cannot tell an assignment from a jump to just behind it, so there are no such jumps.
    for (Label& label : body.labels) {
      std::uint32_t& at = label.instruction;
      while (at > 0 && body.instructions[at - 1].opcode == Opcode::Mov) --at;
    }
    const std::vector<Location> followed = LocationFlow(body).follow(listedLocations(body));
    std::uint32_t at = 0, assigned = kNone;
    for (int step = 0; step < 50 && at < kLength; ++step) {
      for (const Location& location : followed) {
        if (assigned == kNone || !location.range.contains(at)) continue;
        if (location.index != assigned) FAIL("at " << at << " of " << text);
        ++found;
      }
      const Instruction& instruction = body.instructions[at];
      if (instruction.opcode == Opcode::Mov) assigned = instruction.operands[0].index;
      const std::vector<std::uint32_t> targets = jumpTargets(body, instruction);
      const bool jumps = !targets.empty() && (!fallsThrough(instruction) || random() % 2 == 0);
      at = jumps ? targets.front() : at + 1;
    }
  }
  CHECK(found > 1000);
}

}  // namespace ocelot::ptx::debug
