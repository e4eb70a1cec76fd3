#include <catch2/catch.hpp>
#include <cstring>
#include <filesystem>
#include <random>

#include "support/files.h"
#include "trace/checkpoint/checkpoint_file.h"
#include "trace/checkpoint/checkpoint_folder.h"
#include "trace/checkpoint/elements.h"
#include "trace/checkpoint/encoding.h"

using namespace ocelot;
using namespace ocelot::checkpoint;

namespace {

const std::string kSample = OCELOT_SOURCE_DIR "/tests/checkpoints/version1/walk.checkpoint";

Bytes bytesOf(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

struct Folder {
  Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~Folder() { std::filesystem::remove_all(path); }

  std::string write(const Bytes& bytes) const {
    writeFile(path + "/file", {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return path + "/file";
  }

  std::string path = std::filesystem::temp_directory_path() / "ocelot-test-XXXXXX";
};

Bytes mutated(Bytes bytes, std::mt19937& random) {
  const auto place = bytes.begin() + random() % bytes.size();
  switch (random() % 4) {
    case 0: bytes.erase(place, bytes.end()); break;
    case 1: bytes.erase(place); break;
    case 2: bytes.insert(place, 1 + random() % 9, std::byte{0xff}); break;
    default: *place ^= std::byte{1} << random() % 8;
  }
  return bytes;
}

}  // namespace

TEST_CASE("values are encoded as the format says") {
  const std::vector<ProgramSymbol> symbols{{1, "ab", 300, 1ULL << 63}};
  const Bytes expected = bytesOf(
      "\x01\x01\x02"
      "ab"
      "\xac\x02\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01");
  CHECK(encode(symbols) == expected);
  CHECK(decode<std::vector<ProgramSymbol>>(expected).at(0).size == 1ULL << 63);

  Checkpoint checkpoint;
  checkpoint.outcome.textures = {{7, {{"bias", -3}}}};
  CHECK(decode<Checkpoint>(encode(checkpoint)).outcome.textures.at(0).properties.at(0).value == -3);
}

TEST_CASE("an encoding that lies is refused") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "is cut short"},
      {"\xff\xff\xff\xff\x0f", "longer than what follows"},
      {"\x01\xff\xff\xff\xff\x1f", "'unit' is out of range"},
      {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", "is out of range"},
      {"\x01\x01\x01x\x01\x01\x01", "followed by unknown data"},
  }));
  CHECK_THROWS_WITH(decode<std::vector<ProgramSymbol>>(bytesOf(text)), Catch::Contains(message));
}

TEST_CASE("the sample of version 1 reads as it was written, and is written the same today") {
  const CheckpointFile file(kSample);
  const Checkpoint& checkpoint = file.checkpoint();
  CHECK(checkpoint.setup.kernel == "_Z4walkPiyPKi");
  CHECK(checkpoint.origin.launch == 1);
  CHECK(checkpoint.outcome.textures.size() == 1);
  CHECK_THAT(file.texts().at(0).ptx, Catch::Contains(".entry _Z4walkPiyPKi"));

  const BlockReader blocks(kSample);
  Bytes record;
  blocks.read(blocks.header().record, 1, kMostRecordBytes, record);
  CHECK(encode(checkpoint) == record);
}

TEST_CASE("a damaged file is refused, or says what the intact one does") {
  const Folder folder;
  const Bytes intact = bytesOf(readFile(kSample, kMostRecordBytes));
  const Bytes repacked = CheckpointFile(kSample).packed();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    try {
      const Bytes read = CheckpointFile(folder.write(mutated(intact, random))).packed();
      CHECK(read == repacked);
    } catch (const Unreadable&) {
      ++refused;
    }
  }
  CHECK(refused > 490);
}

TEST_CASE("a damaged record is refused, or encodes to a record that decodes") {
  const Bytes intact = encode(CheckpointFile(kSample).checkpoint());
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::optional<Checkpoint> checkpoint;
    try {
      checkpoint = decode<Checkpoint>(mutated(intact, random));
    } catch (const Error&) {
      ++refused;
    }
    if (checkpoint) REQUIRE(encode(decode<Checkpoint>(encode(*checkpoint))) == encode(*checkpoint));
  }
  CHECK(refused > 1000);
}

TEST_CASE("a later version is named") {
  Bytes bytes = bytesOf(readFile(kSample, kMostRecordBytes));
  bytes[8] = std::byte{2};
  const std::uint64_t checksum = hashOf(std::span(bytes).first(40))[0];
  std::memcpy(&bytes[40], &checksum, sizeof checksum);
  const Folder folder;
  CHECK_THROWS_WITH(CheckpointFile(folder.write(bytes)), Catch::Contains("format version 2"));
}

TEST_CASE("content is stored once, and zeros not at all") {
  const Folder folder;
  CheckpointFolder saved(folder.path + "/c", "");
  const Position first = saved.store(bytesOf("one"));
  CHECK(saved.store(bytesOf("two")) != first);
  CHECK(saved.store(bytesOf("one")) == first);
  CHECK(saved.store(Bytes(1000)) == kZeros);
  Bytes content;
  CheckpointFile(saved.save({})).read(first, 3, content);
  CHECK(content == bytesOf("one"));
}

TEST_CASE("the types of elements come from the kernel's name, or else from its PTX") {
  std::string names;
  for (const ElementType* type : pointeeTypes("_Z1kPKfP7double2P6__halfPjiPPiP4NodeI1aiE")) {
    names += std::string(type != nullptr ? type->name : "-") + ' ';
  }
  CHECK(names == "f32 f64 f16 u32 - b64 - ");
  CHECK(pointeeTypes("plain").empty());
  const std::string ptx =
      ".entry a() { st.global.f32 [x], y; } .entry b() { add.f64 x, y, z; }"
      ".entry c() { st.global.u32 [x], y; }";
  CHECK(guessElementType(ptx, "a").name == "f32");
  CHECK(guessElementType(ptx, "b").name == "f64");
  CHECK(guessElementType(ptx, "c").name == "b32");
  CHECK(elementTypeNamed("f16")->show(0xc100) == "-2.5 (0xc100)");
  CHECK(elementTypeNamed("bf16")->valueOf(0x3fc0) == 1.5);
  CHECK(elementTypeNamed("f64")->valueOf(1) == std::numeric_limits<double>::denorm_min());
  CHECK(elementTypeNamed("s8")->show(0xfe) == "-2");
}
