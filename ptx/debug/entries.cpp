#include "ptx/debug/entries.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>

#include "ptx/limits.h"

namespace ocelot::ptx::debug {
namespace {

using Kind = Attribute::Kind;

constexpr std::size_t kMostAttributes = 64;
constexpr unsigned kMostOrigins = 8;

struct Abbreviation {
  std::uint32_t tag;
  bool hasChildren;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> namesAndForms;
};
using Abbreviations = std::map<std::uint64_t, Abbreviation>;

Abbreviations readAbbreviations(Cursor cursor) {
  Abbreviations table;
  while (const std::uint64_t code = cursor.number()) {
    Abbreviation& added = table[code] = {static_cast<std::uint32_t>(cursor.number()),
                                         cursor.fixed<std::uint8_t>() != 0};
    for (;;) {
      const std::uint64_t name = cursor.number(), form = cursor.number();
      if (name == 0 && form == 0) break;
      if (added.namesAndForms.size() == kMostAttributes) {
        throw Error(fmt::format("an entry has more than {} attributes", kMostAttributes));
      }
      added.namesAndForms.emplace_back(name, form);
    }
  }
  return table;
}

class UnitReader {
 public:
  UnitReader(const Sections& sections, Cursor& units)
      : sections_(sections), start_(units.at()), unit_(units.take(units.fixed<std::uint32_t>())) {}

  void read(std::vector<Entry>& entries, std::map<std::uint32_t, Abbreviations>& tables) {
    version_ = unit_.fixed<std::uint16_t>();
    if (version_ < 2 || version_ > 4) {
      throw Error(fmt::format("it is DWARF {}, and only 2 to 4 can be read", version_));
    }
    const auto [table, isNew] = tables.try_emplace(unit_.fixed<std::uint32_t>());
    if (isNew) table->second = readAbbreviations(sections_.abbreviations.from(table->first));
    if (unit_.fixed<std::uint8_t>() != sizeof(std::uint64_t)) {
      throw Error("its addresses do not have 64 bits");
    }
    while (!unit_.atEnd()) readEntry(entries, table->second);
  }

 private:
  void readEntry(std::vector<Entry>& entries, const Abbreviations& table) {
    const std::uint64_t offset = unit_.at(), code = unit_.number();
    if (code == 0) {
      if (!open_.empty()) open_.pop_back();
      return;
    }
    const auto found = table.find(code);
    if (found == table.end()) {
      throw Error(fmt::format("the entry at offset {} has an unknown abbreviation", offset));
    }
    const Abbreviation& abbreviation = found->second;
    Entry entry{offset, abbreviation.tag, open_.empty() ? Instruction::kNone : open_.back()};
    entry.attributes.reserve(abbreviation.namesAndForms.size());
    for (const auto& [name, form] : abbreviation.namesAndForms) {
      entry.attributes.emplace_back(readValue(form)).name = static_cast<std::uint32_t>(name);
    }
    if (!open_.empty()) entries[open_.back()].children.push_back(sizeOf(entries));
    if (abbreviation.hasChildren) open_.push_back(sizeOf(entries));
    if (open_.size() > kDeepestBlock) {
      throw Error(fmt::format("its entries are nested more than {} deep", kDeepestBlock));
    }
    entries.push_back(std::move(entry));
  }

