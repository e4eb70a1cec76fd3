// A kernel as the code generator takes it: plain data, with no PTX and no pointers.
//
// Compiled code keeps a warp's values where the interpreter does, in its frame. A basic block is
// cut into segments. Each first checks all that it assumes, then computes, and writes last; so if
// a check fails, the interpreter can run the segment instead.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "executive/llvm/plan/shape.h"

namespace ocelot::jit {

using Index = std::uint32_t;
inline constexpr Index kNone = ~Index{0};

enum class Bits : std::uint8_t { One, Word, Double };

// A place in the frame.
struct Place {
  std::uint32_t slot = 0;
  Bits bits = Bits::Word;
  Shape shape;
  bool isScalar = false;
  bool isWhole = false;  // All of the row's cells are valid, whatever its shape.
};

struct Node {
  enum class Kind : std::uint8_t {
    Constant,    // `detail` is its bits.
    Read,        // Of `place`.
    LaneNumber,  //
    BlockIndex,  // `detail` is the axis.
    Meaning,     // `detail` is its number in meanings.def.
    Logic,       // `detail` is a truth table over three predicates.
    Below,       // Where the first operand, which rises by 1, is below the second plus `detail`.
    Loaded,      // `detail` is the access.
    Permuted,    // The first operand, from the lane that the second names; its own if negative.
  };
  // What must be checked of the first regular operand: that it does not wrap round in a span.
  enum class Wrap : std::uint8_t { Harmless, Signed, Unsigned };

  Kind kind = Kind::Constant;
  Bits bits = Bits::Word;
  Shape shape;
  std::uint64_t detail = 0;
  std::vector<Index> operands;
  Place place;
  std::uint8_t element = 0;  // Of a vector that is loaded.
  Wrap wrap = Wrap::Harmless;
  bool anyNan = false;  // Nothing looks at which NaN it is.
};

enum class Space : std::uint8_t { Generic, Global, Shared, Local };

// Addresses that one check serves: `address` + (`index` << `shift`) + `low` to `high`.
struct Reach {
  enum class Pattern : std::uint8_t { Broadcast, Consecutive, Scattered };

  Space space = Space::Global;
  Pattern pattern = Pattern::Scattered;
  Index address = kNone, index = kNone;
  std::uint8_t shift = 0;
  std::uint32_t bytes = 0;  // For each lane.
  std::int32_t low = 0, high = 0;
  bool writes = false;
  // If not, only the active lanes' elements are checked, and the rest lie in slack.
  bool checksWholeSpan = true;
  std::array<std::uint16_t, 3> objects{};  // Those that the accesses must keep to, in each space.
  Index window = 0;
  bool movesWindow = true;  // Of those that share one, only the first does, or they could fight.
};

struct Access {
  enum class Kind : std::uint8_t { Load, Store, Add };

  Kind kind = Kind::Load;
  Index reach = 0;
  std::int32_t offset = 0;
  std::uint8_t elementBytes = 0;
  bool extendsSign = false;
  std::vector<Index> values;  // Those stored.
};

struct Write {
  Index node;
  Place place;
  bool blends;  // Lanes that wait elsewhere need their cells.
};

struct Segment {
  Index program = 0;  // The same work as the interpreter's ops.
  bool isCompiled = false;
  bool needsWholeWarp = false;
  // It is a quicker form of the next segment, for a whole warp whose rows have their likely shapes.
  // Those are the Read nodes that are more regular than their places.
  bool isHopeful = false;
  std::vector<Node> nodes;  // Each after its operands.
  std::vector<Reach> reaches;
  std::vector<Access> accesses;
  std::vector<Write> writes;
};

struct Edge {
  Index target = kNone;
  // For an edge that goes back: what to do when the warp's time is up, or at once if it polls.
  Index handOver = kNone;
  bool polls = false;
};

struct PlannedBlock {
  enum class Ending : std::uint8_t { Jump, Branch, ExitIf, Exit, Barrier, HandOver };

  std::vector<Segment> segments;
  Ending ending = Ending::Jump;
  Place condition;
  bool negated = false;
  Edge taken, next;
  Index handOver = kNone;       // For the interpreter to do the ending.
  std::vector<Index> frontier;  // The later blocks at which lanes may be waiting.
  bool lanesMayWait = false;
  // A loop of one block that only reads memory is run lane by lane, once this few are left in it.
  unsigned fewLanes = 0;
};

struct Plan {
  std::vector<PlannedBlock> blocks;  // The first, the prologue, is left to the interpreter.
  std::uint32_t frameBytes = 0;
  bool hasOwnFloatMode = false;
  bool usesLocalMemory = false;
  bool hasCalls = false;
  bool hasShortCuts = false;
};

}  // namespace ocelot::jit
