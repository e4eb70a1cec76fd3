#include "trace/checkpoint/block_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <boost/endian/conversion.hpp>
#include <cerrno>
#include <cstring>
#include <memory>
#include <mutex>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/diagnostics.h"

namespace ocelot::checkpoint {
namespace {

constexpr std::size_t kMagicBytes = 8, kBlockHeaderBytes = 16;
constexpr int kCompressionLevel = 1;

const char* magicOf(FileKind kind) {
  constexpr const char* kMagics[] = {"\x89OCLCHK\n", "\x89OCLSEQ\n", "\x89OCLDAT\n"};
  return kMagics[static_cast<unsigned>(kind)];
}

std::optional<FileKind> kindWithMagic(const std::byte* magic) {
  for (const FileKind kind : {FileKind::Launch, FileKind::Series, FileKind::Content}) {
    if (std::memcmp(magic, magicOf(kind), kMagicBytes) == 0) return kind;
  }
  return std::nullopt;
}

template <class T>
void put(std::byte*& at, T value) {
  boost::endian::native_to_little_inplace(value);
  std::memcpy(std::exchange(at, at + sizeof value), &value, sizeof value);
}

template <class T>
T take(const std::byte*& at) {
  T value;
  std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
  return boost::endian::little_to_native(value);
}

[[noreturn]] void failWith(int error) { throw Error(std::strerror(error)); }

// A pipe or a device with this name must not make the reader wait.
File openForReading(const std::string& path) {
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

File openForWriting(const std::string& path, int flags) {
  File file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  if (file.descriptor() < 0) failWith(errno);
  return file;
}

// Lends a compressor. They are kept, because making one costs more than a small block does.
class Compressor {
 public:
  Compressor() {
    const std::lock_guard lock(mutex_);
    if (idle().empty()) idle().push_back(ZSTD_createCCtx());
    context_ = idle().back();
    idle().pop_back();
    if (context_ == nullptr) failWith(ENOMEM);
  }
  Compressor(const Compressor&) = delete;
  ~Compressor() {
    const std::lock_guard lock(mutex_);
    idle().push_back(context_);
  }

  // 0 if the result does not fit.
  std::size_t compress(std::span<const std::byte> from, std::span<std::byte> to) const {
    const std::size_t size = ZSTD_compressCCtx(context_, to.data(), to.size(), from.data(),
                                               from.size(), kCompressionLevel);
    return ZSTD_isError(size) ? 0 : size;
  }

 private:
  static std::vector<ZSTD_CCtx*>& idle() {
    static auto& contexts = *new std::vector<ZSTD_CCtx*>;
    return contexts;
  }
  static inline std::mutex mutex_;
  ZSTD_CCtx* context_;
};

}  // namespace

Hash hashOf(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

bool isZero(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes[0] == std::byte{0} &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

void appendHeader(Bytes& file, const Header& header) {
  std::array<std::byte, kHeaderBytes> bytes;
  std::memcpy(bytes.data(), magicOf(header.kind), kMagicBytes);
  std::byte* at = &bytes[kMagicBytes];
  for (const std::uint64_t word :
       {std::uint64_t{kFormatVersion}, header.store[0], header.store[1], header.record}) {
    put(at, word);
  }
  put(at, hashOf({bytes.data(), at})[0]);
  file.insert(file.end(), bytes.begin(), bytes.end());
}

void appendBlock(Bytes& file, std::span<const std::byte> content, const Hash& hash) {
  const std::size_t start = file.size();
  file.resize(start + kBlockHeaderBytes + ZSTD_compressBound(content.size()));
  const std::span room = std::span(file).subspan(start + kBlockHeaderBytes);
  std::size_t stored = Compressor().compress(content, room);
  if (stored == 0 || stored >= content.size()) {
    stored = content.size();
    std::copy(content.begin(), content.end(), room.begin());
  }
  std::byte* at = &file[start];
  put<std::uint32_t>(at, stored);
  put<std::uint32_t>(at, content.size());
  put(at, hash[0]);
  file.resize(start + kBlockHeaderBytes + stored);
}

std::string contentFileName(const Hash& store) {
  return fmt::format("content-{:016x}{:016x}.data", store[0], store[1]);
}

std::optional<FileKind> kindOfFile(const std::string& path) {
  std::array<std::byte, kMagicBytes> magic;
  const ssize_t size = pread(openForReading(path).descriptor(), magic.data(), kMagicBytes, 0);
  return size == kMagicBytes ? kindWithMagic(magic.data()) : std::nullopt;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::create(const std::string& path) { return openForWriting(path, O_CREAT | O_EXCL); }

File File::openToWrite(const std::string& path) { return openForWriting(path, O_NOFOLLOW); }

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  // Going past `ulimit -f` would kill the application.
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    failWith(EFBIG);
  }
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) failWith(done < 0 ? errno : ENOSPC);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) failWith(errno);
}

BlockReader::BlockReader(const std::string& path) : file_(openForReading(path)) {
  struct stat status{};
  if (file_.descriptor() < 0 || fstat(file_.descriptor(), &status) != 0) failWith(errno);
  if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
  size_ = status.st_size;

  std::array<std::byte, kHeaderBytes> bytes;
  readAt(0, std::span(bytes).first(kMagicBytes));
  const std::optional<FileKind> kind = kindWithMagic(bytes.data());
  if (!kind) {
    throw Error(bytes[0] == std::byte{'{'}
                    ? "it is JSON, as the original Ocelot wrote; capture the launch again"
                    : "it is not a checkpoint, or its first bytes are corrupt");
  }
  readAt(0, bytes);
  const std::byte* at = &bytes[kMagicBytes];
  const auto version = take<std::uint64_t>(at);
  header_ = {*kind, {take<std::uint64_t>(at), take<std::uint64_t>(at)}, take<std::uint64_t>(at)};
  const std::uint64_t checksum = hashOf({bytes.data(), at})[0];
  if (take<std::uint64_t>(at) != checksum)
    throw Error("it is corrupt: its header's checksum is wrong");
  if (version != kFormatVersion) {
    throw Error(fmt::format("it has format version {}, and this Ocelot reads only version {}",
                            version, kFormatVersion));
  }
}

void BlockReader::readAt(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = offset >= size_ ? 0
                                         : pread(file_.descriptor(), bytes.data(), bytes.size(),
                                                 static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) failWith(errno);
    if (done == 0) throw Error(fmt::format("it is truncated: it ends after {} bytes", size_));
    bytes = bytes.subspan(done);
    offset += done;
  }
}

