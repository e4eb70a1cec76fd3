// A function as the checker sees it: for each instruction, how undefined bits pass through it.
#pragma once

#include <cstdint>
#include <vector>

#include "ocelot/trace/listing.h"

namespace ocelot::trace::init {

// A register, half of one of 128 bits, or 8 bytes of a parameter. Register i is cell i.
using Cell = std::uint32_t;
inline constexpr Cell kNoCell = ~Cell{0};

enum class Rule : std::uint8_t {
  Skip,     // Nothing undefined can come here.
  Define,   // The results count as defined.
  Smear,    // Any undefined bit spoils all the results.
  Halves,   // The same for each half of a word.
  Narrow,   // Two sources each spoil one half of the result.
  Carry,    // It spoils the bits above itself.
  Product,  // The same, unless the other factor is zero.
  Compare,
  Select,
  Logic,
  Repack,  // The sources side by side are the results side by side.
  Resize,
  ShiftLeft,
  ShiftRight,
  FunnelLeft,
  FunnelRight,
  Permute,
  Extract,
  Insert,
  // The rest are not functions of one lane's registers.
  LoadParameter,
  StoreParameter,
  Load,
  Store,
  Atomic,
  Copy,
  OtherAccess,  // What it writes is defined, and so is what it reads.
  Shuffle,
  Vote,
  Gather,  // Each lane's result depends on all lanes' sources.
  Branch,
  Decide,  // Its sources are used.
  Call,
  Return,
};

constexpr bool isLanewise(Rule rule) { return rule < Rule::LoadParameter; }
constexpr bool accessesMemory(Rule rule) { return rule >= Rule::Load && rule <= Rule::OtherAccess; }
constexpr bool isCollective(Rule rule) { return rule >= Rule::Shuffle && rule <= Rule::Gather; }

// What Step::mode holds.
inline constexpr std::uint8_t kFirst = 0xf0, kSecond = 0xcc;  // The operands, in a truth table.
enum class Comparison : std::uint8_t { Equality, Less, Greater };  // >= is decided as < is.
enum class Funnel : std::uint8_t { Wrap, Clamp };
enum class Update : std::uint8_t { Replace, Mask, CompareAndSwap, Combine };
enum class Direction : std::uint8_t { Up, Down, Butterfly, Index };
enum class Poll : std::uint8_t { All, Any, Uniform, Ballot, Match };
enum class Callee : std::uint8_t { Other, Printf, Heap };

struct Source {
  static constexpr std::uint8_t kUnseen = 0xff;

  Cell cell = kNoCell;
  std::uint8_t view = kUnseen;  // Its place among the step's probed registers.
  bool negated = false;
  std::uint64_t literal = 0;
};

// Cells that travel together as an argument or a result of a call.
using Parcel = std::vector<Cell>;

struct Step {
  Rule rule = Rule::Skip;
  std::uint8_t mode = 0;  // For Logic, a truth table as in `lop3`.
  // Of the instruction's last type and its first.
  std::uint8_t bits = 64, resultBits = 64;
  bool isSigned = false, resultSigned = false;
  bool opensRun = false;      // The first of its run that is not skipped.
  bool isEager = false;       // It has a probe of its own, and is done there.
  std::vector<Cell> results;  // A sink is kNoCell.
  std::vector<Source> sources;
  std::vector<Cell> addresses;
  Source guard;
  Source members{.literal = 0};  // Of a collective; 0 means the running lanes.
  std::vector<std::uint32_t> probed;
  // A parameter's first cell, and the offset from there in bytes.
  Cell parameter = kNoCell;
  std::uint32_t offset = 0;
  std::vector<Parcel> arguments, returned;
  // If not 0, a branch only chooses the values of `results`, and its ways meet at this instruction.
  std::uint32_t join = 0;

  template <class Mode>
  Mode modeAs() const {
    return static_cast<Mode>(mode);
  }
};

struct Program {
  explicit Program(const FunctionListing& function);

  const FunctionListing& listing;
  std::uint64_t id;  // No other program ever has it.
  std::vector<Step> steps;
  std::vector<std::uint8_t> cellBits;
  std::vector<Parcel> parameters, results;
  bool usesFrame = false;  // Whether accesses can reach its own local memory.
};

// Fills in all but what the next function decides.
void translate(Program& program);
// Skips the steps that nothing undefined can reach, and finds the branches' joins.
void prune(Program& program);

}  // namespace ocelot::trace::init
