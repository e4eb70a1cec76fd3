#include "trace/stream_checker/lifetime_checker.h"

#include <atomic>

#include "trace/locations/finding_places.h"
#include "trace/stream_checker/order_watcher.h"

namespace ocelot::trace {
namespace {

class LifetimeChecker final : public OrderWatcher {
 public:
  using OrderWatcher::OrderWatcher;

  Events subscriptions() const override {
    return Events::Work | Events::Ordering | Events::Allocations;
  }

  // What comes before the first allocation cannot order anything after it.
  void ordering(const OrderingEvent& event) override {
    if (awake_) OrderWatcher::ordering(event);
  }
  void partyEnds(const Party& party) override {
    if (awake_) OrderWatcher::partyEnds(party);
  }

  void workSubmitted(const WorkEvent& event) override {
    const bool changesLife = event.kind == WorkKind::Allocate || event.kind == WorkKind::Free;
    if (changesLife) awake_ = true;
    if (!awake_) return;
    std::vector<Named> named = namedBy(event);
    HostStack stack = changesLife || !named.empty() ? stackOf(event, *services_) : HostStack{};
    const Turn turn(*this);
    submit(event, std::move(stack));
    if (!named.empty()) named_[event.id] = std::move(named);
  }

  void workBegins(const WorkEvent& event) override {
    if (!awake_ || event.nested) return;
    const Turn turn(*this);
    const std::shared_ptr<Work> work = order_.find(event.id);
    if (work) begin(*work, event);
  }

  void workEnds(const WorkEvent& event) override {
    if (!awake_ || event.nested) return;
    const Turn turn(*this);
    const std::shared_ptr<Work> work = order_.find(event.id);
    if (!work) return;
    // Who wrote the value that it waited for is not known here.
    if (event.kind == WorkKind::Words) {
      order_.tellHostEverything();
      order_.link(order_.host(), *work);
    }
    // After a fault, the memory checker has said more than is known here.
    if (const auto named = named_.extract(event.id); named && event.status == 0) {
      for (const auto& [address, use] : named.mapped()) {
        lifetimes_.used({work, use, nullptr}, address);
      }
    }
    for (const Operand& operand : event.operands) {
      lifetimes_.used({work, useOf(operand), nullptr}, operand.box.address);
    }
    end(*work);
  }

 private:
  struct Named {
    Address address;
    Use use;
  };

  std::vector<Named> namedBy(const WorkEvent& event) {
    std::vector<Named> named;
    const Turn turn(*this);
    const auto add = [&](Address address, Use use) {
      if (lifetimes_.contains(address)) named.push_back({address, use});
    };
    for (const Address argument : event.pointerArguments) add(argument, Use::Read);
    if (event.kind == WorkKind::Copy) add(event.source.address, Use::Read);
    if (event.kind == WorkKind::Copy || event.kind == WorkKind::Fill) {
      add(event.destination.address, Use::Write);
    }
    return named;
  }

  std::atomic<bool> awake_ = false;
  std::unordered_map<std::uint64_t, std::vector<Named>> named_;
};

}  // namespace

std::shared_ptr<Generator> makeLifetimeChecker(std::shared_ptr<GeneratorServices> services) {
  return std::make_shared<LifetimeChecker>(std::move(services));
}

}  // namespace ocelot::trace
