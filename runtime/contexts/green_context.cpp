#include "runtime/contexts/green_context.h"

#include <map>
#include <mutex>

namespace ocelot::runtime {
namespace {

std::mutex mutex;

std::map<CUcontext, CUgreenCtx>& byContext() {
  static auto& instance = *new std::map<CUcontext, CUgreenCtx>;
  return instance;
}

}  // namespace

CUgreenCtx GreenContext::create(int device, unsigned multiprocessors) {
  PrimaryContext& primary = PrimaryContext::of(device);
  primary.retain();
  const std::shared_ptr<Context> context = Context::create(device, 0, primary.context());
  context->activate();
  const std::lock_guard lock(mutex);
  return byContext()[context->handle()] =
             makePublished(nullptr, context, multiprocessors)->handle();
}

std::shared_ptr<GreenContext> GreenContext::behind(const Context& context) {
  const std::lock_guard lock(mutex);
  const auto found = byContext().find(context.handle());
  return found != byContext().end() ? find(found->second) : nullptr;
}

void GreenContext::destroy() {
  const auto streams = context_->streams();
  context_->destroy();
  for (const std::shared_ptr<Stream>& stream : *streams) stream->destroy();
  retire();
  {
    const std::lock_guard lock(mutex);
    byContext().erase(context_->handle());
  }
  PrimaryContext::of(static_cast<int>(context_->device())).release();
}

}  // namespace ocelot::runtime
