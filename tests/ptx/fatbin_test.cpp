#include "ptx/fatbin.h"

#include <elf.h>
#include <lz4.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <array>
#include <catch2/catch.hpp>
#include <random>

#include "ptx/container/entry.h"
#include "ptx/container/line_table.h"

namespace ocelot::ptx::test {
namespace {

using Catch::Contains;
using container::EntryHeader;
using namespace std::string_literals;
using Strings = std::vector<std::string>;

struct Wrapper {
  std::uint32_t magic = 0x466243b1, version;
  const void *fatbin, *objects;
};

template <typename T>
std::string bytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string packed(const std::string& plain, std::uint64_t flags) {
  std::string out(plain.size() + 100, '\0');
  if (flags & EntryHeader::kZstd) {
    return out.substr(0, ZSTD_compress(out.data(), out.size(), plain.data(), plain.size(), 1));
  }
  if (!(flags & EntryHeader::kLz4)) return plain;
  return out.substr(0,
                    LZ4_compress_default(plain.data(), out.data(), static_cast<int>(plain.size()),
                                         static_cast<int>(out.size())));
}

std::string entry(const std::string& plain, EntryHeader header) {
  std::string payload = packed(plain, header.flags);
  header.compressedBytes = static_cast<std::uint32_t>(payload.size());
  payload.resize((payload.size() + 7) / 8 * 8);
  header.headerBytes = sizeof header;
  header.payloadBytes = payload.size();
  if (header.plainBytes == 0) header.plainBytes = plain.size();
  return bytesOf(header) + payload;
}

std::string ptx(const std::string& text, std::uint32_t architecture = 90, std::uint64_t flags = 0,
                std::uint64_t statedSize = 0) {
  return entry(text + '\0', {.kind = EntryHeader::kPtx,
                             .architecture = architecture,
                             .flags = flags,
                             .plainBytes = statedSize});
}

std::string fatbin(const std::string& entries) {
  return bytesOf(container::FatbinHeader{0xba55ed50, 1, 16, entries.size()}) + entries;
}

std::string elf(std::uint16_t machine, std::vector<std::pair<std::string, std::string>> sections) {
  sections.insert(sections.begin(), {{"", ""}, {".shstrtab", ""}});
  for (const auto& section : sections) sections[1].second += section.first + '\0';
  std::string contents, table;
  std::uint32_t name = 0;
  for (const auto& [title, bytes] : sections) {
    table += bytesOf(Elf64_Shdr{.sh_name = name,
                                .sh_type = SHT_PROGBITS,
                                .sh_offset = sizeof(Elf64_Ehdr) + contents.size(),
                                .sh_size = bytes.size()});
    name += static_cast<std::uint32_t>(title.size() + 1);
    contents += bytes;
  }
  return bytesOf(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                            .e_machine = machine,
                            .e_shoff = sizeof(Elf64_Ehdr) + contents.size(),
                            .e_shnum = static_cast<std::uint16_t>(sections.size()),
                            .e_shstrndx = 1}) +
         contents + table;
}

std::string machineCode(const std::string& kernel) {
  const std::string cubin =
      kernel.empty() ? elf(EM_CUDA, {})
                     : elf(EM_CUDA, {{".text." + kernel, "code"}, {".nv.constant0." + kernel, ""}});
  return entry(cubin, {.kind = EntryHeader::kCubin, .architecture = 90});
}

Strings textsOf(const std::vector<PtxText>& texts) {
  Strings strings;
  for (const PtxText& text : texts) strings.push_back(text.text);
  return strings;
}

Strings fromImage(const void* image) { return textsOf(extractFromImage(image)); }

std::vector<Strings> fromFile(const std::string& contents) {
  std::vector<Strings> programs;
  for (const auto& texts : extractFromFile(std::as_bytes(std::span(contents)), "file")) {
    programs.push_back(textsOf(texts));
  }
  return programs;
}

std::string executable() {
  return elf(
      EM_X86_64,
      {{".nv_fatbin", fatbin(machineCode("linked")) + fatbin(machineCode("")) +
                          std::string(8, '\0') + fatbin(ptx("whole", 75, EntryHeader::kLz4))},
       {"__nv_relfatbin", fatbin(ptx("linked", 75, EntryHeader::kZstd)) + fatbin(ptx("b"))}});
}

std::string sized(const std::string& bytes) {
  return bytesOf(static_cast<std::uint32_t>(bytes.size())) + bytes;
}

// The table of one function, and its relocation.
std::pair<std::string, std::string> lineTable(const std::string& files, const std::string& rows) {
  const std::string start =
      "\2\0"s + sized("\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1"s + files) + "\0\x09\2"s;
  return {sized(start + std::string(8, '\0') + rows + "\0\1\1"s),
          bytesOf(Elf64_Rel{4 + start.size(), ELF64_R_INFO(7, 2)})};
}

// PTX line 3 is at address 0, which is line 8. Line 6 is at 16: line 2, inlined at line 8.
std::pair<std::string, std::string> sourceLines() {
  return lineTable("/d\0\0a\".cu\0\1\0\0\0"s, "\3\7\1\2\x10\0\3\x90\1\0\3\x7a\1"s);
}

std::string cubinWithLines() {
  const auto [toPtx, ptxRelocation] = lineTable("\0\0"s, "\3\2\1\2\x10\3\3\1");
  const auto [toSource, sourceRelocation] = sourceLines();
  return elf(EM_CUDA, {{".nv_debug_ptx_txt", "{\0\0first;\0\0removed;\0second;"s},
                       {".nv_debug_line_sass", toPtx},
                       {".rel.nv_debug_line_sass", ptxRelocation},
                       {".debug_line", toSource},
                       {".rel.debug_line", sourceRelocation},
                       {".debug_str", "f"}});
}

}  // namespace

