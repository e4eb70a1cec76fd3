// The files of one process's metrics.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "support/quoting.h"
#include "trace/metrics/tables.h"

namespace ocelot::metrics {

// Lines of CSV.
class Rows {
 public:
  template <class... Fields>
  void add(const Fields&... fields) {
    (append(fields), ...);
    text_.back() = '\n';
  }

  const std::string& text() const { return text_; }
  void clear() { text_.clear(); }

 private:
  void append(std::string_view text) { (text_ += csvField(text)) += ','; }
  void append(std::uint64_t number) { (text_ += std::to_string(number)) += ','; }

  std::string text_;
};

std::string hexadecimal(std::uint64_t number);

// Thread-safe. What is appended is in the file at once, so a crash loses none of it. The first
// failure gives a warning, and ends the writing.
class Output {
 public:
  explicit Output(const std::string& databasePattern);

  void append(const Table& table, const Rows& rows);
  // To a file in this process's folder. A new one starts with the header.
  void append(const std::string& name, std::string_view text, std::string_view header = {});
  // To a JSON array that other processes may add to. A relative path starts beside the database.
  void appendShared(const std::string& path, const std::string& element);

  static std::string application();

 private:
  template <class Write>
  void attempt(Write write);
  const std::string& runFolder();

  const std::string database_, folder_;
  std::mutex mutex_;
  std::string run_;
  std::map<std::string, int> files_;
  bool failed_ = false;
};

}  // namespace ocelot::metrics
