#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace ocelot {
class Generator;
enum class Events : std::uint32_t;
}  // namespace ocelot

namespace ocelot::executive {

// Delivers events to the generators that subscribe to them.
class Hooks {
 public:
  // Only while nothing else uses the hooks.
  void add(std::shared_ptr<Generator> generator);
  // The same generators, each with what it wants to hear from the kernel with this mangled name.
  std::shared_ptr<const Hooks> forKernel(std::string_view name) const;

  Events subscribed() const { return Events{subscribed_}; }
  bool wants(Events events) const { return (subscribed_ & bitsOf(events)) != 0; }
  // Whether some generator needs launches to run on one worker.
  bool serial() const { return serial_; }

  // To be held while a generator is called other than through `emit`.
  std::unique_lock<std::recursive_mutex> lockIfSerial() const {
    return serial_ ? std::unique_lock(*serialMutex_) : std::unique_lock<std::recursive_mutex>();
  }

  template <class Event>
  void emit(Events kind, void (Generator::*callback)(const Event&), const Event& event) const {
    for (const Subscriber& subscriber : subscribers_) {
      if ((subscriber.events & bitsOf(kind)) == 0) continue;
      std::unique_lock lock(*serialMutex_, std::defer_lock);
      if (!subscriber.threadSafe) lock.lock();
      (subscriber.generator.get()->*callback)(event);
    }
  }

 private:
  struct Subscriber {
    std::shared_ptr<Generator> generator;
    std::uint32_t events;
    bool threadSafe;
  };

  static std::uint32_t bitsOf(Events events) { return static_cast<std::uint32_t>(events); }

  std::vector<Subscriber> subscribers_;
  std::uint32_t subscribed_ = 0;
  bool serial_ = false;
  std::shared_ptr<std::recursive_mutex> serialMutex_ = std::make_shared<std::recursive_mutex>();
};

}  // namespace ocelot::executive
