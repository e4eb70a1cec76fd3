// The tables of a profile, and the forms that they are written in.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ocelot::profiler {

// How people are shown a value. CSV and JSON have the plain number.
enum class Format : std::uint8_t {
  Text,
  Count,
  Time,  // In nanoseconds.
  Bytes,
  Rate,  // In bytes for each second.
  Percent,
  Ratio,
  Remark,  // Text that the terminal shows below its row.
};

struct Column {
  std::string_view key;      // In CSV and JSON.
  std::string_view heading;  // For people, who do not see a column that has none.
  Format format = Format::Text;
};

struct Cell {
  enum class Kind : std::uint8_t { Empty, Count, Real, Text };

  Cell() = default;
  Cell(std::uint64_t count) : kind(Kind::Count), count(count) {}
  Cell(double real) : kind(Kind::Real), real(real) {}
  Cell(std::string text) : kind(Kind::Text), text(std::move(text)) {}

  bool empty() const { return kind == Kind::Empty; }

  Kind kind = Kind::Empty;
  std::uint64_t count = 0;
  double real = 0;
  std::string text;
};

using Row = std::vector<Cell>;

struct Table {
  std::string_view key, title;
  std::vector<Column> columns;
  std::vector<Row> rows;
};

// Empty if the whole is 0.
Cell ratio(std::uint64_t part, std::uint64_t whole, double scale = 1);
inline Cell percent(std::uint64_t part, std::uint64_t whole) { return ratio(part, whole, 100); }

std::string readable(const Cell& cell, Format format);

// One last row adds up those beyond the limit. A limit of 0 shows all.
std::string terminalText(const Table& table, std::size_t limit);
std::string csvText(const Table& table);
// An array with an object for each row.
std::string jsonText(const Table& table);
// An object with its key, title and headings, and its rows as they are shown.
std::string shownJson(const Table& table, std::size_t limit);
std::string jsonArray(const std::vector<std::string>& texts);

}  // namespace ocelot::profiler
