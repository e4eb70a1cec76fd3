#include "tools/report/metrics_report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/configuration.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/kernel_names.h"
#include "support/path_pattern.h"
#include "support/text.h"
#include "tools/columns.h"
#include "tools/report/table_reader.h"
#include "trace/metrics/tables.h"

namespace ocelot::tools {
namespace {

using metrics::Table;
using Row = TableReader::Row;

constexpr std::size_t kLongestCell = 100;
// A log is printed in pieces, each with columns as wide as it needs.
constexpr std::size_t kRowsAtOnce = 10000;

std::size_t indexOf(const Row& names, std::string_view name) {
  return std::ranges::find(names, name) - names.begin();
}

std::string cellOf(std::string_view column, const std::string& value) {
  if (column == "source") return printable(baseName(value), kLongestCell);
  if (column == "kernel" || column == "function" || column.ends_with("Function"))
    return printable(KernelName(value).instantiated, kLongestCell);
  return printable(value, 10 * kLongestCell);
}

// Numbers go to the right.
void printRows(const Row& header, std::vector<Row> rows) {
  std::vector<bool> numeric(header.size(), true);
  for (Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = cellOf(header[i], row[i]);
      if (row[i].find_first_not_of("0123456789.%-") != std::string::npos) numeric[i] = false;
    }
  }
  rows.insert(rows.begin(), header);
  for (const std::string& line : alignedLines(rows, numeric)) fmt::print("{}\n", line);
}

// Joins the rows of one table as the marks of its columns say.
class Summary {
 public:
  Summary(const Table& table, bool eachLaunch)
      : table_(table), names_(metrics::columnNames(table)) {
    for (const std::string& column : splitList(table.columns)) {
      const bool isKey = metrics::kColumnMarks.find(column[0]) == std::string_view::npos;
      marks_ += isKey || (eachLaunch && column[0] == '-') ? kKey : column[0];
    }
    // These two have a row for each thing that happened, so the number of rows tells something.
    if (!eachLaunch && &table == &metrics::kTimes) counted_ = "launches";
    if (!eachLaunch && &table == &metrics::kApiCalls) counted_ = "calls";
  }

  void add(const Row& row, const TableReader& reader) {
    Row key = row;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (marks_[i] != kKey) key[i].clear();
    }
    const auto [place, isNew] = places_.try_emplace(key, groups_.size());
    if (isNew) groups_.push_back({key, std::vector<std::uint64_t>(row.size())});
    Group& group = groups_[place->second];
    ++group.rows;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (marks_[i] == kKey || marks_[i] == '-') continue;
      const std::uint64_t value = reader.number(row[i]);
      std::uint64_t& total = group.numbers[i];
      if (marks_[i] == '+') {
        group.cells[i] = std::to_string(total += value);
      } else if (isNew || (marks_[i] == '>' ? value > total : value < total)) {
        total = value;
        group.cells[i] = row[i];
      }
    }
  }

  void print() const {
    Row header = shown(names_);
    if (!counted_.empty()) header.push_back(counted_);
    const Row ratios = splitList(table_.ratios);
    for (const std::string& ratio : ratios) header.push_back(ratio.substr(0, ratio.find('=')));
    std::vector<Row> rows;
    for (const Group& group : groups_) {
      Row& row = rows.emplace_back(shown(group.cells));
      if (!counted_.empty()) row.push_back(std::to_string(group.rows));
      for (const std::string& ratio : ratios) row.push_back(evaluate(ratio, group));
    }
    printRows(header, std::move(rows));
  }

 private:
  static constexpr char kKey = ' ';

  struct Group {
    Row cells;
    std::vector<std::uint64_t> numbers;
    std::uint64_t rows = 0;
  };

  Row shown(const Row& cells) const {
    Row row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (marks_[i] != '-') row.push_back(cells[i]);
    }
    return row;
  }

  std::string evaluate(std::string_view ratio, const Group& group) const {
    ratio.remove_prefix(ratio.find('=') + 1);
    const std::size_t sign = ratio.find_first_of("/%");
    const auto valueOf = [&](std::string_view name) {
      return static_cast<double>(group.numbers[indexOf(names_, name)]);
    };
    const double part = valueOf(ratio.substr(0, sign)), whole = valueOf(ratio.substr(sign + 1));
    if (whole == 0) return "-";
    return ratio[sign] == '%' ? fmt::format("{:.1f}%", 100 * part / whole)
                              : fmt::format("{:.2f}", part / whole);
  }

  const Table& table_;
  const Row names_;
  std::string marks_, counted_;
  std::map<Row, std::size_t> places_;
  std::vector<Group> groups_;  // In the order of the file.
};

bool isLog(const Table& table) {
  return table.columns.find_first_of(metrics::kColumnMarks) == std::string_view::npos;
}

// What has been printed so far. A flag that selects nothing must not look like a count of 0.
struct Printed {
  std::set<const Table*> tables;
  bool keptKernel = false, leftOutKernel = false;
};

