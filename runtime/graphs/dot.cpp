#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "runtime/graphs/nodes.h"

namespace ocelot::runtime {
namespace {

// A kernel is labelled by its mangled name, which needs no escaping.
std::string_view labelOf(const Payload& payload) {
  if (const auto* const call = std::get_if<LibraryCall>(&payload)) return call->name;
  switch (payload.type()) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return std::get<KernelNode>(payload).kernel.launch.kernel->name;
    case CU_GRAPH_NODE_TYPE_MEMCPY: return "MEMCPY";
    case CU_GRAPH_NODE_TYPE_MEMSET: return "MEMSET";
    case CU_GRAPH_NODE_TYPE_HOST: return "HOST";
    case CU_GRAPH_NODE_TYPE_GRAPH: return "GRAPH";
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return "EVENT_WAIT";
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return "EVENT_RECORD";
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return "MEM_ALLOC";
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return "MEM_FREE";
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return "BATCH_MEM_OP";
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return "CONDITIONAL";
    default: return "EMPTY";
  }
}

std::string statementsOf(const Graph& graph) {
  std::string text;
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    text += fmt::format("n{} [label=\"{}\"];\n", node->id(), labelOf(node->payload));
    for (const Node::Edge& edge : node->dependencies) {
      text += fmt::format("n{} -> n{};\n", edge.node->id(), node->id());
    }
    for (const std::shared_ptr<Graph>& inner : node->payload.subgraphs()) {
      text += fmt::format("subgraph cluster_{} {{\nlabel=\"in n{}\";\n{}}}\n", inner->id(),
                          node->id(), statementsOf(*inner));
    }
  }
  return text;
}

}  // namespace

void writeDot(const Graph& graph, const char* path) {
  const std::string text = "digraph dot {\n" + statementsOf(graph) + "}\n";
  std::FILE* const file = std::fopen(&required(path), "w");
  require(file != nullptr, CUDA_ERROR_OPERATING_SYSTEM);
  const bool written = std::fputs(text.c_str(), file) >= 0;
  require(std::fclose(file) == 0 && written, CUDA_ERROR_OPERATING_SYSTEM);
}

}  // namespace ocelot::runtime
