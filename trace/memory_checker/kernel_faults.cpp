#include "trace/memory_checker/kernel_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "trace/locations/finding_places.h"
#include "trace/locations/kernel_frames.h"

namespace ocelot::trace {
namespace {

constexpr std::size_t kMostCallers = 16;
constexpr std::size_t kMostVariables = 6;
constexpr std::size_t kMostOtherAccesses = 3;

bool usesGenericAddresses(const FaultRecord& record) {
  return record.space == MemorySpace::Global || record.space == MemorySpace::Constant ||
         record.fault == FaultKind::InvalidFree;
}

std::string_view nameOf(MemorySpace space) {
  constexpr std::string_view kNames[] = {"global", "shared", "local", "constant", "parameter"};
  return kNames[static_cast<std::size_t>(space)];
}

// "global write of 4 bytes"
std::string actionOf(const FaultRecord& record) {
  constexpr std::string_view kNames[] = {"read", "write", "atomic update"};
  return fmt::format("{} {} of {}", nameOf(record.space),
                     kNames[static_cast<std::size_t>(record.access)],
                     counted(record.bytes, "byte"));
}

std::vector<SourceLocation> locationsOf(const FaultRecord& record) {
  std::vector<const InstructionInfo*> stack{record.instruction};
  stack.insert(stack.end(), record.callers.begin(), record.callers.end());
  return kernelFrames(stack, record.fault == FaultKind::InvalidFree ? "free" : "access");
}

// The same for all faults that one mistake causes, whichever thread or unrolled instruction.
std::string mistakeKey(const FaultRecord& record, const LaunchInfo& launch,
                       std::span<const SourceLocation> locations) {
  if (locations.front().line == 0) {
    return fmt::format("{} {} {} {}", launch.kernel, record.instruction->function(),
                       nameOf(record.space), record.instruction->opcode());
  }
  return keyOfLines(locations);
}

// Offsets in these spaces are 32 bits wide, so a negative one may arrive as a large one.
std::int64_t signedOffset(const FaultRecord& record) {
  const Address address = record.target.address;
  return address >> 32 == 0 ? static_cast<std::int32_t>(address)
                            : static_cast<std::int64_t>(address);
}

// The last that starts at or before the address, or else the first.
const FaultRecord::Variable* nearestVariable(const FaultRecord& record) {
  const FaultRecord::Variable* nearest = nullptr;
  for (const FaultRecord::Variable& variable : record.variables) {
    if (!nearest || static_cast<std::int64_t>(variable.offset) <= signedOffset(record)) {
      nearest = &variable;
    }
  }
  return nearest;
}

// The one that the address was derived from, or else the nearest. It has no name if it is a part of
// a function's local arrays.
std::optional<FaultRecord::Variable> intendedVariable(const FaultRecord& record) {
  if (!record.base) {
    const FaultRecord::Variable* nearest = nearestVariable(record);
    return nearest != nullptr ? std::optional(*nearest) : std::nullopt;
  }
  for (const FaultRecord::Variable& variable : record.variables) {
    if (variable.offset == record.base->begin && variable.size == record.base->size)
      return variable;
  }
  return FaultRecord::Variable{"", record.base->begin, record.base->size};
}

// nvcc merges the local arrays of a function into one variable, which has no name worth showing.
std::string describe(const FaultRecord::Variable& variable, MemorySpace space) {
  if (variable.name.empty()) return fmt::format("a {}-byte {} array", variable.size, nameOf(space));
  if (variable.name.starts_with("__local_depot")) {
    return fmt::format("the {} of the function's local arrays", counted(variable.size, "byte"));
  }
  return fmt::format("the {}-byte {}{} '{}'", variable.size, nameOf(space),
                     space == MemorySpace::Parameter ? "" : " variable",
                     variableName(variable.name));
}

class FaultExplainer {
 public:
  FaultExplainer(const FaultRecord& record, const LaunchInfo& launch,
                 const AddressExplainer& addresses)
      : record_(record), launch_(launch), addresses_(addresses) {}

