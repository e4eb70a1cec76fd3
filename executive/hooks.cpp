#include "executive/hooks.h"

#include "ocelot/trace/generator.h"

namespace ocelot::executive {

void Hooks::add(std::shared_ptr<Generator> generator) {
  const std::uint32_t events = bitsOf(generator->subscriptions());
  const bool threadSafe = generator->threadSafe();
  subscribed_ |= events;
  serial_ = serial_ || !threadSafe;
  subscribers_.push_back({std::move(generator), events, threadSafe});
}

}  // namespace ocelot::executive
