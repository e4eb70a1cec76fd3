// Older forms of calls, whose parameters differ from today's.
#include "runtime/call.h"

using namespace ocelot::runtime;

#define OLDER_FORM(name, parameters, today)             \
  OCELOT_API CUresult name parameters {                 \
    return driverCall(__func__, [&] { return today; }); \
  }

// clang-format off
OLDER_FORM(cuStreamBeginCapture, (CUstream stream),
           cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL))
OLDER_FORM(cuStreamGetCaptureInfo, (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id),
           cuStreamGetCaptureInfo_v3(stream, status, id, nullptr, nullptr, nullptr, nullptr))
OLDER_FORM(cuStreamGetCaptureInfo_v2,
           (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
            const CUgraphNode** nodes, size_t* count),
           cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, nullptr, count))
OLDER_FORM(cuStreamUpdateCaptureDependencies,
           (CUstream stream, CUgraphNode* nodes, size_t count, unsigned flags),
           cuStreamUpdateCaptureDependencies_v2(stream, nodes, nullptr, count, flags))
OLDER_FORM(cuGraphGetEdges, (CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count),
           cuGraphGetEdges_v2(graph, from, to, nullptr, count))
OLDER_FORM(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode* nodes, size_t* count),
           cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count))
OLDER_FORM(cuGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode* nodes, size_t* count),
           cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count))
OLDER_FORM(cuGraphAddDependencies,
           (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count),
           cuGraphAddDependencies_v2(graph, from, to, nullptr, count))
OLDER_FORM(cuGraphRemoveDependencies,
           (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count),
           cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count))
OLDER_FORM(cuGraphInstantiate,
           (CUgraphExec* executable, CUgraph graph, CUgraphNode* culprit, char* log, size_t bytes),
           cuGraphInstantiate_v2(executable, graph, culprit, log, bytes))
OLDER_FORM(cuMemcpyBatchAsync,
           (CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
            CUmemcpyAttributes* attributes, size_t* firsts, size_t attributeCount, size_t* culprit,
            CUstream stream),
           (storeIfWanted(culprit, SIZE_MAX), cuMemcpyBatchAsync_v2(
               to, from, sizes, count, attributes, firsts, attributeCount, stream)))
OLDER_FORM(cuMemcpy3DBatchAsync,
           (size_t count, CUDA_MEMCPY3D_BATCH_OP* items, size_t* culprit, unsigned long long flags,
            CUstream stream),
           (storeIfWanted(culprit, SIZE_MAX), cuMemcpy3DBatchAsync_v2(count, items, flags, stream)))
// clang-format on

OCELOT_API CUresult cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph,
                                          CUgraphNode* culprit, char* log, size_t bytes) {
  return driverCall(__func__, [&] {
    storeIfWanted(culprit, nullptr);
    if (bytes > 0) storeIfWanted(log, '\0');
    return cuGraphInstantiateWithFlags(executable, graph, 0);
  });
}

OCELOT_API CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphNode* culprit,
                                      CUgraphExecUpdateResult* result) {
  return driverCall(__func__, [&] {
    CUgraphExecUpdateResultInfo info{};
    const CUresult status = cuGraphExecUpdate_v2(executable, graph, &info);
    storeIfWanted(culprit, info.errorNode);
    storeIfWanted(result, info.result);
    return status;
  });
}