  Finding explain() {
    finding_.kernel = launch_.kernel;
    finding_.locations = locationsOf(record_);
    finding_.key = mistakeKey(record_, launch_, finding_.locations);
    finding_.notes = {
        fmt::format("by thread {} of block {} in kernel {}", coordinates(record_.thread),
                    coordinates(record_.block), printable(demangle(launch_.kernel), 160)),
        fmt::format("instruction: {}", trimmed(record_.instruction->text()))};
    if (usesGenericAddresses(record_)) {
      explainGeneric();
    } else {
      explainOffset();
    }
    if (finding_.locations.front().line == 0) {
      finding_.notes.emplace_back("compile with -lineinfo to see the source line of the access");
    }
    addHostLineHint(finding_);
    return std::move(finding_);
  }

 private:
  void explainGeneric() {
    const Target& target = record_.target;
    const std::string object = target.isInside() ? addresses_.describe(*target.allocation) : "";
    addresses_.addHistory(finding_, target);
    if (record_.fault == FaultKind::InvalidFree) {
      addresses_.explainBadFree(finding_, "free", target, /*byKernel=*/true);
    } else if (record_.fault == FaultKind::Misaligned) {
      explainMisaligned(object,
                        target.isInside() ? target.address - target.allocation->address : 0);
    } else if (record_.fault == FaultKind::ReadOnly) {
      explainReadOnly(object);
    } else if (record_.base && record_.base->inPool && target.allocation) {
      explainInPool(*record_.base, addresses_.describe(*target.allocation));
    } else {
      addresses_.explainBadRange(finding_, actionOf(record_), target, record_.bytes);
      if (record_.landsIn)
        finding_.message += ", and lands in " + addresses_.describe(*record_.landsIn);
      addresses_.addNearby(finding_, target);
    }
  }

  void explainInPool(const BaseRange& piece, const std::string& pool) {
    const Address offset = record_.target.address - piece.begin;
    const bool stale = piece.released && offset < piece.size;
    finding_.kind = stale ? kUseAfterFree : kOutOfBounds;
    if (piece.size == 0) {
      finding_.message = fmt::format("{} is in no piece that has been handed out of the pool in {}",
                                     actionOf(record_), pool);
      return;
    }
    finding_.message = fmt::format(
        "{} {} a {}{}-byte piece of the pool in {}", actionOf(record_),
        stale ? "uses"
              : describeOverrun(static_cast<std::int64_t>(offset), record_.bytes, piece.size),
        piece.released ? "freed " : "", piece.size, pool);
  }

  void explainOffset() {
    const std::optional<FaultRecord::Variable> variable = intendedVariable(record_);
    const std::uint64_t begin = variable ? variable->offset : record_.spaceBegin;
    const std::uint64_t size = variable ? variable->size : record_.spaceEnd - begin;
    const std::string object =
        variable ? describe(*variable, record_.space)
                 : fmt::format("the {} of {} memory", counted(size, "byte"), nameOf(record_.space));
    const std::int64_t offset = signedOffset(record_) - static_cast<std::int64_t>(begin);
    const auto position = static_cast<std::uint64_t>(offset);
    if (record_.fault == FaultKind::Misaligned) {
      return explainMisaligned(position < size ? object : "", position);
    }
    if (record_.fault == FaultKind::ReadOnly) return explainReadOnly(object);
    finding_.kind = kOutOfBounds;
    const bool isInside = position < size && record_.bytes <= size - position;
    finding_.message = fmt::format(
        "{} {} {}", actionOf(record_),
        isInside ? "uses an invalid part of" : describeOverrun(offset, record_.bytes, size),
        object);
    if (const FaultRecord::Variable* other = nearestVariable(record_);
        record_.base && other != nullptr && signedOffset(record_) - other->offset < other->size &&
        record_.base->begin - other->offset >= other->size) {
      finding_.message += ", and lands in " + describe(*other, record_.space);
    }
    finding_.notes.push_back(fmt::format("address: offset {} in it", offset));
    addLayout(variable);
  }

