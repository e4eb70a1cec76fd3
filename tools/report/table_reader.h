// Reads one CSV file of the stock generators. A fault throws Error, with the file and the row.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "trace/metrics/tables.h"

namespace ocelot::tools {

class TableReader {
 public:
  using Row = std::vector<std::string>;

  TableReader(const metrics::Table& table, const std::string& path);

  // A last row with no line end is still being written, and is left out.
  bool next(Row& row);
  // For a field of the last row.
  std::uint64_t number(std::string_view text) const;

 private:
  [[noreturn]] void fail(std::string_view problem) const;
  bool readRow(Row& row);

  const std::string path_;
  std::ifstream file_;
  const Row names_;
  std::size_t rows_ = 0;
};

}  // namespace ocelot::tools
