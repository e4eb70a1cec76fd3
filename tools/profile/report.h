// All that is said of one run, in each of its forms. See docs/profiler.md.
#pragma once

#include <string>
#include <vector>

#include "tools/profile/account.h"
#include "tools/profile/line_tables.h"

namespace ocelot::profiler {

class Report {
 public:
  Report(Recording recording, std::vector<std::string> command, bool withLines, bool withGpuTrace);

  const std::vector<Table>& tables() const { return tables_; }

  std::string terminalText(std::size_t rows) const;
  std::string json() const;
  std::string timeline() const;
  // HTML that needs no other file.
  std::string page() const;

 private:
  const Table* find(std::string_view key) const;
  void addNotes(bool withLines);

  Recording recording_;
  const std::vector<std::string> command_;
  Account account_;
  Sources sources_;
  std::vector<Table> tables_;
  std::vector<std::string> notes_;  // What a reader must know to understand the figures.
};

}  // namespace ocelot::profiler
