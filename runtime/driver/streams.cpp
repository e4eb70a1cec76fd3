// Streams, and the host functions and word operations in them.
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/streams/word_operations.h"

using namespace ocelot::runtime;

namespace {

void submitWord(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, cuuint64_t value,
                unsigned flags) {
  const CUstreamBatchMemOpParams step{
      .waitValue = {.operation = type, .address = address, .value64 = value, .flags = flags}};
  Stream::of(stream)->submit(makeWordOperations({&step, 1}));
}

}  // namespace

OCELOT_API CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return driverCall(__func__, [&] {
    Context& context = Context::current();
    require(stream != nullptr && (flags & ~CU_STREAM_NON_BLOCKING) == 0);
    const Stream::Kind kind = flags != 0 ? Stream::Kind::NonBlocking : Stream::Kind::Blocking;
    *stream = context.createStream(kind, priority)->handle();
  });
}

OCELOT_API CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return driverCall(__func__, [&] { return cuStreamCreateWithPriority(stream, flags, 0); });
}

OCELOT_API CUresult cuStreamDestroy_v2(CUstream stream) {
  return driverCall(__func__, [&] {
    require(Stream::find(stream) != nullptr, CUDA_ERROR_INVALID_HANDLE);
    Stream::of(stream)->destroy();
  });
}

OCELOT_API CUresult cuStreamQuery(CUstream stream) {
  return driverCall(
      __func__, [&] { return Stream::of(stream)->idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

OCELOT_API CUresult cuStreamSynchronize(CUstream stream) {
  return driverCall(__func__, [&] { Stream::of(stream)->synchronize(); });
}

OCELOT_API CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return driverCall(__func__, [&] {
    const bool blocking = Stream::of(stream)->kind() != Stream::Kind::NonBlocking;
    required(flags) = blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
  });
}

OCELOT_API CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return driverCall(__func__, [&] {
    required(priority) = Stream::of(stream)->attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority;
  });
}

OCELOT_API CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return driverCall(__func__, [&] { required(id) = Stream::of(stream)->id(); });
}

OCELOT_API CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return driverCall(__func__, [&] {
    required(device) = static_cast<int>(Stream::of(stream)->context().device());
  });
}

OCELOT_API CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return driverCall(__func__, [&] { required(context) = Stream::of(stream)->context().handle(); });
}

OCELOT_API CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID which,
                                         CUstreamAttrValue* value) {
  return driverCall(__func__, [&] { required(value) = Stream::of(stream)->attribute(which); });
}

OCELOT_API CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID which,
                                         const CUstreamAttrValue* value) {
  return driverCall(__func__, [&] { Stream::of(stream)->setAttribute(which, required(value)); });
}

OCELOT_API CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return driverCall(__func__, [&] { Stream::of(to)->copyAttributes(*Stream::of(from)); });
}

OCELOT_API CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  return driverCall(__func__, [&] {
    require(function != nullptr);
    Stream::of(stream)->submit(HostCall{function, argument});
  });
}

// Unlike a host function, a callback is called after a fault too, and is told of it.
OCELOT_API CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* argument,
                                        unsigned flags) {
  return driverCall(__func__, [&] {
    require(callback != nullptr && flags == 0);
    Task task = [stream, callback, argument](StickyError& error) {
      runCallback([&] { callback(stream, error.get(), argument); });
    };
    Stream::of(stream)->submit(NamedTask{ocelot::WorkKind::HostFunction, std::move(task)});
  });
}

OCELOT_API CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value,
                                           unsigned flags) {
  return driverCall(
      __func__, [&] { submitWord(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags); });
}

OCELOT_API CUresult cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value,
                                           unsigned flags) {
  return driverCall(
      __func__, [&] { submitWord(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags); });
}

OCELOT_API CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value,
                                            unsigned flags) {
  return driverCall(__func__, [&] {
    submitWord(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
  });
}

OCELOT_API CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value,
                                            unsigned flags) {
  return driverCall(__func__, [&] {
    submitWord(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
  });
}

OCELOT_API CUresult cuStreamBatchMemOp_v2(CUstream stream, unsigned count,
                                          CUstreamBatchMemOpParams* steps, unsigned flags) {
  return driverCall(__func__, [&] {
    require(steps != nullptr && flags == 0);
    Stream::of(stream)->submit(makeWordOperations({steps, count}));
  });
}