void printTable(const Table& table, const std::string& path, const ReportArguments& arguments,
                Printed& printed) {
  printed.tables.insert(&table);
  const KernelFilter filter(arguments.kernels);
  const Row names = metrics::columnNames(table);
  const std::size_t kernel = indexOf(names, "kernel");
  TableReader reader(table, path);
  Summary summary(table, arguments.eachLaunch);
  std::vector<Row> log;
  for (Row row; reader.next(row);) {
    if (!filter.empty() && kernel < row.size()) {
      const bool matches = filter.matches(KernelName(row[kernel]));
      (matches ? printed.keptKernel : printed.leftOutKernel) = true;
      if (!matches) continue;
    }
    if (log.size() == kRowsAtOnce) printRows(names, std::exchange(log, {}));
    isLog(table) ? log.push_back(row) : summary.add(row, reader);
  }
  isLog(table) ? printRows(names, std::move(log)) : summary.print();
}

bool isNamed(const Table& table, const std::string& name) {
  return lowerCase(table.name) == lowerCase(name);
}

std::string fileOf(const Table& table, const std::string& run) {
  return fmt::format("{}/{}.csv", run, table.name);
}

void printRun(const std::string& folder, const ReportArguments& arguments, Printed& printed) {
  for (const Table* table : metrics::kTables) {
    const std::string path = fileOf(*table, folder);
    const bool named = std::ranges::any_of(
        arguments.tables, [&](const std::string& name) { return isNamed(*table, name); });
    if (!isRegularFile(path) || (!named && !arguments.tables.empty())) continue;
    fmt::print("\n{}\n", table->name);
    if (isLog(*table) && !named) {
      fmt::print("  See {}, or use --table {}\n", printable(displayPath(path), 1000), table->name);
    } else {
      printTable(*table, path, arguments, printed);
    }
  }
}

void checkTableNames(const std::vector<std::string>& names) {
  Row known;
  for (const Table* table : metrics::kTables) known.emplace_back(table->name);
  for (const std::string& name : names) {
    if (std::ranges::none_of(metrics::kTables, [&](auto* table) { return isNamed(*table, name); }))
      throw Error(fmt::format("--table: expected one of {} but found '{}'", joined(known), name));
  }
}

void warnOfEmptyChoices(const Printed& printed, const ReportArguments& arguments) {
  std::fflush(stdout);
  for (const std::string& name : arguments.tables) {
    if (std::ranges::none_of(printed.tables, [&](auto* table) { return isNamed(*table, name); }))
      printWarning(fmt::format("the table {} was not measured; see --trace of `ocelot run`", name));
  }
  if (printed.leftOutKernel && !printed.keptKernel) {
    printWarning(fmt::format("'{}' matches no kernel that was measured",
                             printable(joined(arguments.kernels))));
  }
}

std::string findDatabase(const std::string& given) {
  const std::string usual = MetricSettings{}.database;
  // The second is where the original's users keep it.
  const Row candidates =
      given.empty() ? Row{expandPath(configuration().metrics.database), "traces/database.trace"}
                    : Row{given, fmt::format("{}/{}", given, baseName(usual))};
  const auto found = std::ranges::find_if(candidates, isRegularFile);
  if (found != candidates.end()) return absolutePath(*found);
  throw Error(
      fmt::format("there are no metrics at {}; `ocelot run --trace all PROGRAM` writes some",
                  candidates.front()));
}

}  // namespace

int reportMetrics(const ReportArguments& arguments) {
  checkTableNames(arguments.tables);
  const auto isThere = [&](const Table* table) {
    return isRegularFile(fileOf(*table, arguments.path));
  };
  Printed printed;
  if (!arguments.path.empty() && std::ranges::any_of(metrics::kTables, isThere)) {
    if (arguments.list) throw Error("--list needs a database, not the folder of one run");
    printRun(arguments.path, arguments, printed);
    warnOfEmptyChoices(printed, arguments);
    return 0;
  }
  const std::string database = findDatabase(arguments.path);
  const std::string parent = folderOf(database);
  TableReader reader(metrics::kDatabase, database);
  std::vector<Row> runs;
  // A run is forgotten by removing its folder.
  for (Row run; reader.next(run);) {
    if (access((parent + run[0]).c_str(), F_OK) == 0) runs.push_back(run);
  }
  if (runs.empty()) throw Error(fmt::format("{} lists no run that is still there", database));
  if (arguments.last) runs.erase(runs.begin(), runs.end() - 1);
  if (arguments.list) {
    printRows(metrics::columnNames(metrics::kDatabase), runs);
    return 0;
  }
  for (const Row& run : runs) {
    fmt::print("{}== {} (process {}, {})\n", &run == runs.data() ? "" : "\n", printable(run[1]),
               printable(run[2]), printable(run[3]));
    printRun(parent + run[0], arguments, printed);
  }
  warnOfEmptyChoices(printed, arguments);
  return 0;
}

}  // namespace ocelot::tools
