// The order of the fields here is the format. A change needs a new kFormatVersion.
#include "trace/checkpoint/encoding.h"

#include <algorithm>
#include <array>

#include "trace/checkpoint/archives.h"
#include "trace/checkpoint/checkpoint.h"
#include "trace/checkpoint/replay.h"

#define FIELD(name) boost::serialization::make_nvp(#name, value.name)
#define SERIALIZE(Type)    \
  template <class Archive> \
  void serialize(Archive& archive, Type& value, unsigned)

namespace {

using ocelot::AllocationKind;
using ocelot::Lifetime;

// Any other kind is saved as the first.
constexpr std::array kKinds{AllocationKind::Device,   AllocationKind::Managed,
                            AllocationKind::Pinned,   AllocationKind::Registered,
                            AllocationKind::Variable, AllocationKind::Constant,
                            AllocationKind::Heap};
constexpr std::array kLifetimes{Lifetime::Throughout, Lifetime::Allocated, Lifetime::Freed,
                                Lifetime::FreedEarlier};

// Saves an enumerator as its place in a table, so that the enumeration is free to change.
template <class Archive, class Enum, std::size_t Count>
void serializeChoice(Archive& archive, const boost::serialization::nvp<Enum>& field,
                     const std::array<Enum, Count>& table) {
  std::size_t index = (std::ranges::find(table, field.value()) - table.begin()) % Count;
  archive& boost::serialization::make_nvp(field.name(), index);
  if constexpr (Archive::is_loading::value) {
    archive.require(index < Count, "has an unknown value");
    field.value() = table[index];
  }
}

}  // namespace

// clang-format off
namespace ocelot {

SERIALIZE(Dim3) { archive & FIELD(x) & FIELD(y) & FIELD(z); }
SERIALIZE(MemoryRange) { archive & FIELD(offset) & FIELD(size); }
SERIALIZE(ProgramText) { archive & FIELD(name) & FIELD(ptx); }
SERIALIZE(ProgramSymbol) { archive & FIELD(unit) & FIELD(name) & FIELD(address) & FIELD(size); }
SERIALIZE(TextureInfo::Property) { archive & FIELD(name) & FIELD(value); }
SERIALIZE(TextureInfo) { archive & FIELD(handle) & FIELD(properties); }
SERIALIZE(HeapCall) { archive & FIELD(block) & FIELD(thread) & FIELD(size) & FIELD(address); }

SERIALIZE(LaunchSetup) {
  archive & FIELD(kernel) & FIELD(unit) & FIELD(grid) & FIELD(block) & FIELD(cluster)
          & FIELD(dynamicSharedBytes) & FIELD(cooperative) & FIELD(parameters)
          & FIELD(parameterLayout) & FIELD(stackBytes) & FIELD(heapBytes) & FIELD(pendingLaunches);
}

SERIALIZE(LaunchOutcome) {
  archive & FIELD(failure) & FIELD(nanoseconds) & FIELD(textures) & FIELD(heapCalls)
          & FIELD(obstacle) & FIELD(doubt);
}

namespace checkpoint {

SERIALIZE(Piece) { archive & FIELD(ranges) & FIELD(before) & FIELD(after); }
SERIALIZE(Blob) { archive & FIELD(size) & FIELD(blocks); }

SERIALIZE(Buffer) {
  archive & FIELD(address) & FIELD(size);
  serializeChoice(archive, FIELD(kind), kKinds);
  archive & FIELD(name) & FIELD(readOnly);
  serializeChoice(archive, FIELD(lifetime), kLifetimes);
  archive & FIELD(aliasOf) & FIELD(pieces);
}

SERIALIZE(Origin) {
  archive & FIELD(application) & FIELD(device) & FIELD(launch) & FIELD(workers) & FIELD(seed);
}

SERIALIZE(Checkpoint) {
  archive & FIELD(origin) & FIELD(setup) & FIELD(texts) & FIELD(symbols) & FIELD(buffers)
          & FIELD(outcome);
}

// This one only travels between processes, and may change.
SERIALIZE(Verdict) {
  archive & FIELD(status) & FIELD(kernel) & FIELD(launch) & FIELD(reasons) & FIELD(output)
          & FIELD(substituted) & FIELD(failedAsRecorded) & FIELD(findings) & FIELD(nanoseconds);
}
// clang-format on

template <class T>
std::vector<std::byte> encode(const T& value) {
  OutputArchive archive;
  archive.save(value);
  return std::move(archive.bytes);
}

template <class T>
T decode(std::span<const std::byte> bytes) {
  InputArchive archive(bytes);
  T value;
  archive.load(value);
  archive.require(archive.atEnd(), "is followed by unknown data");
  return value;
}

#define INSTANTIATE(Type)                              \
  template std::vector<std::byte> encode(const Type&); \
  template Type decode<Type>(std::span<const std::byte>)

INSTANTIATE(Checkpoint);
INSTANTIATE(Verdict);
INSTANTIATE(std::vector<ProgramText>);
INSTANTIATE(std::vector<ProgramSymbol>);

}  // namespace checkpoint
}  // namespace ocelot
