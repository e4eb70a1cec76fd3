// Divides the wall time among the things that the run did.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "tools/profile/recording.h"

namespace ocelot::profiler {

enum class Part : std::uint8_t { Kernel, Copy, Stream, Api, Host, Ocelot, Idle };
inline constexpr std::array<std::string_view, 7> kPartNames{"kernel", "copy",   "stream", "api",
                                                            "host",   "ocelot", "idle"};

Part partOf(const DeviceWork& work);
inline std::string_view nameOf(Part part) { return kPartNames[static_cast<unsigned>(part)]; }

struct Charge : Span {
  Part part;
  NameId name;
};

struct Share {
  Part part;
  NameId name;
  Time time;
};

struct Account {
  std::vector<Share> shares;  // They add up to the wall time. The largest come first.
  // For each name: how long that API call waited for work, and how often that function was sampled.
  std::vector<Time> waiting;
  std::vector<std::uint64_t> samples;
  // For each thread: when it ran outside API calls, in order.
  std::vector<std::vector<Charge>> hostCode;
};

Account makeAccount(const Recording& recording);

}  // namespace ocelot::profiler
