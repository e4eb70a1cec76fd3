#include "support/kernel_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot {
namespace {

// std::regex recurses for each character of the expression and of the name.
constexpr std::size_t kLongestExpression = 1000, kLongestSearch = 4096;

// Without the brackets at its end and what they hold.
std::string_view withoutLast(std::string_view text, char opens, char closes) {
  if (!text.ends_with(closes)) return text;
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += static_cast<int>(text[i] == closes) - static_cast<int>(text[i] == opens);
    if (depth == 0) return text.substr(0, i);
  }
  return text;
}

std::string withoutSpaces(std::string_view text) { return replaced(text, " ", ""); }

std::regex compile(const std::string& expression) try {
  if (expression.size() > kLongestExpression) {
    throw Error(fmt::format("a regular expression may have at most {}",
                            counted(kLongestExpression, "character")));
  }
  return std::regex(expression, std::regex::nosubs);
} catch (const std::regex_error& error) {
  throw Error(
      fmt::format("'{}' is not a regular expression: {}", printable(expression), error.what()));
}

}  // namespace

KernelName::KernelName(std::string_view mangled) : mangled(mangled), signature(demangle(mangled)) {
  std::string_view name = withoutLast(signature, '(', ')');
  if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
  instantiated = name;
  qualified = withoutLast(name, '<', '>');
}

bool KernelName::matches(std::string_view pattern) const {
  const std::string wanted = withoutSpaces(pattern);
  if (matchesWildcards(wanted, mangled)) return true;
  const std::string whole = withoutSpaces(signature), plain = withoutSpaces(qualified);
  if (matchesWildcards(wanted, whole)) return true;
  // The name starts at any of its namespaces, and ends before any of its lists of arguments.
  const std::string_view rest = std::string_view(whole).substr(
      signature.starts_with("void ") ? std::string_view("void").size() : 0);
  for (const std::size_t end : {plain.size(), withoutSpaces(instantiated).size(), rest.size()}) {
    for (std::size_t start = 0; start < plain.size(); ++start) {
      if (start != 0 && (plain[start - 1] != ':' || plain[start] == ':')) continue;
      if (matchesWildcards(wanted, rest.substr(start, end - start))) return true;
    }
  }
  return false;
}

KernelFilter::KernelFilter(std::span<const std::string> filters) {
  for (const std::string& filter : filters) add(trimmed(filter));
}

bool KernelFilter::matches(const KernelName& name) const {
  return std::ranges::any_of(tests_, [&](const auto& test) { return test(name); });
}

void KernelFilter::add(std::string_view filter) {
  while (!filter.empty()) {
    // A comma ends an item unless it is in a regular expression or in a list of arguments.
    const std::size_t equals = filter.find('='), comma = findOutsideBrackets(filter, ',');
    const bool hasKey = equals < comma;
    const std::string key = hasKey ? lowerCase(trimmed(filter.substr(0, equals))) : "kne";
    const std::size_t start = hasKey ? equals + 1 : 0;
    const std::size_t end = key == "regex" ? filter.size() : std::min(comma, filter.size());
    const std::string value(trimmed(filter.substr(start, end - start)));
    filter.remove_prefix(std::min(end + 1, filter.size()));

    if (value.empty()) throw Error("expected a kernel's name");
    if (key == "kne" || key == "kernel_name") {
      tests_.emplace_back([value](const KernelName& name) { return name.matches(value); });
    } else if (key == "kns" || key == "kernel_substring") {
      tests_.emplace_back([value](const KernelName& name) {
        return contains(name.mangled, value) || contains(name.instantiated, value);
      });
    } else if (key == "regex") {
      tests_.emplace_back([expression = compile(value)](const KernelName& name) {
        return std::regex_search(name.mangled.substr(0, kLongestSearch), expression) ||
               std::regex_search(name.qualified.substr(0, kLongestSearch), expression);
      });
    } else {
      throw Error(fmt::format("expected kne=, kns= or regex= but found '{}='", printable(key)));
    }
  }
}

}  // namespace ocelot
