#include "runtime/graphs/plan.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "ocelot/trace/work_events.h"
#include "runtime/code/function.h"
#include "runtime/graphs/branches.h"
#include "runtime/streams/announcements.h"

namespace ocelot::runtime {
namespace {

// Nothing for a node that is not plain work.
std::optional<Operation> workOf(const Payload& payload) {
  if (const auto* const kernel = std::get_if<KernelNode>(&payload)) return kernel->kernel;
  if (const auto* const copy = std::get_if<Copy>(&payload)) return *copy;
  if (const auto* const fill = std::get_if<Fill>(&payload)) return *fill;
  if (const auto* const call = std::get_if<HostCall>(&payload)) return *call;
  if (const auto* const words = std::get_if<WordOperations>(&payload)) return *words;
  if (const auto* const call = std::get_if<LibraryCall>(&payload)) return *call;
  return std::nullopt;
}

bool mayWait(const Payload& payload) {
  if (const auto* const node = std::get_if<KernelNode>(&payload)) {
    return node->kernel.function->prepare().mayWait;
  }
  const CUgraphNodeType type = payload.type();
  return type == CU_GRAPH_NODE_TYPE_HOST || type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
         type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

bool mayBeInBody(CUgraphNodeType type) {
  return type != CU_GRAPH_NODE_TYPE_HOST && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
         type != CU_GRAPH_NODE_TYPE_WAIT_EVENT && type != CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
         type != CU_GRAPH_NODE_TYPE_MEM_FREE;
}

}  // namespace

Plan::Plan(const Graph& graph, std::optional<int> priority) : priority_(priority) {
  flatten(graph, *steps_, false);
  steps_->front().action = Task([conditions = conditions_, held = held_](StickyError&) {
    for (const std::shared_ptr<Condition>& condition : conditions) {
      if (condition->initial) condition->value = *condition->initial;
    }
  });
}

void Plan::submit(Stream& stream, bool freeFirst) const {
  updateMemory(freeFirst);
  WorkTag first;
  const Points records = streamsAreWatched() ? announce(stream, first) : Points{};
  std::size_t begin = 0, recorded = 0;
  const auto submitUpTo = [&](std::size_t end) {
    WorkTag tag = first;
    if (tag.id != 0) tag.id += begin;
    if (begin != end) {
      stream.submit([all = steps_, part = std::span(*steps_).subspan(begin, end - begin), begin,
                     concurrent = branches_ && waits_,
                     tag](StickyError& error) { run(part, begin, concurrent, tag, error); });
    }
    begin = end + 1;
  };
  for (std::size_t i = 0; i < steps_->size(); ++i) {
    const auto& action = (*steps_)[i].action;
    if (const auto* const record = std::get_if<EventRecordNode>(&action)) {
      submitUpTo(i);
      record->event->record(stream, records.empty() ? nullptr : records[recorded++]);
    } else if (const auto* const wait = std::get_if<EventWaitNode>(&action)) {
      submitUpTo(i);
      wait->event->holdBack(stream);
    }
  }
  submitUpTo(steps_->size());
}

// With no tag, the steps are part of the work that is running.
void Plan::run(std::span<const Step> steps, std::size_t first, bool concurrent, WorkTag tag,
               StickyError& error) {
  std::mutex hostMutex;  // As with NVIDIA's driver, host functions take turns.
  const auto runStep = [&](std::size_t index) {
    const auto* const operation = std::get_if<Operation>(&steps[index].action);
    if (operation == nullptr) return;
    WorkTag own = tag;
    own.addedAt = &steps[index].addedAt;
    if (own.id != 0) own.id += index;
    std::unique_lock lock(hostMutex, std::defer_lock);
    if (std::holds_alternative<HostCall>(*operation)) lock.lock();
    execute(*operation, error, own);
  };
  // Generators know the parts of a piece of work by their thread.
  if (!concurrent || (tag.id == 0 && runningWork() != 0)) {
    for (std::size_t index = 0; index < steps.size(); ++index) runStep(index);
    return;
  }
  std::vector<BranchStep> branches;
  for (const Step& step : steps) {
    BranchStep& branch = branches.emplace_back(BranchStep{.mayWait = step.mayWait});
    for (const std::size_t before : step.after) {
      if (before >= first) branch.after.push_back(before - first);
    }
  }
  runBranches(branches, runStep);
}

// The graph's first nodes follow the last step so far, and a new last step follows them all.
void Plan::flatten(const Graph& graph, Steps& steps, bool isBody) {
  for (const std::shared_ptr<Condition>& condition : graph.conditions) {
    require(condition->hasNode);
    conditions_.push_back(condition);
  }
  for (const auto& [object, references] : graph.userObjects) held_.push_back(object);
  const std::size_t entry = steps.size() - 1;
  std::unordered_map<const Node*, std::size_t> ends;
  Step exit{.after = {entry}};
  for (const Node* node : graph.sorted()) {
    require(!isBody || mayBeInBody(node->payload.type()));
    Step step{.addedAt = node->addedAt, .mayWait = mayWait(node->payload)};
    if (node->enabled) step.action = actionOf(node->payload);
    for (const Node::Edge& edge : node->dependencies) step.after.push_back(ends.at(edge.node));
    if (step.after.empty()) step.after.push_back(entry);
    waits_ |= step.mayWait;
    branches_ |= std::ranges::count(step.after, steps.size() - 1) == 0;
    steps.push_back(std::move(step));
    if (const auto* const child = std::get_if<ChildNode>(&node->payload)) {
      flatten(*child->graph, steps, isBody);
    }
    ends[node] = steps.size() - 1;
    if (node->dependents.empty()) exit.after.push_back(steps.size() - 1);
  }
  steps.push_back(std::move(exit));
}

decltype(Plan::Step::action) Plan::actionOf(const Payload& payload) {
  if (std::optional<Operation> work = workOf(payload)) {
    auto* const kernel = std::get_if<KernelLaunch>(&*work);
    if (kernel != nullptr && priority_) kernel->launch.priority = *priority_;
    return std::move(*work);
  }
  if (const auto* const record = std::get_if<EventRecordNode>(&payload)) return *record;
  if (const auto* const wait = std::get_if<EventWaitNode>(&payload)) return *wait;
  if (const auto* const conditional = std::get_if<ConditionalNode>(&payload)) {
    return NamedTask{WorkKind::Conditional, conditionalTask(*conditional)};
  }
  if (const auto* const allocate = std::get_if<AllocateNode>(&payload)) {
    held_.push_back(allocated_.emplace_back(allocate->memory));
    return NamedTask{WorkKind::Allocate, {}, allocate->memory->address(), allocate->memory->size()};
  }
  if (const auto* const free = std::get_if<FreeNode>(&payload)) {
    held_.push_back(freed_.emplace_back(free->memory));
    return NamedTask{WorkKind::Free, {}, free->memory->address(), free->memory->size()};
  }
  return EmptyNode{};
}

Task Plan::conditionalTask(const ConditionalNode& node) {
  std::vector<Steps> bodies(node.bodies.size(), Steps(1));
  for (std::size_t i = 0; i < bodies.size(); ++i) flatten(*node.bodies[i], bodies[i], true);
  return [condition = node.condition, type = node.type, concurrent = branches_ && waits_,
          bodies = std::move(bodies)](StickyError& error) {
    if (type == CU_GRAPH_COND_TYPE_WHILE) {
      while (condition->value != 0 && error.get() == CUDA_SUCCESS)
        run(bodies[0], 0, concurrent, {}, error);
      return;
    }
    const unsigned value = condition->value;
    const unsigned chosen = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value != 0 ? 0 : 1;
    if (chosen < bodies.size()) run(bodies[chosen], 0, concurrent, {}, error);
  };
}

void Plan::updateMemory(bool freeFirst) const {
  for (const std::shared_ptr<GraphMemory>& memory : allocated_) {
    if (!memory->live() || freeFirst) continue;
    fail(CUDA_ERROR_INVALID_VALUE,
         "graph launch refused: what its last launch allocated has not been freed");
  }
  for (const std::shared_ptr<GraphMemory>& memory : freed_) {
    if (memory->live() || std::ranges::count(allocated_, memory) != 0) continue;
    fail(CUDA_ERROR_INVALID_VALUE, "graph launch refused: it frees memory that is not allocated");
  }
  for (const std::shared_ptr<GraphMemory>& memory : allocated_) memory->makeLive();
  for (const std::shared_ptr<GraphMemory>& memory : freed_) memory->retire();
}

// Tells of the graph's own edges, not of the order in which the steps happen to run here. Returns
// what the nodes that record events record.
Plan::Points Plan::announce(Stream& stream, WorkTag& first) const {
  const auto lock = lockAnnouncements();
  first = newTags(&stream, steps_->size());
  const auto partyOf = [&](std::size_t index) {
    return Party{Party::Kind::Point, first.id + index};
  };
  stream.announceTurn();
  announceOrder(stream.party(), partyOf(0));
  Points records;
  std::unordered_map<const Event*, std::shared_ptr<const Point>> recordedHere;
  for (std::size_t i = 0; i < steps_->size(); ++i) {
    const Step& step = (*steps_)[i];
    for (const std::size_t before : step.after) announceOrder(partyOf(before), partyOf(i));
    if (const auto* const operation = std::get_if<Operation>(&step.action)) {
      WorkTag tag = first;
      tag.id += i;
      tag.addedAt = &step.addedAt;
      announceSubmission(*operation, tag, partyOf(i));
    } else if (const auto* const record = std::get_if<EventRecordNode>(&step.action)) {
      recordedHere[record->event.get()] = records.emplace_back(Point::after(partyOf(i)));
    } else if (const auto* const wait = std::get_if<EventWaitNode>(&step.action)) {
      const auto here = recordedHere.find(wait->event.get());
      const auto point = here != recordedHere.end() ? here->second : wait->event->lastPoint();
      if (point) announceOrder(point->party(), partyOf(i));
    }
  }
  announceOrder(partyOf(steps_->size() - 1), stream.party());
  for (std::size_t i = 0; i < steps_->size(); ++i) announceEnd(partyOf(i));
  return records;
}

}  // namespace ocelot::runtime
