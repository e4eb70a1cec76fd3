#include "tools/report/table_reader.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "support/diagnostics.h"
#include "support/number_text.h"
#include "support/text.h"

namespace ocelot::tools {
namespace {

constexpr std::size_t kLongestRow = std::size_t{16} << 20;

}  // namespace

TableReader::TableReader(const metrics::Table& table, const std::string& path)
    : path_(path), file_(path, std::ios::binary), names_(metrics::columnNames(table)) {
  if (!file_) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  Row header;
  if (readRow(header) && header.front().starts_with(kByteOrderMark))
    header.front().erase(0, kByteOrderMark.size());
  if (header != names_) fail("expected the columns " + joined(names_));
}

bool TableReader::next(Row& row) {
  do {
    if (!readRow(row)) return false;
  } while (row == Row{""});
  if (row.size() != names_.size()) fail("expected " + counted(names_.size(), "field"));
  for (std::string& field : row) field.erase(0, field.starts_with('\'') ? 1 : 0);
  return true;
}

std::uint64_t TableReader::number(std::string_view text) const {
  const bool isHex = text.starts_with("0x");
  const auto value = numberIn<std::uint64_t>(text.substr(isHex ? 2 : 0), isHex ? 16 : 10);
  if (!value) fail(fmt::format("expected a number but found '{}'", printable(text, 40)));
  return *value;
}

void TableReader::fail(std::string_view problem) const {
  throw Error(fmt::format("{}: row {}: {}", path_, rows_, problem));
}

bool TableReader::readRow(Row& row) {
  row.assign(1, "");
  ++rows_;
  bool quoted = false;
  char c = 0, previous = 0;
  for (std::size_t length = 0; file_.get(c); previous = c) {
    if (++length > kLongestRow) fail("it is too long");
    if (c == '"') {
      quoted = !quoted;
      if (quoted && previous == '"') row.back() += c;
    } else if (!quoted && c == '\n') {
      return true;
    } else if (!quoted && c == ',') {
      row.emplace_back();
    } else if (quoted || c != '\r') {
      row.back() += c;
    }
  }
  return false;
}

}  // namespace ocelot::tools