  Attribute readValue(std::uint64_t form) {
    const auto as = [](Kind kind, std::uint64_t value, std::string_view text = {}) {
      return Attribute{0, kind, value, text};
    };
    const auto block = [&](std::uint64_t size) {
      const std::uint64_t offset = unit_.at();
      return as(Kind::Block, offset, unit_.bytes(size));
    };
    switch (form) {
      case DW_FORM_addr: {
        const std::string_view symbol = sections_.info.symbolAt(unit_.at());
        return as(Kind::Address, unit_.fixed<std::uint64_t>(), symbol);
      }
      case DW_FORM_flag:
      case DW_FORM_data1: return as(Kind::Unsigned, unit_.fixed<std::uint8_t>());
      case DW_FORM_data2: return as(Kind::Unsigned, unit_.fixed<std::uint16_t>());
      case DW_FORM_sec_offset:
      case DW_FORM_data4: return as(Kind::Unsigned, unit_.fixed<std::uint32_t>());
      case DW_FORM_data8: return as(Kind::Unsigned, unit_.fixed<std::uint64_t>());
      case DW_FORM_udata: return as(Kind::Unsigned, unit_.number());
      case DW_FORM_sdata: return as(Kind::Signed, unit_.number(true));
      case DW_FORM_flag_present: return as(Kind::Unsigned, 1);
      case DW_FORM_string: return as(Kind::Text, 0, unit_.text());
      case DW_FORM_strp:
        return as(Kind::Text, 0, sections_.strings.from(unit_.fixed<std::uint32_t>()).text());
      case DW_FORM_block1: return block(unit_.fixed<std::uint8_t>());
      case DW_FORM_block2: return block(unit_.fixed<std::uint16_t>());
      case DW_FORM_block4: return block(unit_.fixed<std::uint32_t>());
      case DW_FORM_block:
      case DW_FORM_exprloc: return block(unit_.number());
      case DW_FORM_ref1: return as(Kind::Reference, start_ + unit_.fixed<std::uint8_t>());
      case DW_FORM_ref2: return as(Kind::Reference, start_ + unit_.fixed<std::uint16_t>());
      case DW_FORM_ref4: return as(Kind::Reference, start_ + unit_.fixed<std::uint32_t>());
      case DW_FORM_ref8: return as(Kind::Reference, start_ + unit_.fixed<std::uint64_t>());
      case DW_FORM_ref_udata: return as(Kind::Reference, start_ + unit_.number());
      case DW_FORM_ref_addr:
        return as(Kind::Reference,
                  version_ == 2 ? unit_.fixed<std::uint64_t>() : unit_.fixed<std::uint32_t>());
      default: throw Error(fmt::format("an attribute has the unknown form {:#x}", form));
    }
  }

  const Sections& sections_;
  const std::uint64_t start_;
  Cursor unit_;
  unsigned version_ = 0;
  std::vector<std::uint32_t> open_;
};

}  // namespace

Entries::Entries(const Sections& sections) {
  std::map<std::uint32_t, Abbreviations> tables;
  for (Cursor units = sections.info.from(0); !units.atEnd();) {
    UnitReader(sections, units).read(entries_, tables);
  }
  for (Entry& entry : entries_) {
    for (Attribute& attribute : entry.attributes) {
      if (attribute.kind != Kind::Reference || attribute.name == DW_AT_sibling) continue;
      const auto target = std::ranges::lower_bound(entries_, attribute.value, {}, &Entry::offset);
      if (target == entries_.end() || target->offset != attribute.value) {
        throw Error(fmt::format("the entry at offset {} refers to no entry", entry.offset));
      }
      attribute.value = target - entries_.begin();
    }
  }
}

const Attribute* Entries::own(const Entry& entry, std::uint32_t name) {
  const auto found = std::ranges::find(entry.attributes, name, &Attribute::name);
  return found != entry.attributes.end() ? &*found : nullptr;
}

const Attribute* Entries::find(const Entry& entry, std::uint32_t name) const {
  const Entry* holder = &entry;
  for (unsigned i = 0; i < kMostOrigins; ++i) {
    if (const Attribute* found = own(*holder, name)) return found;
    const Attribute* origin = own(*holder, DW_AT_abstract_origin);
    if (origin == nullptr) origin = own(*holder, DW_AT_specification);
    if (origin == nullptr || origin->kind != Kind::Reference) break;
    holder = &entries_[origin->value];
  }
  return nullptr;
}

std::uint64_t Entries::number(const Entry& entry, std::uint32_t name) const {
  const Attribute* const found = find(entry, name);
  const bool isNumber =
      found != nullptr && (found->kind == Kind::Unsigned || found->kind == Kind::Signed);
  return isNumber ? found->value : 0;
}

std::string_view Entries::text(const Entry& entry, std::uint32_t name) const {
  const Attribute* const found = find(entry, name);
  return found != nullptr && found->kind == Kind::Text ? found->text : std::string_view();
}

}  // namespace ocelot::ptx::debug
