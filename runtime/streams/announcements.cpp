#include "runtime/streams/announcements.h"

#include <unistd.h>

#include <array>
#include <cstring>

#include "executive/nvidia/nvidia_device.h"
#include "ocelot/trace/generator.h"
#include "ocelot/trace/work_events.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/machine.h"
#include "runtime/streams/library_work.h"
#include "runtime/streams/word_operations.h"

namespace ocelot::runtime {
namespace {

// Points and work share their numbers, so a graph's node can be a point without another.
std::atomic<std::uint64_t> nextId = 1;

Box boxOf(const Region& region, const Extent& extent) {
  return {region.address, extent.width, extent.height,
          extent.depth,   region.pitch, region.slicePitch};
}

// An event, with what it refers to.
class Description {
 public:
  Description(const Operation& operation, const WorkTag& tag)
      : event{.id = tag.id,
              .stream = tag.stream,
              .device = tag.device,
              .nested = tag.nested,
              .call = tag.call} {
    if (tag.addedAt != nullptr) event.addedAt = *tag.addedAt;
    std::visit(*this, operation);
  }

  void operator()(const KernelLaunch& kernel) {
    event.kind = WorkKind::Launch;
    event.kernel = kernel.launch.kernel->name;
    event.grid = kernel.launch.grid;
    event.block = kernel.launch.block;
  }
  void operator()(const Copy& copy) {
    event.kind = WorkKind::Copy;
    event.destination = boxOf(copy.destination, copy.extent);
    event.source = boxOf(copy.source, copy.extent);
  }
  void operator()(const Fill& fill) {
    event.kind = WorkKind::Fill;
    event.destination = boxOf(fill.destination, fill.extent);
    event.fillValue = fill.value;
    event.fillValueBytes = fill.elementBytes;
  }
  void operator()(const WordOperations& operations) {
    event.kind = WorkKind::Words;
    words_ = describe(operations);
    event.words = words_;
  }
  void operator()(const HostCall&) { event.kind = WorkKind::HostFunction; }
  void operator()(const LibraryCall& call) {
    event.kind = WorkKind::Library;
    event.call = call.name;
    event.addedAt = call.shared->calledAt;
  }
  void operator()(const NamedTask& task) {
    event.kind = task.kind;
    event.destination = {task.address, task.bytes};
  }
  void operator()(const Task&) {}

  void addPointerArguments(const executive::Launch& launch) {
    std::size_t count = 0;
    for (const auto& [offset, size] : launch.kernel->parameters) {
      if (size != sizeof(Address) || count == pointers_.size()) continue;
      std::memcpy(&pointers_[count++], launch.parameters.data() + offset, size);
    }
    event.pointerArguments = {pointers_.data(), count};
  }

  WorkEvent event;

 private:
  std::vector<WordStep> words_;
  std::array<Address, 64> pointers_;
};

bool isTold(const Operation& operation, const WorkTag& tag) {
  return tag.id != 0 && !std::holds_alternative<Task>(operation) &&
         machine().hooks.wants(Events::Work);
}

}  // namespace

bool streamsAreWatched() { return machine().hooks.wants(Events::Work | Events::Ordering); }

std::unique_lock<std::mutex> lockAnnouncements() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

Party hostThread() {
  static thread_local const auto id = static_cast<std::uint64_t>(gettid());
  return {Party::Kind::HostThread, id};
}

void announceOrder(Party before, Party after) {
  raise(Events::Ordering, &Generator::ordering, {before, after});
}

void announceWait(Party awaited) { raise(Events::Ordering, &Generator::waitBegins, awaited); }

void announceEnd(Party party) {
  if (Machine::started()) raise(Events::Ordering, &Generator::partyEnds, party);
}

Point::Point() : party_{Party::Kind::Point, nextId++} {}

std::shared_ptr<const Point> Point::after(Party party) {
  if (!streamsAreWatched()) return nullptr;
  auto point = std::make_shared<const Point>();
  announceOrder(party, point->party());
  return point;
}

WorkTag newTags(const Stream* stream, std::uint64_t count) {
  return {.id = nextId.fetch_add(count),
          .stream = stream != nullptr ? stream->id() : 0,
          .device = static_cast<int>(stream != nullptr ? stream->context().device()
                                                       : Context::currentDevice()),
          .call = thisCall().name != nullptr ? thisCall().name : ""};
}

void announceSubmission(const Operation& operation, const WorkTag& tag, Party party) {
  if (!isTold(operation, tag)) return;
  Description description(operation, tag);
  description.event.party = party;
  if (const auto* const kernel = std::get_if<KernelLaunch>(&operation)) {
    description.addPointerArguments(kernel->launch);
  }
  raise(Events::Work, &Generator::workSubmitted, description.event);
}

void announceBeginning(const Operation& operation, const WorkTag& tag) {
  if (!isTold(operation, tag)) return;
  raise(Events::Work, &Generator::workBegins, Description(operation, tag).event);
}

void announceCompletion(const Operation& operation, const WorkTag& tag, CUresult status,
                        const OperandLog& operands) {
  if (!isTold(operation, tag) && !operands.refused) return;
  Description description(operation, tag);
  description.event.status = status;
  description.event.gpuNanoseconds = nvidia::takeKernelTime();
  description.event.operands = operands.used;
  description.event.refused = operands.refused ? &*operands.refused : nullptr;
  // So the memory checker need not hear of all work, which would slow every launch.
  const Events audience = operands.refused ? Events::Work | Events::Faults : Events::Work;
  raise(audience, &Generator::workEnds, description.event);
}

void announceDone(const Operation& operation) {
  if (!streamsAreWatched()) return;
  const WorkTag tag = newTags(nullptr);
  announceSubmission(operation, tag, hostThread());
  announceBeginning(operation, tag);
  announceCompletion(operation, tag, CUDA_SUCCESS, {});
}

}  // namespace ocelot::runtime