TEST_CASE("PTX is read plain and compressed, and through its wrapper") {
  const std::string text(300000, 'x');
  for (const std::uint64_t flags : {std::uint64_t{0}, EntryHeader::kLz4, EntryHeader::kZstd}) {
    const std::string image = fatbin(machineCode("k") + ptx(text, 90, flags));
    const Wrapper wrapper{.version = 1, .fatbin = image.data()};
    CHECK((fromImage(&wrapper) == Strings{text}));
  }
  CHECK(fromImage(".version 9.0") == Strings{".version 9.0"});
  CHECK(fromFile(".version 9.0") == std::vector<Strings>{{".version 9.0"}});
}

TEST_CASE("the PTX that suits sm_90a best is picked") {
  const std::string newer =
      ptx("120", 120) + ptx("100a", 100, EntryHeader::kArchitectureSpecific) + ptx("100", 100);
  const std::string older = ptx("75", 75) + ptx("80", 80);
  const std::string ours = ptx("90") + ptx("90a", 90, EntryHeader::kArchitectureSpecific);
  CHECK(fromImage(fatbin(newer).data()) == Strings{"100"});
  CHECK(fromImage(fatbin(newer + older).data()) == Strings{"80"});
  CHECK(fromImage(fatbin(older + ours + newer).data()) == Strings{"90a"});
}

TEST_CASE("a relocatable program gives the PTX of each object") {
  const std::string linked = fatbin(machineCode("k")), a = fatbin(ptx("a")), b = fatbin(ptx("b"));
  const std::array<const void*, 3> objects{a.data(), b.data(), nullptr};
  const Wrapper wrapper{.version = 2, .fatbin = linked.data(), .objects = objects.data()};
  CHECK(fromImage(&wrapper) == Strings{"a", "b"});
  CHECK(fromFile(executable()) == std::vector<Strings>{{"whole"}, {"linked", "b"}});
}

