#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/capture.h"
#include "runtime/graphs/graph.h"
#include "runtime/streams/event.h"

using namespace ocelot::runtime;

OCELOT_API CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(event != nullptr);
    *event = Event::makePublished(&context, context.shared(), flags)->handle();
  });
}

OCELOT_API CUresult cuEventDestroy_v2(CUevent event) {
  return driverCall(__func__, [&] {
    const std::shared_ptr<Event> found = Event::of(event);
    found->context().requireUsable();
    found->retire();
  });
}

OCELOT_API CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return driverCall(__func__, [&] {
    require((flags & ~CU_EVENT_RECORD_EXTERNAL) == 0);
    if (flags == 0) return Event::of(event)->record(*Stream::of(stream));
    captureNode(*Stream::of(stream), EventRecordNode{Event::of(event)});
  });
}

OCELOT_API CUresult cuEventRecord(CUevent event, CUstream stream) {
  return driverCall(__func__, [&] { return cuEventRecordWithFlags(event, stream, 0); });
}

OCELOT_API CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return driverCall(__func__, [&] {
    require((flags & ~CU_EVENT_WAIT_EXTERNAL) == 0);
    if (flags == 0) return Event::of(event)->holdBack(*Stream::of(stream));
    captureNode(*Stream::of(stream), EventWaitNode{Event::of(event)});
  });
}

OCELOT_API CUresult cuEventQuery(CUevent event) {
  return driverCall(__func__,
                    [&] { return Event::of(event)->done() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

OCELOT_API CUresult cuEventSynchronize(CUevent event) {
  return driverCall(__func__, [&] { Event::of(event)->synchronize(); });
}

OCELOT_API CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return driverCall(__func__, [&] {
    require(milliseconds != nullptr);
    *milliseconds = Event::of(end)->millisecondsSince(*Event::of(start));
  });
}
