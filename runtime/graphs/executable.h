#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/graphs/plan.h"

namespace ocelot::runtime {

// An instantiated graph. Its nodes are named by those of the graph that it was made from. Launches
// that are under way do not see changes. Thread-safe.
class Executable final : public Handled<Executable, CUgraphExec, CUDA_ERROR_INVALID_VALUE> {
 public:
  Executable(const Graph& graph, cuuint64_t flags);
  static CUgraphExec instantiate(Graph& graph, cuuint64_t flags);

  cuuint64_t flags() const { return flags_; }
  void launch(Stream& stream);

  void replace(CUgraphNode origin, Payload payload);
  bool enabled(CUgraphNode origin);
  void setEnabled(CUgraphNode origin, bool enabled);
  // Takes all parameters from a graph of the same shape.
  CUgraphExecUpdateResultInfo update(const Graph& graph);

 private:
  void index();
  Node& nodeFor(CUgraphNode origin) const;
  Node& switchableNodeFor(CUgraphNode origin) const;

  const cuuint64_t flags_;
  std::mutex mutex_;
  std::shared_ptr<Graph> graph_;
  std::unordered_map<CUgraphNode, Node*> byOrigin_;
  std::optional<Plan> plan_;  // Empty after a change.
  Marker lastLaunch_;
  std::shared_ptr<const Point> lastPoint_;
};

}  // namespace ocelot::runtime
