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

std::shared_ptr<const Hooks> Hooks::forKernel(std::string_view name) const {
  const auto narrowed = std::make_shared<Hooks>();
  narrowed->serial_ = serial_;
  narrowed->serialMutex_ = serialMutex_;
  for (Subscriber subscriber : subscribers_) {
    subscriber.events &= bitsOf(subscriber.generator->subscriptionsFor(name));
    narrowed->subscribed_ |= subscriber.events;
    if (subscriber.events != 0) narrowed->subscribers_.push_back(std::move(subscriber));
  }
  return narrowed;
}

}  // namespace ocelot::executive
