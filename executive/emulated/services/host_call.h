#pragma once

#include "executive/emulated/machine/lanes.h"
#include "ocelot/trace/warp_events.h"

#include "executive/device.h"

namespace ocelot::emulated {

// One lane's call of a function that the host defines.
class HostCall final : public executive::ExternalCall {
 public:
  HostCall(const Lanes& lanes, unsigned lane) : lanes_(lanes), lane_(lane) {}

  const executive::Launch& launch() const override { return lanes_.launch().request; }
  Dim3 block() const override { return lanes_.block().position(); }
  Dim3 thread() const override { return lanes_.event().thread(lane_); }
  std::vector<std::byte> argumentBytes(std::size_t index) const override;
  std::uint64_t argument(std::size_t index) const override;
  void setResult(std::uint64_t value) override;
  bool read(Address address, std::span<std::byte> bytes) override;
  bool write(Address address, std::span<const std::byte> bytes) override;

  // Up to the NUL, a fault, or `most` characters.
  std::string readString(Address address, std::size_t most = std::size_t{1} << 20);
  const Lanes& lanes() const { return lanes_; }
  unsigned lane() const { return lane_; }

 private:
  const Lanes& lanes_;
  unsigned lane_;
};

// Calls the function for each active lane in turn.
Effect forEachCaller(std::function<void(HostCall&)> function);

}  // namespace ocelot::emulated
