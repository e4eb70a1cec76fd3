#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ocelot/trace/generator.h"

namespace ocelot::executive {

// Delivers events to the generators that subscribe to them.
class Hooks {
 public:
  // Only while nothing else uses the hooks.
  void add(std::shared_ptr<Generator> generator) {
    const Events events = generator->subscriptions();
    const bool threadSafe = generator->threadSafe();
    subscribed_ = subscribed_ | events;
    serial_ = serial_ || !threadSafe;
    subscribers_.push_back({std::move(generator), events, threadSafe});
  }

  Events subscribed() const { return subscribed_; }
  bool wants(Events events) const { return overlap(subscribed_, events); }
  // Whether some generator needs launches to run on one worker.
  bool serial() const { return serial_; }

  template <class Event>
  void emit(Events kind, void (Generator::*callback)(const Event&), const Event& event) const {
    for (const Subscriber& subscriber : subscribers_) {
      if (!overlap(subscriber.events, kind)) continue;
      std::unique_lock lock(serialMutex_, std::defer_lock);
      if (!subscriber.threadSafe) lock.lock();
      (*subscriber.generator.*callback)(event);
    }
  }

 private:
  struct Subscriber {
    std::shared_ptr<Generator> generator;
    Events events;
    bool threadSafe;
  };

  std::vector<Subscriber> subscribers_;
  Events subscribed_ = Events::None;
  bool serial_ = false;
  mutable std::recursive_mutex serialMutex_;
};

}  // namespace ocelot::executive
