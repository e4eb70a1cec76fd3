#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "runtime/graphs/graph.h"

namespace ocelot::runtime {

// A graph, flattened into what a launch puts into its stream.
class Plan {
 public:
  // Fails for a graph that cannot be launched. Unless a priority is given, kernels keep their own.
  Plan(const Graph& graph, std::optional<int> priority);

  std::optional<int> priority() const { return priority_; }

  // `freeFirst` frees what the last launch left allocated.
  void submit(Stream& stream, bool freeFirst) const;

 private:
  using Indices = std::vector<std::size_t>;
  struct Step {
    // Events belong to the host too, so the stream gets the steps between them separately.
    std::variant<EmptyNode, Operation, EventRecordNode, EventWaitNode> action;
    Indices after;  // The earlier steps that it depends on.
    HostStack addedAt;
    bool mayWait = false;
  };
  using Steps = std::vector<Step>;
  using Points = std::vector<std::shared_ptr<const Point>>;

  // `first` is the index of the first of them. Unless `concurrent`, they run one at a time.
  static void run(std::span<const Step> steps, std::size_t first, bool concurrent, WorkTag tag,
                  StickyError& error);

  void flatten(const Graph& graph, Steps& steps, bool isBody);
  decltype(Step::action) actionOf(const Payload& payload);
  Task conditionalTask(const ConditionalNode& node);
  void updateMemory(bool freeFirst) const;
  Points announce(Stream& stream, WorkTag& first) const;

  std::optional<int> priority_;
  bool branches_ = false, waits_ = false;  // Whether any step so far does.
  std::shared_ptr<Steps> steps_ = std::make_shared<Steps>(1);
  std::vector<std::shared_ptr<Condition>> conditions_;
  std::vector<std::shared_ptr<GraphMemory>> allocated_, freed_;
  // What must outlive a launch: the graph's memory and the application's objects.
  std::vector<std::shared_ptr<const void>> held_;
};

}  // namespace ocelot::runtime
