#include "ptx/container/entry.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "ptx/limits.h"
#include "support/diagnostics.h"

namespace ocelot::ptx::container {
namespace {

[[noreturn]] void failCorrupt(std::string_view reason) {
  throw Error(fmt::format("corrupt fatbin: {}", reason));
}

[[noreturn]] void failSize(std::uint64_t stated) {
  failCorrupt(fmt::format("an entry does not unpack to the {} bytes that it states", stated));
}

FatbinHeader headerOf(Bytes bytes) {
  if (!bytes.startsWith(kFatbinMagic)) failCorrupt("its magic number is wrong");
  const auto header = bytes.read<FatbinHeader>(0, "the fatbin's header");
  if (header.headerBytes < sizeof header) failCorrupt("its header is too short");
  return header;
}

// The result grows with what is really there, so a wrong size costs no memory.
std::string decompressZstd(std::string_view packed, std::uint64_t size) {
  constexpr std::size_t kUsualRatio = 64;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  std::string plain(std::min(size + 1, packed.size() * kUsualRatio), '\0');
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  std::size_t filled = 0;
  while (true) {
    ZSTD_outBuffer output{plain.data(), plain.size(), filled};
    const std::size_t status = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(status)) failCorrupt(fmt::format("zstd: {}", ZSTD_getErrorName(status)));
    filled = output.pos;
    if (status == 0) break;
    if (filled < plain.size() || filled > size || packed.empty()) failSize(size);
    plain.resize(std::min(size + 1, plain.size() * 2));
  }
  if (filled != size) failSize(size);
  plain.resize(filled);
  return plain;
}

std::string decompressLz4(std::string_view packed, std::uint64_t size) {
  constexpr std::size_t kBestRatio = 255;
  if (packed.size() > kMostTextBytes || size > packed.size() * kBestRatio) failSize(size);
  // Left untouched, so a wrong size costs no memory.
  const auto plain = std::make_unique_for_overwrite<char[]>(size);
  const int filled = LZ4_decompress_safe(packed.data(), plain.get(),
                                         static_cast<int>(packed.size()), static_cast<int>(size));
  if (filled != static_cast<int>(size)) failSize(size);
  return {plain.get(), size};
}

}  // namespace

Fatbin readFatbin(Bytes bytes) {
  const FatbinHeader outer = headerOf(bytes);
  const Bytes contents = bytes.slice(outer.headerBytes, outer.contentBytes, "the fatbin");
  Fatbin entries;
  for (std::uint64_t at = 0; at < contents.size();) {
    const auto header = contents.read<EntryHeader>(at, "the header of a fatbin's entry");
    if (header.headerBytes < sizeof header) failCorrupt("an entry's header is too short");
    at += header.headerBytes;
    entries.push_back({header, contents.slice(at, header.payloadBytes, "a fatbin's entry")});
    at += header.payloadBytes;
  }
  return entries;
}

std::vector<Fatbin> readFatbins(Bytes bytes) {
  std::vector<Fatbin> fatbins;
  for (std::size_t at = 0; (at = bytes.view().find_first_not_of('\0', at)) != std::string::npos;) {
    fatbins.push_back(readFatbin(bytes.from(at)));
    const FatbinHeader header = headerOf(bytes.from(at));
    at += header.headerBytes + header.contentBytes;
  }
  return fatbins;
}

std::string decompress(const Entry& entry) {
  const EntryHeader& header = entry.header;
  const bool compressed = header.flags & (EntryHeader::kZstd | EntryHeader::kLz4);
  const std::uint64_t size = compressed ? header.plainBytes : header.payloadBytes;
  if (size > kMostTextBytes) {
    throw Error(
        fmt::format("a fatbin's entry states {} bytes, and the limit is {}", size, kMostTextBytes));
  }
  if (!compressed) return std::string(entry.payload.view());
  const std::string_view packed =
      entry.payload.slice(0, header.compressedBytes, "an entry's compressed data").view();
  return header.flags & EntryHeader::kZstd ? decompressZstd(packed, size)
                                           : decompressLz4(packed, size);
}

}  // namespace ocelot::ptx::container
