// A function's PTX as it was written, as data. It lasts as long as its module is loaded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ocelot/trace/basics.h"

namespace ocelot {

class InstructionInfo;

struct ListedRegister {
  std::string_view name;
  unsigned bits;  // 1 for a predicate.
};

// A variable that the function declares. Parameters, also those of its calls, are in Parameter.
struct ListedVariable {
  std::string_view name;
  MemorySpace space;
  std::uint64_t size;
};

struct ListedOperand {
  enum class Kind : std::uint8_t {
    Register,  // `index` in the function's registers.
    Special,   // `name`: "tid.x".
    Integer,   // `value`.
    Single,    // `value` has the bits of a floating-point literal.
    Double,
    Variable,  // `index` in the function's variables, plus `value` bytes.
    Symbol,    // `name` of a module's variable or function, plus `value` bytes.
    Label,     // `index` of the instruction that it marks.
    Sink,      // _
    Address,   // `elements[0]` plus `value` bytes. A texture's coordinates follow.
    Vector,    // {a, b}
    Pair,      // a|b
    List,      // A call's results or arguments, or the labels of an indexed branch.
  };

  Kind kind = Kind::Sink;
  bool negated = false;
  std::uint32_t index = 0;
  std::uint64_t value = 0;
  std::string_view name;
  std::vector<ListedOperand> elements;
};

struct ListedInstruction {
  const InstructionInfo* info = nullptr;    // What events about it refer to.
  std::string_view opcode;                  // "ld"
  std::vector<std::string_view> modifiers;  // Without dots, types included: "global", "v2", "f32".
  std::vector<ListedOperand> operands;      // A call has its results, its callee and its arguments.
  std::optional<ListedOperand> guard;
  std::vector<std::uint32_t> reads, writes;  // Registers, each once. The guard is not among them.
  // Lanes that enter a run go through all of it together, and only its last instruction can have a
  // guard. So runs are basic blocks, also cut after calls and wherever lanes wait for each other.
  std::uint32_t runBegin = 0, runEnd = 0;

  bool has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
  }
};

struct FunctionListing {
  std::string_view name;  // Mangled.
  bool isKernel = false;
  std::vector<ListedRegister> registers;
  std::vector<ListedVariable> variables;
  std::vector<ListedOperand> results, parameters;  // Each a Variable, or a Vector of registers.
  // By InstructionInfo::index(). The last is the `ret` that the end of every body implies.
  std::vector<ListedInstruction> instructions;
};

}  // namespace ocelot
