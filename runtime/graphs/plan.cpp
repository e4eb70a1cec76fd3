#include "runtime/graphs/plan.h"

#include <algorithm>

namespace ocelot::runtime {
namespace {

void run(const std::vector<Operation>& sequence, StickyError& error) {
  for (const Operation& operation : sequence) execute(operation, error);
}

// Nothing for a node that is not plain work.
std::optional<Operation> workOf(const Payload& payload) {
  if (const auto* const kernel = std::get_if<KernelNode>(&payload)) return kernel->kernel;
  if (const auto* const copy = std::get_if<CopyNode>(&payload)) return copy->copy;
  if (const auto* const fill = std::get_if<Fill>(&payload)) return *fill;
  if (const auto* const call = std::get_if<HostCall>(&payload)) return *call;
  if (const auto* const words = std::get_if<WordOperations>(&payload)) return *words;
  return std::nullopt;
}

bool mayBeInBody(CUgraphNodeType type) {
  return type != CU_GRAPH_NODE_TYPE_HOST && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
         type != CU_GRAPH_NODE_TYPE_WAIT_EVENT && type != CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
         type != CU_GRAPH_NODE_TYPE_MEM_FREE;
}

}  // namespace

Plan::Plan(const Graph& graph) {
  const auto first = std::make_shared<Sequence>(1);
  steps_.emplace_back(first);
  flatten(graph, nullptr);
  first->front() = [conditions = conditions_](StickyError&) {
    for (const std::shared_ptr<Condition>& condition : conditions) {
      if (condition->initial) condition->value = *condition->initial;
    }
  };
  if (!held_.empty()) lastSequence().emplace_back([held = held_](StickyError&) {});
}

void Plan::submit(Stream& stream, bool freeFirst) const {
  updateMemory(stream.context(), freeFirst);
  for (const Step& step : steps_) {
    if (const auto* const record = std::get_if<EventRecordNode>(&step)) {
      record->event->record(stream);
    } else if (const auto* const wait = std::get_if<EventWaitNode>(&step)) {
      wait->event->holdBack(stream);
    } else {
      stream.submit([sequence = std::get<0>(step)](StickyError& error) { run(*sequence, error); });
    }
  }
}

Plan::Sequence& Plan::lastSequence() {
  if (steps_.back().index() != 0) steps_.emplace_back(std::make_shared<Sequence>());
  return *std::get<0>(steps_.back());
}

// `body` is null except inside a conditional node.
void Plan::flatten(const Graph& graph, Sequence* body) {
  for (const std::shared_ptr<Condition>& condition : graph.conditions) {
    require(condition->hasNode);
    conditions_.push_back(condition);
  }
  for (const auto& [object, references] : graph.userObjects) held_.push_back(object);
  for (Node* node : graph.sorted()) {
    if (node->enabled) flatten(*node, body);
  }
}

void Plan::flatten(Node& node, Sequence* body) {
  const Payload& payload = node.payload;
  require(body == nullptr || mayBeInBody(payload.type()));
  std::optional<Operation> work = workOf(payload);
  if (const auto* const conditional = std::get_if<ConditionalNode>(&payload)) {
    work = conditionalTask(*conditional);
  }
  if (work) {
    (body != nullptr ? *body : lastSequence()).push_back(std::move(*work));
  } else if (const auto* const child = std::get_if<ChildNode>(&payload)) {
    flatten(*child->graph, body);
  } else if (const auto* const record = std::get_if<EventRecordNode>(&payload)) {
    steps_.emplace_back(*record);
  } else if (const auto* const wait = std::get_if<EventWaitNode>(&payload)) {
    steps_.emplace_back(*wait);
  } else if (const auto* const allocate = std::get_if<AllocateNode>(&payload)) {
    held_.push_back(allocated_.emplace_back(allocate->memory));
  } else if (const auto* const free = std::get_if<FreeNode>(&payload)) {
    held_.push_back(freed_.emplace_back(free->memory));
  }
}

Task Plan::conditionalTask(const ConditionalNode& node) {
  std::vector<Sequence> bodies(node.bodies.size());
  for (std::size_t i = 0; i < bodies.size(); ++i) flatten(*node.bodies[i], &bodies[i]);
  return [condition = node.condition, type = node.type,
          bodies = std::move(bodies)](StickyError& error) {
    if (type == CU_GRAPH_COND_TYPE_WHILE) {
      while (condition->value != 0 && error.get() == CUDA_SUCCESS) run(bodies[0], error);
      return;
    }
    const unsigned value = condition->value;
    const unsigned chosen = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value != 0 ? 0 : 1;
    if (chosen < bodies.size()) run(bodies[chosen], error);
  };
}

void Plan::updateMemory(Context& context, bool freeFirst) const {
  for (const std::shared_ptr<GraphMemory>& memory : allocated_) {
    if (!memory->live() || freeFirst) continue;
    fail(CUDA_ERROR_INVALID_VALUE,
         "graph launch refused: what its last launch allocated has not been freed");
  }
  for (const std::shared_ptr<GraphMemory>& memory : freed_) {
    if (memory->live() || std::ranges::count(allocated_, memory) != 0) continue;
    fail(CUDA_ERROR_INVALID_VALUE, "graph launch refused: it frees memory that is not allocated");
  }
  for (const std::shared_ptr<GraphMemory>& memory : allocated_) memory->makeLive(context);
  for (const std::shared_ptr<GraphMemory>& memory : freed_) memory->retire();
}

}  // namespace ocelot::runtime
