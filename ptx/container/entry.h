// The layout of a fatbin, and its compression.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/container/bytes.h"

namespace ocelot::ptx::container {

inline constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version, headerBytes;
  std::uint64_t contentBytes;
};

struct EntryHeader {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000, kArchitectureSpecific = 0x100000;

  std::uint16_t kind, version;
  std::uint32_t headerBytes;
  std::uint64_t payloadBytes;
  std::uint32_t compressedBytes, optionsOffset;
  std::uint16_t minor, major;
  std::uint32_t architecture, nameOffset, nameLength;
  std::uint64_t flags, reserved, plainBytes;
};
static_assert(sizeof(EntryHeader) == 64);

struct Entry {
  EntryHeader header;
  Bytes payload;
};

using Fatbin = std::vector<Entry>;

// The fatbin that `bytes` starts with.
Fatbin readFatbin(Bytes bytes);
// Fatbins one after the other, as a linker leaves them.
std::vector<Fatbin> readFatbins(Bytes bytes);
std::string decompress(const Entry& entry);

}  // namespace ocelot::ptx::container
