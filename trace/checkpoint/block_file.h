// The container of all checkpoint files: a header, then compressed blocks with checksums.
// Failures throw Error, whose text does not name the file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "trace/checkpoint/checkpoint.h"

namespace ocelot::checkpoint {

inline constexpr unsigned kFormatVersion = 1;
inline constexpr std::size_t kHeaderBytes = 48;
inline constexpr std::size_t kMostRecordBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMostSeriesLaunches = 100;
inline constexpr std::size_t kBlobBlockBytes = std::size_t{1} << 20;

using Bytes = std::vector<std::byte>;
using Hash = std::array<std::uint64_t, 2>;
Hash hashOf(std::span<const std::byte> bytes);
bool isZero(std::span<const std::byte> bytes);

// A series holds the records of several launches, and no content.
enum class FileKind : std::uint8_t { Launch, Series, Content };

struct Header {
  FileKind kind = FileKind::Launch;
  Hash store{};  // Names the content file. Zeros in a launch's file that has its own content.
  Position record = 0;  // The block that holds the Checkpoint; in a series, the last one.
};

void appendHeader(Bytes& file, const Header& header);
void appendBlock(Bytes& file, std::span<const std::byte> content, const Hash& hash);
// The name of a content file, which lies beside its launches' files.
std::string contentFileName(const Hash& store);
// By its first bytes.
std::optional<FileKind> kindOfFile(const std::string& path);

// An open file descriptor.
class File {
 public:
  explicit File(int descriptor = -1) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // It must not exist.
  static File create(const std::string& path);
  static File openToWrite(const std::string& path);
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  // Some file systems tell only now that they are full.
  void close();
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

class BlockReader {
 public:
  explicit BlockReader(const std::string& path);

  const Header& header() const { return header_; }
  std::uint64_t size() const { return size_; }
  // Refuses a block whose size is not from `least` to `most`. Gives the position behind it.
  Position read(Position position, std::size_t least, std::size_t most, Bytes& content) const;
  // The same position, without reading the content.
  Position skip(Position position) const;

 private:
  void readAt(std::uint64_t offset, std::span<std::byte> bytes) const;

  File file_;
  std::uint64_t size_ = 0;
  Header header_;
};

}  // namespace ocelot::checkpoint
