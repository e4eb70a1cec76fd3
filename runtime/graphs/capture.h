// Stream capture: between its beginning and its end, work given to a stream becomes a graph.
// Thread-safe. While no capture is under way, each question costs one atomic load.
#pragma once

#include <memory>
#include <span>

#include "runtime/streams/operation.h"

namespace ocelot::runtime {

class Context;
class Graph;
class Stream;
struct CapturePoint;
struct Dependencies;
struct Payload;

struct CaptureInfo {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  // What the next node will depend on. Valid until the next call on the stream.
  std::span<const CUgraphNode> nodes;
  std::span<const CUgraphEdgeData> edges;
};

// `into` is null for a new graph.
void beginCapture(Stream& stream, CUstreamCaptureMode mode, std::shared_ptr<Graph> into,
                  const Dependencies& after);
CUgraph endCapture(Stream& stream);
// For a stream or a context that is going away.
void abandonCapture(const Stream& stream);
void abandonCaptures(const Context& context);

bool isCapturing(const Stream& stream);
bool isBeingCaptured(const Graph& graph);
CaptureInfo captureInfo(const Stream& stream);
void updateCaptureDependencies(const Stream& stream, const Dependencies& nodes, bool replace);
CUstreamCaptureMode exchangeCaptureMode(CUstreamCaptureMode mode);

// Takes the operation, unless the stream is not capturing.
bool captureOperation(const Stream& stream, Operation& operation);
// Fails unless the stream is capturing.
void captureNode(const Stream& stream, Payload payload);

// What an event stands for if it is recorded now; null unless the stream is capturing.
std::shared_ptr<const CapturePoint> capturePoint(const Stream& stream);
// The stream waits for such an event, and so takes part in its capture.
void joinCapture(const Stream& stream, const CapturePoint& point);

// These refuse a call that a capture cannot record, and invalidate the capture.
[[noreturn]] void refuseCapturedEvent(const CapturePoint& point);
// The legacy stream counts as capturing if a stream that it takes turns with is.
void forbidIfCapturing(const Stream& stream,
                       CUresult status = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
void forbidIfCapturing(const Context& context);
// For calls that the capture modes class as potentially unsafe.
void forbidDuringCapture();

}  // namespace ocelot::runtime
