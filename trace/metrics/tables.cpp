#include "trace/metrics/tables.h"

#include "support/text.h"

namespace ocelot::metrics {

std::vector<std::string> columnNames(const Table& table) {
  std::vector<std::string> names = splitList(table.columns);
  for (std::string& name : names) name.erase(0, name.find_first_not_of(kColumnMarks));
  return names;
}

}  // namespace ocelot::metrics
