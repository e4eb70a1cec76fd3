#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "runtime/graphs/graph.h"

namespace ocelot::runtime {

// A graph, flattened into what a launch puts into its stream. The nodes run one at a time.
class Plan {
 public:
  // Fails for a graph that cannot be launched.
  explicit Plan(const Graph& graph);

  // `freeFirst` frees what the last launch left allocated.
  void submit(Stream& stream, bool freeFirst) const;

 private:
  using Sequence = std::vector<Operation>;
  // Events belong to the host too, so their nodes divide the sequences.
  using Step = std::variant<std::shared_ptr<Sequence>, EventRecordNode, EventWaitNode>;

  Sequence& lastSequence();
  void flatten(const Graph& graph, Sequence* body);
  void flatten(Node& node, Sequence* body);
  Task conditionalTask(const ConditionalNode& node);
  void updateMemory(Context& context, bool freeFirst) const;

  std::vector<Step> steps_;
  std::vector<std::shared_ptr<Condition>> conditions_;
  std::vector<std::shared_ptr<GraphMemory>> allocated_, freed_;
  // What must outlive a launch: the graph's memory and the application's objects.
  std::vector<std::shared_ptr<const void>> held_;
};

}  // namespace ocelot::runtime
