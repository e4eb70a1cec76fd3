#include "trace/checkpoint/checkpoint_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "support/files.h"
#include "support/number_text.h"
#include "trace/checkpoint/checkpoint_folder.h"
#include "trace/checkpoint/encoding.h"

namespace ocelot::checkpoint {
namespace {

constexpr std::uint64_t kMostBlobBytes = std::uint64_t{512} << 20;

template <class Read>
auto orUnreadable(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Unreadable(error.what());
  }
}

void require(bool condition, const char* otherwise) {
  if (!condition) throw Error(fmt::format("it is inconsistent: {}", otherwise));
}

bool liesWithin(const MemoryRange& range, std::uint64_t size) {
  return range.offset <= size && range.size <= size - range.offset;
}

void validate(const Buffer& buffer) {
  require(buffer.size != 0 && buffer.address + buffer.size > buffer.address,
          "a buffer has an impossible size");
  require(
      buffer.pieces.empty() || (buffer.aliasOf == 0 && buffer.lifetime != Lifetime::FreedEarlier),
      "a buffer has content that it cannot have");
  require(buffer.kind == AllocationKind::Heap ||
              (buffer.lifetime != Lifetime::Allocated && buffer.lifetime != Lifetime::Freed),
          "the launch allocates or frees memory outside its heap");
  std::uint64_t end = 0;
  for (const Piece& piece : buffer.pieces) {
    for (const MemoryRange& range : piece.ranges) {
      require(range.size != 0 && range.offset >= end && liesWithin(range, buffer.size),
              "content overlaps other content, or lies outside its buffer");
      end = range.end();
    }
    require(!piece.ranges.empty() && piece.size() <= kMostPieceBytes,
            "a piece has an impossible size");
  }
}

void validate(const Checkpoint& checkpoint) {
  for (const Blob* blob : {&checkpoint.texts, &checkpoint.symbols}) {
    require(blob->size <= kMostBlobBytes &&
                blob->blocks.size() == (blob->size + kBlobBlockBytes - 1) / kBlobBlockBytes,
            "its program has an impossible size");
  }
  for (const MemoryRange& parameter : checkpoint.setup.parameterLayout) {
    require(liesWithin(parameter, checkpoint.setup.parameters.size()),
            "a parameter lies outside the parameters");
  }
  Address last = 0;
  for (const Buffer& buffer : checkpoint.buffers) {
    require(std::exchange(last, buffer.address) < buffer.address, "its buffers are out of order");
    validate(buffer);
  }
}

// The index in a name of the form PATH#N, unless some file has that whole name.
std::optional<std::size_t> indexIn(const std::string& name) {
  const std::size_t mark = name.rfind('#');
  if (mark == name.npos || access(name.c_str(), F_OK) == 0) return std::nullopt;
  return numberIn<std::size_t>(name.substr(mark + 1));
}

// What follows the last record of a series is a write that was cut short, and does not count.
Position findRecord(const BlockReader& file, std::optional<std::size_t> index) {
  const Header& header = file.header();
  if (header.kind == FileKind::Content) {
    throw Error("it holds the content of checkpoints: name their folder instead");
  }
  if (index.has_value() != (header.kind == FileKind::Series)) {
    throw Error(index ? "its file holds only one launch" : "it holds several launches");
  }
  if (!index) return header.record;
  Position position = kHeaderBytes;
  for (std::size_t passed = 0; passed < *index; ++passed) {
    if (position == header.record) {
      throw Error(fmt::format("its file holds only the launches #0 to #{}", passed));
    }
    position = file.skip(position);
    require(position <= header.record && passed + 1 < kMostSeriesLaunches,
            "its records do not end where its header says");
  }
  return position;
}

Checkpoint readRecord(const BlockReader& file, std::optional<std::size_t> index) {
  Bytes record;
  const Position end = file.read(findRecord(file, index), 1, kMostRecordBytes, record);
  if (!index && end != file.size()) throw Error("it is corrupt: other data follows its end");
  Checkpoint checkpoint = decode<Checkpoint>(record);
  validate(checkpoint);
  return checkpoint;
}

std::size_t sizeOfBlock(const Blob& blob, std::size_t index) {
  return std::min<std::uint64_t>(kBlobBlockBytes, blob.size - index * kBlobBlockBytes);
}

}  // namespace

