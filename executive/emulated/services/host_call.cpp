#include "executive/emulated/services/host_call.h"
#include "executive/emulated/machine/spin_probe.h"

#include <cstring>

namespace ocelot::emulated {
namespace {

// Calls `copy(memory, done, size)` for pieces that are in one place in every state space.
template <class Copy>
bool forEachPiece(const HostCall& call, AccessKind kind, Address address, std::size_t size,
                  Copy copy) {
  for (std::size_t done = 0; done < size;) {
    const auto piece = static_cast<std::uint32_t>(std::min<std::size_t>(
        size - done, LocalMemory::kPiece - (address + done) % LocalMemory::kPiece));
    std::byte* memory =
        call.lanes().locate({AddressSpace::Generic, kind, piece, 1}, call.lane(), address + done);
    if (memory == nullptr) return false;
    copy(memory, done, piece);
    done += piece;
  }
  return true;
}

}  // namespace

std::vector<std::byte> HostCall::argumentBytes(std::size_t index) const {
  const Frame& frame = *lanes_.warp().frame;
  const std::vector<LocalRange>& parameters = frame.function->local.parameters;
  if (index >= parameters.size()) {
    lanes_.fail(executive::LaunchStatus::IllegalInstruction, "a call with too few arguments");
  }
  std::vector<std::byte> bytes(parameters[index].size);
  for (std::uint32_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = *lanes_.warp().local.at(lane_, frame.localBase + parameters[index].offset + i);
  }
  return bytes;
}

std::uint64_t HostCall::argument(std::size_t index) const {
  const std::vector<std::byte> bytes = argumentBytes(index);
  std::uint64_t value = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof value),
              reinterpret_cast<std::byte*>(&value));
  return value;
}

void HostCall::setResult(std::uint64_t value) {
  const Frame& frame = *lanes_.warp().frame;
  if (frame.function->local.results.empty()) return;
  const LocalRange result = frame.function->local.results[0];
  std::memcpy(lanes_.warp().local.at(lane_, frame.localBase + result.offset), &value,
              std::min<std::size_t>(result.size, sizeof value));
}

bool HostCall::read(Address address, std::span<std::byte> bytes) {
  return forEachPiece(*this, AccessKind::Read, address, bytes.size(),
                      [&](const std::byte* memory, std::size_t done, std::size_t size) {
                        std::memcpy(&bytes[done], memory, size);
                      });
}

bool HostCall::write(Address address, std::span<const std::byte> bytes) {
  return forEachPiece(*this, AccessKind::Write, address, bytes.size(),
                      [&](std::byte* memory, std::size_t done, std::size_t size) {
                        std::memcpy(memory, &bytes[done], size);
                      });
}

std::string HostCall::readString(Address address, std::size_t most) {
  std::string text;
  for (std::byte next{};
       text.size() < most && read(address + text.size(), {&next, 1}) && next != std::byte{0};) {
    text.push_back(static_cast<char>(next));
  }
  return text;
}

Effect forEachCaller(std::function<void(HostCall&)> function) {
  return [function = std::move(function)](Lanes& lanes) {
    SpinProbe::noteOutsideInput(lanes);
    for (const unsigned lane : lanes.each()) {
      HostCall call(lanes, lane);
      function(call);
    }
  };
}

}  // namespace ocelot::emulated
