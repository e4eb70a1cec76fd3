#pragma once

#include <cstdint>
#include <vector>

#include "ocelot/trace/basics.h"
#include "ocelot/trace/source_location.h"

namespace ocelot {

// ocelot/trace.h brings the definitions of these.
class FindingSink;
class MemoryMap;
struct AccessEvent;
struct Allocation;
struct ApiCallEvent;
struct AsyncGroupEvent;
struct BarrierCompletionEvent;
struct BarrierEvent;
struct BlockEvent;
struct BranchEvent;
struct ContextEndEvent;
struct ClusterBarrierEvent;
struct CopyEvent;
struct DeadlockEvent;
struct FaultEvent;
struct FenceEvent;
struct FunctionEvent;
struct HeapEvent;
struct InstructionEvent;
struct InvalidFreeEvent;
struct LaunchInfo;
struct MbarrierEvent;
struct MbarrierPhaseEvent;
struct MeetingEvent;
struct OrderingEvent;
struct Party;
struct WorkEvent;
struct RunEvent;
struct SyncFaultEvent;

// Classes of event, to be combined with |. An instruction is slowed only by the classes it is in.
enum class Events : std::uint32_t {
  None = 0,
  Launches = 1U << 0,
  Blocks = 1U << 1,
  Instructions = 1U << 2,
  GlobalAccesses = 1U << 3,
  SharedAccesses = 1U << 24,
  LocalAccesses = 1U << 25,
  ConstantAccesses = 1U << 26,  // Also of a kernel's parameters.
  Accesses = GlobalAccesses | SharedAccesses | LocalAccesses | ConstantAccesses,
  Synchronization = 1U << 27,
  Branches = 1U << 4,
  Barriers = 1U << 5,
  // With a subscriber, bounds are exact to the byte and a launch goes on after a bad access.
  Faults = 1U << 6,
  // With a subscriber, a launch also ends when its threads spin for what cannot happen any more.
  SyncFaults = 1U << 28,
  Allocations = 1U << 7,  // With a subscriber, allocations record their host stacks.
  Copies = 1U << 8,
  ApiCalls = 1U << 9,
  Ordering = 1U << 10,
  Work = 1U << 16,
  Contexts = 1U << 17,
  // No callbacks. Devices then reach pinned and managed memory through a second mapping, so the
  // subscriber may protect the pages that the host sees.
  HostProtection = 1U << 18,
  Runs = 1U << 20,
  Functions = 1U << 21,
};

constexpr Events operator|(Events a, Events b) {
  return static_cast<Events>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}
constexpr bool overlap(Events a, Events b) {
  return (static_cast<std::uint32_t>(a) & static_cast<std::uint32_t>(b)) != 0;
}

// What Ocelot offers to a generator. Thread-safe, and valid for the generator's whole life.
class GeneratorServices {
 public:
  virtual ~GeneratorServices() = default;
  virtual FindingSink& findings() = 0;
  virtual const MemoryMap& memory() const = 0;
  // The calling thread's stack, for events that the host raises.
  virtual HostStack hostStack() const = 0;
  // The frames that belong to the application, innermost first. Without -g they have no line.
  virtual std::vector<SourceLocation> locate(const HostStack& stack) const = 0;
  // Whether the user wants this kernel checked. If not, findings about it are dropped.
  virtual bool isChecked(std::string_view /*mangledName*/) const { return true; }
};

// Watches a program. Only the callbacks of the subscribed classes are called.
class Generator {
 public:
  virtual ~Generator() = default;

  virtual Events subscriptions() const = 0;
  // Those of them that it wants from one kernel. Asked before the kernel's first launch.
  virtual Events subscriptionsFor(std::string_view /*mangledName*/) const {
    return subscriptions();
  }
  // If false, launches run one at a time on one worker and no two callbacks overlap.
  virtual bool threadSafe() const { return false; }

  virtual void launchBegins(const LaunchInfo&) {}
  virtual void launchEnds(const LaunchInfo&) {}
  virtual void blockBegins(const BlockEvent&) {}
  virtual void blockEnds(const BlockEvent&) {}
  virtual void function(const FunctionEvent&) {}
  virtual void run(const RunEvent&) {}
  virtual void beforeInstruction(const InstructionEvent&) {}
  virtual void afterInstruction(const InstructionEvent&) {}
  virtual void access(const AccessEvent&) {}
  virtual void branch(const BranchEvent&) {}
  virtual void barrier(const BarrierEvent&) {}
  // Events::Synchronization. `observed` repeats an access event of a subscribed space once a load
  // or `atom` has its value, unless it is weak and may use the L1 cache.
  virtual void observed(const AccessEvent&) {}
  virtual void barrierCompletes(const BarrierCompletionEvent&) {}
  virtual void meeting(const MeetingEvent&) {}
  virtual void fence(const FenceEvent&) {}
  virtual void clusterBarrier(const ClusterBarrierEvent&) {}
  virtual void mbarrier(const MbarrierEvent&) {}
  virtual void mbarrierPhase(const MbarrierPhaseEvent&) {}
  virtual void asyncGroup(const AsyncGroupEvent&) {}

  virtual void fault(const FaultEvent&) {}
  virtual void syncFault(const SyncFaultEvent&) {}
  virtual void deadlock(const DeadlockEvent&) {}  // Events::SyncFaults
  virtual void heapCall(const HeapEvent&) {}      // Events::Allocations
  virtual void allocated(const Allocation&) {}
  virtual void freed(const Allocation&) {}
  virtual void invalidFree(const InvalidFreeEvent&) {}  // Events::Allocations
  virtual void copy(const CopyEvent&) {}
  virtual void apiCallBegins(const ApiCallEvent&) {}
  virtual void apiCall(const ApiCallEvent&) {}
  virtual void lastErrorRead(const ApiCallEvent&) {}  // Events::ApiCalls
  virtual void ordering(const OrderingEvent&) {}
  // The calling thread is about to wait for all work so far of the party. Events::Ordering
  virtual void waitBegins(const Party&) {}
  virtual void partyEnds(const Party&) {}  // No later event names it. Events::Ordering
  // On the thread of the API call; the other two are on the thread that does the work.
  virtual void workSubmitted(const WorkEvent&) {}
  virtual void workBegins(const WorkEvent&) {}
  virtual void workEnds(const WorkEvent&) {}
  virtual void contextEnds(const ContextEndEvent&) {}
};

}  // namespace ocelot