std::vector<std::string> launchesIn(const std::string& path) {
  if (kindOfFile(path) != FileKind::Series) return {path};
  std::vector<std::string> names{path + "#0"};
  try {
    const BlockReader file(path);
    for (Position position = kHeaderBytes;
         position < file.header().record && names.size() <= kMostSeriesLaunches;
         position = file.skip(position)) {
      names.push_back(fmt::format("{}#{}", path, names.size()));
    }
  } catch (const Error&) {
    // Reading the last one tells why.
  }
  return names;
}

std::string fileOfLaunch(const std::string& name) {
  return indexIn(name) ? name.substr(0, name.rfind('#')) : name;
}

CheckpointFile::CheckpointFile(const std::string& name)
    : own_(orUnreadable([&] { return BlockReader(fileOfLaunch(name)); })),
      checkpoint_(orUnreadable([&] { return readRecord(own_, indexIn(name)); })),
      contentPath_(store() == Hash{} ? "" : folderOf(name) + contentFileName(store())) {}

void CheckpointFile::read(Position position, std::size_t size, Bytes& content) const {
  if (position == kZeros) return content.assign(size, std::byte{0});
  const bool own = contentPath_.empty();
  try {
    if (!own && !content_) content_.emplace(contentPath_);
    if (!own && content_->header().store != store()) throw Error("it belongs to another run");
    (own ? own_ : *content_).read(position, size, size, content);
  } catch (const Error& error) {
    if (own) throw Unreadable(error.what());
    throw Unreadable(fmt::format("it needs {}: {}", displayPath(contentPath_), error.what()));
  }
}

Bytes CheckpointFile::readBlob(const Blob& blob) const {
  Bytes all, block;
  for (std::size_t index = 0; index < blob.blocks.size(); ++index) {
    read(blob.blocks[index], sizeOfBlock(blob, index), block);
    all.insert(all.end(), block.begin(), block.end());
  }
  return all;
}

std::vector<ProgramText> CheckpointFile::texts() const {
  return orUnreadable([&] {
    auto texts = decode<std::vector<ProgramText>>(readBlob(checkpoint_.texts));
    require(checkpoint_.setup.unit < texts.size(), "it lacks the PTX of its kernel");
    return texts;
  });
}

std::string CheckpointFile::kernelText() const { return texts()[checkpoint_.setup.unit].ptx; }

std::vector<ProgramSymbol> CheckpointFile::symbols() const {
  return orUnreadable(
      [&] { return decode<std::vector<ProgramSymbol>>(readBlob(checkpoint_.symbols)); });
}

Bytes CheckpointFile::packed() const {
  Checkpoint copy = checkpoint_;
  Bytes blocks, content;
  std::map<std::pair<Position, std::size_t>, Position> moved;
  const auto move = [&](Position& position, std::size_t size) {
    if (position == kZeros) return;
    const auto [place, isNew] = moved.try_emplace({position, size}, kHeaderBytes + blocks.size());
    if (isNew) {
      read(position, size, content);
      appendBlock(blocks, content, hashOf(content));
    }
    position = place->second;
  };
  for (Blob* blob : {&copy.texts, &copy.symbols}) {
    for (std::size_t index = 0; index < blob->blocks.size(); ++index) {
      move(blob->blocks[index], sizeOfBlock(*blob, index));
    }
  }
  for (Buffer& buffer : copy.buffers) {
    for (Piece& piece : buffer.pieces) {
      move(piece.before, piece.size());
      move(piece.after, piece.size());
    }
  }
  return launchFile(copy, {}, blocks);
}

}  // namespace ocelot::checkpoint