Position BlockReader::skip(Position position) const {
  std::array<std::byte, sizeof(std::uint32_t)> stored;
  readAt(position, stored);
  const std::byte* at = stored.data();
  return position + kBlockHeaderBytes + take<std::uint32_t>(at);
}

Position BlockReader::read(Position position, std::size_t least, std::size_t most,
                           Bytes& content) const {
  const auto require = [position](bool condition, const char* otherwise) {
    if (condition) return;
    throw Error(fmt::format("it is corrupt: the block at byte {} {}", position, otherwise));
  };
  require(position >= kHeaderBytes, "lies in the header");
  std::array<std::byte, kBlockHeaderBytes> header;
  readAt(position, header);
  const std::byte* at = header.data();
  const std::size_t stored = take<std::uint32_t>(at), size = take<std::uint32_t>(at);
  require(size >= least && size <= most && stored <= size, "has the wrong size");
  const Position end = position + kBlockHeaderBytes + stored;
  if (stored != 0) readAt(end - 1, std::span(header).first(1));  // Before room is made for it.

  Bytes compressed(stored < size ? stored : 0);
  if (stored < size) {
    readAt(end - stored, compressed);
    require(ZSTD_getFrameContentSize(compressed.data(), stored) == size, "has the wrong size");
  }
  content.resize(size);
  if (stored == size) {
    readAt(end - stored, content);
  } else {
    require(ZSTD_decompress(content.data(), size, compressed.data(), stored) == size,
            "cannot be decompressed");
  }
  require(hashOf(content)[0] == take<std::uint64_t>(at), "has the wrong checksum");
  return end;
}

}  // namespace ocelot::checkpoint
