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
#include "trace/locations/library_code.h"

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

std::string coordinates(const Dim3& at) { return fmt::format("({},{},{})", at.x, at.y, at.z); }

// The user's innermost line comes first, even if the access itself is in a header of the toolkit.
std::vector<SourceLocation> locationsOf(const FaultRecord& record) {
  std::vector<SourceLocation> locations;
  const auto addChain = [&locations](const InstructionInfo& instruction) {
    std::vector<SourceLocation> chain = instruction.sourceChain();
    if (chain.empty()) chain.emplace_back();
    if (chain.back().function.empty()) chain.back().function = demangle(instruction.function());
    for (SourceLocation& location : chain) {
      location.role = &location == &chain.front() ? "called from" : "inlined at";
      locations.push_back(location);
    }
  };
  addChain(*record.instruction);
  for (const InstructionInfo* caller : record.callers) addChain(*caller);

  const auto isUsers = [](const SourceLocation& location) {
    return location.line > 0 ? !isLibraryFile(location.file)
                             : !isLibraryFunction(location.function);
  };
  if (std::ranges::any_of(locations, isUsers)) {
    for (SourceLocation& location : std::ranges::stable_partition(locations, isUsers)) {
      location.role = "library";
    }
  }
  locations.front().role = record.fault == FaultKind::InvalidFree ? "free" : "access";
  return locations;
}

// The same for all faults that one mistake causes, whichever thread or unrolled instruction.
std::string mistakeKey(const FaultRecord& record, const LaunchInfo& launch,
                       std::span<const SourceLocation> locations) {
  if (locations.front().line == 0) {
    return fmt::format("{} {} {} {}", launch.kernel, record.instruction->function(),
                       nameOf(record.space), record.instruction->opcode());
  }
  // A set, so that the depth of a recursion makes no difference.
  std::set<std::string> lines;
  for (const SourceLocation& location : locations) {
    if (location.role != "library")
      lines.insert(fmt::format("{}:{}", location.file, location.line));
  }
  return joined(std::vector(lines.begin(), lines.end()), " ");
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

// nvcc merges the local arrays of a function into one variable, which has no name worth showing.
std::string describe(const FaultRecord::Variable& variable, MemorySpace space) {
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
                 const GeneratorServices& services)
      : record_(record), launch_(launch), addresses_(services) {}

  Finding explain() {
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
    } else {
      addresses_.explainBadRange(finding_, actionOf(record_), target, record_.bytes);
      addresses_.addNearby(finding_, target);
    }
  }

  void explainOffset() {
    const FaultRecord::Variable* variable = nearestVariable(record_);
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
    finding_.notes.push_back(fmt::format("address: offset {} in it", offset));
    addLayout();
  }

  void addLayout() {
    if (record_.space == MemorySpace::Shared &&
        (launch_.dynamicSharedBytes != 0 || isDynamic(nearestVariable(record_)))) {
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

  static bool isDynamic(const FaultRecord::Variable* variable) {
    return !variable || variable->size == 0;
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
  AddressExplainer addresses_;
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
      spaceEnd(event.spaceEnd) {
  const auto nearest = event.callers.first(std::min(event.callers.size(), kMostCallers));
  callers.assign(nearest.begin(), nearest.end());
  if (usesGenericAddresses(*this)) target = findTarget(memory, target.address);
  for (const SpaceVariable& variable : event.variables) {
    variables.push_back({std::string(variable.name), variable.offset, variable.size});
  }
  std::ranges::stable_sort(variables, {}, &Variable::offset);
}

std::vector<Finding> explainFaults(std::span<const CountedFault> faults, const LaunchInfo& launch,
                                   const GeneratorServices& services) {
  struct Mistake {
    std::size_t index;
    std::set<std::pair<std::string, Address>> accesses;  // What was done, and to which object.
  };
  std::vector<Finding> findings;
  std::map<std::pair<std::string, std::string>, Mistake> mistakes;
  for (const auto& [record, count] : faults) {
    Finding finding = FaultExplainer(*record, launch, services).explain();
    finding.count = count;
    finding.kernel = launch.kernel;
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
