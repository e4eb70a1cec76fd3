// Turns the API's descriptions of nodes into payloads, and back. Each description is validated.
#pragma once

#include "runtime/graphs/graph.h"

namespace ocelot::runtime {

Payload payloadOf(const CUDA_KERNEL_NODE_PARAMS_v1& parameters);
Payload payloadOf(const CUDA_KERNEL_NODE_PARAMS_v2& parameters);
Payload payloadOf(const Copy& copy);
Payload payloadOf(const CUDA_MEMCPY3D& parameters);
Payload payloadOf(const CUDA_MEMSET_NODE_PARAMS& parameters);
Payload payloadOf(const CUDA_HOST_NODE_PARAMS& parameters);
Payload payloadOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters);
Payload childPayload(CUgraph child);
Payload allocationPayload(const CUmemPoolProps& properties, std::span<const CUmemAccessDesc> peers,
                          std::size_t bytes, CUdeviceptr& address);
// Not for the nodes that can only be added: memory and conditional ones.
Payload payloadOf(const CUgraphNodeParams& parameters);

// Fills in the description's outputs.
Node& addNode(Graph& graph, const Dependencies& after, CUgraphNodeParams& parameters);
void addNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, std::size_t count,
             Payload payload);

CUDA_KERNEL_NODE_PARAMS_v1 parametersOf(KernelNode& node);

CUlaunchAttributeValue attributeOf(const KernelNode& node, CUlaunchAttributeID which);
void setAttribute(KernelNode& node, CUlaunchAttributeID which, const CUlaunchAttributeValue& value);

// In Graphviz's language.
void writeDot(const Graph& graph, const char* path);

}  // namespace ocelot::runtime
