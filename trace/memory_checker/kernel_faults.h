// Turns the faults of a launch into findings.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ocelot/trace/access_events.h"
#include "ocelot/trace/finding.h"
#include "ocelot/trace/generator.h"
#include "trace/locations/addresses.h"

namespace ocelot::trace {

// One thread's fault, copied out of its event. Valid until the launch ends.
struct FaultRecord {
  struct Variable {
    std::string name;
    std::uint64_t offset, size;
  };

  // Of the first lane at fault.
  FaultRecord(const FaultEvent& event, const MemoryMap& memory);

  const InstructionInfo* instruction;
  std::vector<const InstructionInfo*> callers;
  Dim3 block, thread;
  FaultKind fault;
  MemorySpace space;
  AccessKind access;
  std::uint32_t bytes, alignment;
  Target target;  // In shared, local and parameter memory it has only the address.
  std::uint64_t spaceBegin, spaceEnd;
  std::vector<Variable> variables;
  std::optional<BaseRange> base;
  std::optional<Allocation> landsIn;  // Another than the one that the pointer came from.
};

struct CountedFault {
  const FaultRecord* record;
  std::uint64_t count;
};

// One finding for each mistake, told from its first fault in the given order.
std::vector<Finding> explainFaults(std::span<const CountedFault> faults, const LaunchInfo& launch,
                                   const AddressExplainer& addresses);

}  // namespace ocelot::trace