  void addLayout(const std::optional<FaultRecord::Variable>& variable) {
    if (record_.space == MemorySpace::Shared &&
        (!variable || variable->offset >= launch_.dynamicSharedOffset)) {
      finding_.notes.push_back(fmt::format(
          "the launch gives {} of dynamic shared memory: the third value in <<< >>> counts bytes",
          counted(launch_.dynamicSharedBytes, "byte")));
    }
    if (record_.variables.size() < 2 || record_.variables.size() > kMostVariables) return;
    finding_.notes.push_back(fmt::format("{} memory holds:", nameOf(record_.space)));
    for (const FaultRecord::Variable& variable : record_.variables) {
      finding_.notes.push_back(fmt::format("  [{}, {}) {}", variable.offset,
                                           variable.offset + variable.size,
                                           describe(variable, record_.space)));
    }
  }

  void explainMisaligned(const std::string& object, std::uint64_t offset) {
    finding_.kind = kMisaligned;
    const std::string where = object.empty() ? fmt::format("address {:#x}", record_.target.address)
                                             : fmt::format("offset {} of {}", offset, object);
    finding_.message = fmt::format("{} at {} is not aligned to {}", actionOf(record_), where,
                                   counted(record_.alignment, "byte"));
    finding_.notes.push_back(fmt::format(
        "the address is {} past a multiple of {}; look for a cast to a wider type",
        counted(record_.target.address % record_.alignment, "byte"), record_.alignment));
  }

  void explainReadOnly(const std::string& object) {
    finding_.kind = kOutOfBounds;
    finding_.message = fmt::format("{} goes to {}, which kernels can only read", actionOf(record_),
                                   object.empty() ? "constant memory" : object);
  }

  const FaultRecord& record_;
  const LaunchInfo& launch_;
  const AddressExplainer& addresses_;
  Finding finding_;
};

}  // namespace

FaultRecord::FaultRecord(const FaultEvent& event, const MemoryMap& memory)
    : instruction(&event.instruction),
      block(event.block),
      thread(event.thread(std::countr_zero(event.lanes))),
      fault(event.fault),
      space(event.space),
      access(event.kind),
      bytes(event.bytes),
      alignment(std::max(event.alignment, 1U)),
      target{event.addresses[std::countr_zero(event.lanes)]},
      spaceBegin(event.spaceBegin),
      spaceEnd(event.spaceEnd),
      base(event.base) {
  const auto nearest = event.callers.first(std::min(event.callers.size(), kMostCallers));
  callers.assign(nearest.begin(), nearest.end());
  if (usesGenericAddresses(*this)) target = findTarget(memory, target.address);
  if (base && target.allocation && fault == FaultKind::OutOfBounds &&
      base->begin - target.allocation->address >= target.allocation->size) {
    if (target.isInside() && !target.allocation->freed) landsIn = target.allocation;
    target.allocation = memory.atOrBefore(base->begin);
  }
  for (const SpaceVariable& variable : event.variables) {
    variables.push_back({std::string(variable.name), variable.offset, variable.size});
  }
  std::ranges::stable_sort(variables, {}, &Variable::offset);
}

std::vector<Finding> explainFaults(std::span<const CountedFault> faults, const LaunchInfo& launch,
                                   const AddressExplainer& addresses) {
  struct Mistake {
    std::size_t index;
    std::set<std::pair<std::string, Address>> accesses;  // What was done, and to which object.
  };
  std::vector<Finding> findings;
  std::map<std::pair<std::string, std::string>, Mistake> mistakes;
  for (const auto& [record, count] : faults) {
    Finding finding = FaultExplainer(*record, launch, addresses).explain();
    finding.count = count;
    const auto [entry, isFirst] =
        mistakes.try_emplace({finding.kind, finding.key}, Mistake{findings.size()});
    Mistake& mistake = entry->second;
    const std::optional<Allocation>& object = record->target.allocation;
    const bool isOtherAccess =
        mistake.accesses.emplace(actionOf(*record), object ? object->address : 0).second;
    if (isFirst) {
      findings.push_back(std::move(finding));
      continue;
    }
    Finding& first = findings[mistake.index];
    first.count += count;
    if (isOtherAccess && mistake.accesses.size() <= 1 + kMostOtherAccesses) {
      first.notes.push_back("also: " + finding.message);
    }
  }
  return findings;
}

}  // namespace ocelot::trace
