#include "ptx/debug/sections.h"

#include <algorithm>
#include <cstring>

#include "ptx/syntax/constant.h"

namespace ocelot::ptx::debug {
namespace {

using syntax::Scanner;

class Assembler {
 public:
  explicit Assembler(const Module& module) : module_(module) {}

  Sections assemble() {
    syntax::Bookmark start{module_.text().data()};
    for (const std::string_view annotation : module_.annotations()) {
      if (!annotation.starts_with(".section")) continue;
      start = {annotation.data(), start.line + static_cast<std::uint32_t>(std::count(
                                                   start.position, annotation.data(), '\n'))};
      Scanner scanner(module_.text(), module_.name(), start);
      scanner.acceptDotted("section");
      if (Section* const section = sectionNamed(scanner.acceptDotted())) read(scanner, *section);
    }
    for (const Use& use : uses_) resolve(use);
    return std::move(sections_);
  }

 private:
  // `label - subtracted`, to be added to the number at a place.
  struct Use {
    Section* section;
    std::uint64_t offset;
    unsigned size;
    std::string_view label, subtracted;
  };

  Section* sectionNamed(std::string_view name) {
    return name == "debug_info"     ? &sections_.info
           : name == "debug_abbrev" ? &sections_.abbreviations
           : name == "debug_str"    ? &sections_.strings
           : name == "debug_loc"    ? &sections_.locations
           : name == "debug_ranges" ? &sections_.ranges
                                    : nullptr;
  }

  void read(Scanner& scanner, Section& section) {
    constexpr std::string_view kExpected = "a label, .b8, .b16, .b32 or .b64";
    scanner.expect('{');
    while (!scanner.accept('}')) {
      if (scanner.peek() != '.') {
        labels_[scanner.expectName(kExpected)] = section.bytes.size();
        scanner.expect(':');
        continue;
      }
      const std::string_view word = scanner.acceptDotted();
      const unsigned size = word == "b8" ? 1 : word == "b16" ? 2 : word == "b32" ? 4 : 8;
      if (size == 8 && word != "b64") scanner.failAtDotted(word, kExpected);
      do {
        readValue(scanner, section, size);
      } while (scanner.accept(','));
    }
  }

  void readValue(Scanner& scanner, Section& section, unsigned size) {
    std::uint64_t value = 0;
    if (!scanner.acceptDotted().empty()) {
      value = syntax::parseOffset(scanner);  // From the start of a section.
    } else if (const std::string_view label = scanner.acceptName(); label.empty()) {
      value = syntax::parseInteger(scanner, "a number or a label");
    } else {
      const char* const behind = scanner.position();
      const std::string_view subtracted = scanner.accept('-') ? scanner.acceptName() : "";
      if (subtracted.empty()) scanner.rewind(behind);
      value = syntax::parseOffset(scanner);
      uses_.push_back({&section, section.bytes.size(), size, label, subtracted});
    }
    section.bytes.append(reinterpret_cast<const char*>(&value), size);
  }

  void resolve(const Use& use) {
    const auto label = labels_.find(use.label), subtracted = labels_.find(use.subtracted);
    if (label == labels_.end()) {
      use.section->symbols[use.offset] = use.label;
      return;
    }
    char* const place = use.section->bytes.data() + use.offset;
    std::uint64_t value = 0;
    std::memcpy(&value, place, use.size);
    value += label->second - (subtracted != labels_.end() ? subtracted->second : 0);
    std::memcpy(place, &value, use.size);
  }

  const Module& module_;
  Sections sections_;
  std::map<std::string_view, std::uint64_t> labels_;
  std::vector<Use> uses_;
};

}  // namespace

Sections assembleSections(const Module& module) { return Assembler(module).assemble(); }

}  // namespace ocelot::ptx::debug
