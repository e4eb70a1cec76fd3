// Makes the rows of the table in support/options.cpp. A setting is named by the members that lead
// to it, starting at Configuration.
#pragma once

#include <fmt/core.h>

#include <limits>
#include <type_traits>
#include <utility>

#include "support/option_values.h"
#include "support/options.h"
#include "support/text.h"

namespace ocelot::option_forms {

inline void parseSetting(bool& setting, std::string_view value) { setting = parseBoolean(value); }
inline void parseSetting(std::string& setting, std::string_view value) { setting = value; }
inline void parseSetting(IndexRange& setting, std::string_view value) {
  setting = parseRange(value);
}
inline void parseSetting(std::vector<std::string>& setting, std::string_view value) {
  setting = splitList(lowerCase(value));
}
template <class Number>
void parseSetting(Number& setting, std::string_view value) {
  setting = static_cast<Number>(parseNumber(value, 0, std::numeric_limits<Number>::max()));
}

inline std::string showSetting(const std::vector<std::string>& setting) { return joined(setting); }
inline std::string showSetting(const IndexRange& range) {
  return fmt::format("{}-{}", range.first, range.last);
}
template <class T>
std::string showSetting(const T& setting) {
  return fmt::format("{}", setting);
}

template <auto... Members>
auto& settingOf(auto& configuration) {
  return (configuration.*....*Members);
}

template <auto... Members>
void set(Request& request, std::string_view value) {
  parseSetting(settingOf<Members...>(request.configuration), value);
}

template <auto Parse, auto... Members>
void setWith(Request& request, std::string_view value) {
  settingOf<Members...>(request.configuration) = Parse(value);
}

template <auto... Members>
std::string show(const Configuration& configuration) {
  return showSetting(settingOf<Members...>(configuration));
}

// A setting that takes any value of its type.
template <auto... Members>
constexpr Option plain(std::string_view key, Flag flag = {}) {
  using Setting =
      std::remove_cvref_t<decltype(settingOf<Members...>(std::declval<Configuration&>()))>;
  return {.key = key,
          .set = set<Members...>,
          .get = show<Members...>,
          .flag = flag,
          .isList = std::is_same_v<Setting, std::vector<std::string>>};
}

// One whose values `Parse` reads.
template <auto Parse, auto... Members>
constexpr Option parsed(std::string_view key, Flag flag = {}) {
  return {.key = key, .set = setWith<Parse, Members...>, .get = show<Members...>, .flag = flag};
}

// One whose flag may be repeated. `Parse` reads each item.
template <auto Parse, auto... Members>
constexpr Option repeated(std::string_view key, Flag flag) {
  const auto read = [](Request& request, std::string_view value) {
    std::vector<std::string> items;
    for (const std::string& line : splitLines(value)) {
      if (!trimmed(line).empty()) items.push_back(Parse(line));
    }
    settingOf<Members...>(request.configuration) = std::move(items);
  };
  const auto get = [](const Configuration& c) { return joined(settingOf<Members...>(c), "\n"); };
  flag.repeats = true;
  return {.key = key, .set = read, .get = get, .flag = flag};
}

// The flag's value is not written as the key's.
constexpr Option flagReadBy(Option::Setter setter, Option option) {
  option.setFromFlag = setter;
  return option;
}

constexpr Option alsoSetBy(std::string_view flag, Option option) {
  option.alsoSetBy = flag;
  return option;
}

constexpr Option shownBy(Option::Getter getter, Option option) {
  option.get = getter;
  return option;
}

}  // namespace ocelot::option_forms
