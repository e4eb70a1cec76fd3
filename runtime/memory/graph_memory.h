#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "executive/memory/access_rights.h"
#include "runtime/object.h"

namespace ocelot::runtime {

// The memory of an allocation node. Its address is fixed, and its bytes are kept for as long as a
// graph names it or it is live: from a launch that allocates it until something frees it.
class GraphMemory final : public Handled<GraphMemory, void*> {
 public:
  struct Totals {
    std::uint64_t current = 0, highest = 0;
  };

  GraphMemory(std::uint64_t size, unsigned device, executive::AccessRights rights);
  ~GraphMemory() override;

  static std::shared_ptr<GraphMemory> create(std::uint64_t size, unsigned device,
                                             executive::AccessRights rights);
  // Fails unless such memory starts at the address.
  static std::shared_ptr<GraphMemory> at(Address address);
  // Null unless such memory was live at the address. Its bytes go with the last reference.
  static std::shared_ptr<GraphMemory> free(Address address);
  static std::vector<Address> allLive();
  static Totals totals(unsigned device);
  static void resetHighest(unsigned device);

  Address address() const { return address_; }
  std::uint64_t size() const { return size_; }
  unsigned device() const { return device_; }

  // It belongs to no context, and stays live when one ends.
  bool live() const { return find(handle()) != nullptr; }
  void makeLive() { publish(nullptr); }

 private:
  const std::uint64_t size_;
  const unsigned device_;
  Address address_ = 0;
};

}  // namespace ocelot::runtime
