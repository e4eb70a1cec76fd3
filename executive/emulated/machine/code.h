// A kernel and all that it can call, decoded.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "executive/emulated/machine/access.h"
#include "executive/emulated/machine/bounds.h"
#include "executive/emulated/machine/op.h"
#include "executive/prepared_kernel.h"
#include "ocelot/trace/instruction_info.h"
#include "ocelot/trace/memory_model.h"
#include "ptx/program.h"

namespace ocelot {
struct ProbeEvent;
}

namespace ocelot::emulated {

class Lanes;
class LazyListing;
struct Analysis;
struct DecodedFunction;
class Speedup;

using Effect = std::function<void(Lanes&)>;

enum class Width : std::uint8_t { Predicate, Word, Double };

// A function as it was written.
struct FunctionSource {
  const ptx::Module& module;
  std::uint32_t index;
  ptx::Body body;
  std::shared_ptr<LazyListing> listing;

  const ptx::Function& declaration() const { return module.functions()[index]; }
};

class Origin final : public InstructionInfo {
 public:
  Origin(const FunctionSource& source, std::uint32_t index) : source_(source), index_(index) {}

  std::string_view function() const override;
  std::uint32_t index() const override { return index_; }
  std::string_view opcode() const override;
  std::string text() const override;
  std::vector<SourceLocation> sourceChain() const override;
  const FunctionListing& listing() const override;
  // The instruction and its source line, or else its line in the PTX, for a message.
  std::string describe() const;

 private:
  const ptx::Instruction& instruction() const { return source_.body.instructions[index_]; }

  const FunctionSource& source_;
  std::uint32_t index_;
};

// A range of a frame's local memory.
struct LocalRange {
  std::uint32_t offset, size;
};

struct MemoryOperation {
  AccessShape shape;
  Transfer transfer = nullptr;
  bool withinFrame = false;            // A parameter of a call, known to be in bounds.
  std::uint8_t plainElementBytes = 0;  // Set if the transfer only copies, and extends with zeros.
  // An indexed address is base + (index << indexShift).
  bool indexed = false;
  bool indexSigned = false;
  std::uint8_t indexShift = 0;
  ObjectIndices objects{};  // Also for the accesses of an effect.
};

struct CallOperation {
  const DecodedFunction* callee = nullptr;  // Null for an indirect call.
  std::vector<LocalRange> results, arguments;
};

// What few ops need, or need only off their fast paths.
struct OpExtra {
  Effect effect;
  std::function<void(const ProbeEvent&)> probe;
  std::string rendezvous;     // Lanes at different collectives meet if this is equal.
  std::vector<Width> widths;  // Of the operands of a collective or a probe.
  CallOperation call;
  std::vector<std::int32_t> targets;  // Of an indexed branch, relative to the op.
};

struct OpDetail {
  std::span<const Slot> slots;  // All the results, then all the sources.
  std::uint32_t resultCount = 0;
  bool startsBlock = false, isCollective = false;
  bool scalarAddress = false, scalarResults = false, predicateResult = false;
  // Where lanes can wait: the scalars that they must take with them.
  std::span<const Slot> liveScalars;
  MemoryOperation memory;
  AccessSemantics semantics;       // Set only if accesses are watched.
  const Origin* origin = nullptr;  // Null in a function that the host defines.
  const OpExtra* extra = nullptr;
};

// A function's local memory: its variables, then its parameters and those of its calls.
struct LocalLayout {
  std::uint32_t variableBytes = 0;  // What checked accesses may reach.
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 16;
  std::vector<LocalRange> results, parameters;
  std::vector<SpaceVariable> variables;
};

struct LoopValue {
  Slot slot;
  Width width;
  bool varying;
};

struct DecodedFunction {
  std::unique_ptr<FunctionSource> source;
  std::vector<Origin> origins;
  LocalLayout local;
  std::string refusal;  // Why it cannot run. Only one that a pointer might reach is kept so.

  std::vector<Op> ops;
  const Op* entry = nullptr;  // Before it lies a kernel's prologue, which runs once for a launch.
  std::vector<OpDetail> details;
  std::vector<Slot> slotLists;
  std::deque<OpExtra> extras;
  std::uint32_t registerBytes = 0;
  std::vector<std::uint64_t> constants;

  // Only if synchronisation is watched; see decode/loop_state.h. By the index of an op.
  std::map<std::uint32_t, std::vector<LoopValue>> loopStates;
  std::set<const Origin*> ignoredReads;
  std::shared_ptr<const Analysis> analysis;  // Of a kernel, for a compiler.
};

struct DecodedKernel final : executive::PreparedKernel {
  std::deque<DecodedFunction> functions;  // The kernel is the first.
  std::map<ptx::Definition, const DecodedFunction*> byDefinition;
  std::vector<SpaceVariable> sharedVariables, parameterVariables;
  std::vector<MemoryObject> objects{{MemoryObject::Kind::AnyShared},
                                    {MemoryObject::Kind::AnyGlobal}};
  std::uint32_t staticSharedBytes = 0;
  std::uint32_t dynamicSharedOffset = 0;
  std::uint32_t mostLiveScalars = 0;
  bool usesReservedShared = false;
  bool polls = false;                // Whether some loop may be waiting for another thread.
  std::shared_ptr<Speedup> speedup;  // Null if it is only ever interpreted.
};

}  // namespace ocelot::emulated
