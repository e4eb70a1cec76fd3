#include "tools/profile/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "support/quoting.h"
#include "support/text.h"
#include "tools/columns.h"

namespace ocelot::profiler {
namespace {

constexpr std::size_t kLongestName = 110, kLongestRemark = 300;

// With at least three digits, in the largest unit that leaves one before the point.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.95 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() ? 0 : value < 99.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

std::string plain(const Cell& cell, std::string (*quote)(std::string_view), std::string_view none) {
  switch (cell.kind) {
    case Cell::Kind::Count: return std::to_string(cell.count);
    case Cell::Kind::Real: return fmt::format("{:.9g}", cell.real);
    case Cell::Kind::Text: return quote(cell.text);
    default: return std::string(none);
  }
}

Row sumOf(const Table& table, std::span<const Row> rows) {
  constexpr std::string_view kAdded[] = {"percent", "nanoseconds", "calls", "warpInstructions",
                                         "waste"};
  Row sum(table.columns.size());
  Cell* name = nullptr;
  for (std::size_t i = 0; i < sum.size(); ++i) {
    const auto& [key, heading, format] = table.columns[i];
    if (format == Format::Text && !heading.empty()) name = &sum[i];
    if (std::ranges::count(kAdded, key) == 0) continue;
    for (const Row& row : rows) {
      sum[i].kind = row[i].kind;
      sum[i].count += row[i].count;
      sum[i].real += row[i].real;
    }
  }
  if (name != nullptr) *name = fmt::format("({} more)", rows.size());
  return sum;
}

// The headings, and then the rows. Columns that are empty throughout are left out.
struct Shown {
  std::vector<Format> formats;
  std::vector<std::vector<std::string>> rows;
};

Shown show(const Table& table, std::size_t limit) {
  std::span<const Row> rows = table.rows;
  Row rest;
  if (limit != 0 && rows.size() > limit + 1) {
    rest = sumOf(table, rows.subspan(limit));
    rows = rows.first(limit);
  }
  Shown shown;
  shown.rows.resize(1 + rows.size() + (rest.empty() ? 0 : 1));
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const auto& [key, heading, format] = table.columns[i];
    if (heading.empty() ||
        std::ranges::all_of(rows, [&](const Row& row) { return row[i].empty(); })) {
      continue;
    }
    shown.formats.push_back(format);
    shown.rows.front().emplace_back(heading);
    for (std::size_t r = 0; r < rows.size(); ++r)
      shown.rows[r + 1].push_back(readable(rows[r][i], format));
    if (!rest.empty())
      shown.rows.back().push_back(rest[i].empty() ? "" : readable(rest[i], format));
  }
  return shown;
}

bool isNumber(Format format) { return format != Format::Text && format != Format::Remark; }

}  // namespace

Cell ratio(std::uint64_t part, std::uint64_t whole, double scale) {
  if (whole == 0) return {};
  return scale * static_cast<double>(part) / static_cast<double>(whole);
}

std::string readable(const Cell& cell, Format format) {
  if (cell.kind == Cell::Kind::Text) return cell.text;
  if (cell.empty()) return isNumber(format) ? "-" : "";
  const double value = static_cast<double>(cell.count) + cell.real;
  switch (format) {
    case Format::Time: return scaled(value, {"ns", "us", "ms", "s"});
    case Format::Bytes: return scaled(value, {"B", "kB", "MB", "GB", "TB"});
    case Format::Rate: return scaled(value, {"B/s", "kB/s", "MB/s", "GB/s"});
    case Format::Percent: return fmt::format("{:.1f}%", value);
    case Format::Ratio: return fmt::format("{:.1f}", value);
    default: return std::to_string(cell.count);
  }
}

std::string terminalText(const Table& table, std::size_t limit) {
  const Shown shown = show(table, limit);
  std::vector<bool> toRight;
  for (const Format format : shown.formats) {
    if (format != Format::Remark) toRight.push_back(isNumber(format));
  }
  std::vector<std::vector<std::string>> cells(shown.rows.size());
  std::vector<std::string> remarks(shown.rows.size());
  for (std::size_t r = 0; r < shown.rows.size(); ++r) {
    for (std::size_t i = 0; i < shown.formats.size(); ++i) {
      const std::string& text = shown.rows[r][i];
      if (shown.formats[i] != Format::Remark) {
        cells[r].push_back(printable(text, kLongestName));
      } else if (r != 0 && !text.empty()) {
        remarks[r] += "\n      " + printable(text, kLongestRemark);
      }
    }
  }
  std::string text(table.title);
  const std::vector<std::string> lines = tools::alignedLines(cells, toRight);
  for (std::size_t r = 0; r < lines.size(); ++r) text += '\n' + lines[r] + remarks[r];
  return text;
}

std::string csvText(const Table& table) {
  std::string text;
  for (const Column& column : table.columns) (text += column.key) += ',';
  text.back() = '\n';
  for (const Row& row : table.rows) {
    for (const Cell& cell : row) (text += plain(cell, csvField, "")) += ',';
    text.back() = '\n';
  }
  return text;
}

std::string jsonText(const Table& table) {
  std::string text = "[";
  for (const Row& row : table.rows) {
    text += &row == table.rows.data() ? "\n  {" : ",\n  {";
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += fmt::format("{}\"{}\": {}", i == 0 ? "" : ", ", table.columns[i].key,
                          plain(row[i], jsonString, "null"));
    }
    text += '}';
  }
  return text + ']';
}

std::string shownJson(const Table& table, std::size_t limit) {
  const Shown shown = show(table, limit);
  std::vector<std::string> kinds, rows;
  for (const Format format : shown.formats)
    kinds.emplace_back(isNumber(format) ? "number" : format == Format::Text ? "text" : "remark");
  for (const std::vector<std::string>& row : shown.rows) rows.push_back(jsonArray(row));
  return fmt::format(R"({{"key": "{}", "title": "{}", "kinds": {}, "rows": [{}]}})", table.key,
                     table.title, jsonArray(kinds), joined(rows));
}

std::string jsonArray(const std::vector<std::string>& texts) {
  std::vector<std::string> literals;
  literals.reserve(texts.size());
  for (const std::string& text : texts) literals.push_back(jsonString(text));
  return '[' + joined(literals) + ']';
}

}  // namespace ocelot::profiler
