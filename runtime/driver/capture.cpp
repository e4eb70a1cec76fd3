#include "runtime/graphs/capture.h"

#include <algorithm>

#include "runtime/call.h"
#include "runtime/graphs/graph.h"

using namespace ocelot::runtime;

OCELOT_API CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return driverCall(__func__, [&] { beginCapture(*Stream::of(stream), mode, nullptr, {}); });
}

OCELOT_API CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                                const CUgraphNode* after,
                                                const CUgraphEdgeData* edges, size_t count,
                                                CUstreamCaptureMode mode) {
  return driverCall(__func__, [&] {
    beginCapture(*Stream::of(stream), mode, Graph::of(graph), {listOf(after, count), edges});
  });
}

OCELOT_API CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return driverCall(__func__, [&] {
    storeIfWanted(graph, nullptr);
    storeIfWanted(graph, endCapture(*Stream::of(stream)));
  });
}

OCELOT_API CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return driverCall(__func__, [&] { required(status) = captureInfo(*Stream::of(stream)).status; });
}

OCELOT_API CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status,
                                              cuuint64_t* id, CUgraph* graph,
                                              const CUgraphNode** nodes,
                                              const CUgraphEdgeData** edges, size_t* count) {
  return driverCall(__func__, [&] {
    const CaptureInfo info = captureInfo(*Stream::of(stream));
    require(nodes == nullptr || edges != nullptr || std::ranges::all_of(info.edges, isPlain),
            CUDA_ERROR_LOSSY_QUERY);
    required(status) = info.status;
    storeIfWanted(id, info.id);
    storeIfWanted(graph, info.graph);
    storeIfWanted(nodes, info.nodes.data());
    storeIfWanted(edges, info.edges.data());
    storeIfWanted(count, info.nodes.size());
  });
}

OCELOT_API CUresult cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode* nodes,
                                                         const CUgraphEdgeData* edges, size_t count,
                                                         unsigned flags) {
  return driverCall(__func__, [&] {
    require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    updateCaptureDependencies(*Stream::of(stream), {listOf(nodes, count), edges},
                              flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  });
}

OCELOT_API CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return driverCall(__func__, [&] { *mode = exchangeCaptureMode(required(mode)); });
}
