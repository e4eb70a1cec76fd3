#include "ocelot/library.h"
#include "ocelot/linked_kernels.h"
#include "ocelot/trace/generator.h"
#include "runtime/call.h"
#include "runtime/code/registry.h"
#include "runtime/contexts/context.h"
#include "runtime/library_call.h"
#include "runtime/machine.h"
#include "runtime/streams/announcements.h"
#include "trace/session.h"

namespace ocelot {

using namespace runtime;

int runLibraryCall(const char* name, const std::function<LibraryStatus()>& body) {
  return enterLibrary(name, body);
}

int submitLibraryWork(CUstream handle, std::function<void(LibraryWork&)> work) {
  return runtimeCall(__func__, [&] {
    forbidInCallback();
    const std::shared_ptr<Stream> stream = Stream::of(handle);
    const bool isWatched = streamsAreWatched() || machine().hooks.wants(Events::Faults);
    stream->submit(
        LibraryCall{thisCall().name, stream->context().device(),
                    std::make_shared<const LibraryCall::Shared>(LibraryCall::Shared{
                        std::move(work), isWatched ? trace::captureHostStack() : HostStack{}})});
    stream->blockIfConfigured();
  });
}

void linkIntoPrograms(const char* name, const char* ptx) { registry().linkIntoAll({name, ptx}); }

CUfunction findLinkedKernel(const char* name, Address function) {
  std::shared_ptr<Function> kernel;
  runtimeCall(__func__,
              [&] { kernel = registry().findLinkedKernel(Context::current(), name, function); });
  return kernel ? kernel->handle() : nullptr;
}

}  // namespace ocelot