TEST_CASE("a static library gives the PTX of its members") {
  const std::string object = elf(EM_X86_64, {{"__nv_relfatbin", fatbin(ptx("a"))}});
  std::string member = std::string(48, ' ') + std::to_string(object.size());
  member.resize(60, ' ');
  member += object + std::string(object.size() % 2, '\n');
  CHECK(fromFile("!<arch>\n" + member + member) == std::vector<Strings>{{"a", "a"}});
}

TEST_CASE("machine code gives the PTX that it embeds, or says which flag adds it") {
  const std::string cubin =
      elf(EM_CUDA,
          {{".text.k", "code"}, {".nv_debug_ptx_txt.1", "a\0b"s}, {".nv_debug_ptx_txt.2", "c"}});
  CHECK(fromImage(cubin.data()) == Strings{"a\nb", "c"});
  CHECK(
      fromFile(fatbin(entry(cubin, {.kind = EntryHeader::kCubin, .flags = EntryHeader::kZstd}))) ==
      std::vector<Strings>{{"a\nb", "c"}});
  CHECK(fromImage(fatbin(machineCode("")).data()).empty());
  CHECK_THROWS_AS(fromImage(fatbin(machineCode("k")).data()), NoPtxError);
  CHECK_THROWS_WITH(
      fromFile(elf(EM_X86_64, {{".nv_fatbin", fatbin(machineCode("_Z1kv"))},
                               {"__nv_relfatbin", fatbin(ptx("other"))}})),
      Contains("file: k() is there as machine code only") && Contains("code=compute_90"));
  CHECK_THROWS_WITH(fromFile(elf(EM_X86_64, {})), "file: it has no CUDA device code");
}

TEST_CASE("embedded PTX gets its source lines back, and keeps its own") {
  CHECK(fromImage(cubinWithLines().data()) ==
        Strings{"{\n.loc 1 8 0 \nfirst;\n"
                ".loc 1 8 0 .loc 1 2 0, function_name $L__cubin_names+0, inlined_at 1 8 0 \n"
                "removed;\nsecond;\n.file 1 \"/d/a\\042.cu\"\n"
                ".section .debug_str { $L__cubin_names: .b8 102,0 }\n"});
}

TEST_CASE("a damaged line table is read or refused") {
  std::mt19937 random(1);
  std::size_t refused = 0;
  for (int round = 0; round < 10000; ++round) {
    std::string table = sourceLines().first;
    const std::size_t at = random() % table.size();
    table[at] = static_cast<char>(random());
    try {
      container::readLineTable(container::Bytes(table));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 1000 && refused < 9000));
}

TEST_CASE("an image that lies about a size is refused") {
  for (const std::uint64_t flags : {EntryHeader::kLz4, EntryHeader::kZstd}) {
    for (const std::uint64_t size : {2, 6, 1 << 30}) {
      CHECK_THROWS_WITH(fromFile(fatbin(ptx("text", 90, flags, size))),
                        Contains("does not unpack"));
    }
    CHECK_THROWS_WITH(fromFile(fatbin(ptx("text", 90, flags, ~0ULL))), Contains("the limit is"));
  }
  const std::string vast = bytesOf(container::FatbinHeader{0xba55ed50, 1, 16, 1ULL << 39});
  // Only the end of a mapping can tell, and the heap's may be far away.
  const std::size_t page = getpagesize();
  auto* const pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(pages + page, page);
  vast.copy(pages, vast.size());
  CHECK_THROWS_WITH(fromImage(pages), Contains("lies past the end"));
  munmap(pages, page);
}

TEST_CASE("a damaged file is read or refused") {
  const std::string whole = executable();
  for (std::size_t size = 4; size < whole.size(); ++size) {
    REQUIRE_THROWS_AS(fromFile(whole.substr(0, size)), Error);
  }
  std::mt19937 random(1);
  std::size_t refused = 0;
  for (int round = 0; round < 10000; ++round) {
    std::string file = whole;
    const std::size_t at = random() % file.size();
    file[at] = static_cast<char>(random());
    try {
      fromFile(file);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}

}  // namespace ocelot::ptx::test
