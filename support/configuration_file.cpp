#include "support/configuration_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "support/diagnostics.h"
#include "support/relaxed_json.h"
#include "support/text.h"

namespace ocelot {
namespace {

using relaxed_json::Value;

constexpr std::size_t kMaxWarnings = 20;
constexpr std::size_t kLongestKey = 80;

// worker_thread_limit and WorkerThreadLimit both mean workerThreadLimit.
std::string folded(std::string_view key) {
  std::string result = lowerCase(key);
  std::erase_if(result, [](char c) { return c == '_' || c == '-'; });
  return result;
}

std::string_view lastPart(std::string_view key) { return key.substr(key.rfind('.') + 1); }

struct Key {
  std::string name;
  const Option* option = nullptr;  // Null for an inert key, or a section.
  bool isSection = false;
};

// Every key and section, by its folded name.
std::map<std::string, Key> knownKeys() {
  std::map<std::string, Key> keys;
  const auto add = [&keys](std::string_view name, const Option* option) {
    keys[folded(name)] = {std::string(name), option};
    for (std::size_t dot = 0; (dot = name.find('.', dot + 1)) != std::string_view::npos;) {
      keys[folded(name.substr(0, dot))] = {std::string(name.substr(0, dot)), nullptr, true};
    }
  };
  for (const Option& option : options()) add(option.key, &option);
  for (const std::string& name : inertKeys()) add(name, nullptr);
  return keys;
}

// The value as a setter takes it.
std::string textOf(const Value& value, const Option& option) {
  if (value.kind == Value::Kind::Scalar) return value.text;
  const auto isScalar = [](const Value& item) { return item.kind == Value::Kind::Scalar; };
  const bool isList = option.isList || option.flag.repeats;
  if (!isList || value.kind != Value::Kind::List ||
      !std::ranges::all_of(value.children, isScalar)) {
    throw Error(isList ? "expected a list of names" : "expected a single value");
  }
  std::vector<std::string> items;
  for (const Value& item : value.children) items.push_back(item.text);
  return joined(items, option.flag.repeats ? "\n" : ", ");
}

class Reader {
 public:
  Reader(std::string_view name, Request& request) : name_(name), request_(request) {}

  std::vector<std::string> read(const relaxed_json::Document& document) {
    readSection(document.root, "");
    if (document.trailingTextLine) {
      warn(*document.trailingTextLine, "the text after the closing '}' is ignored");
    }
    if (problems_ > kMaxWarnings) {
      warnings_.push_back(
          fmt::format("{}: and {}", name_, counted(problems_ - kMaxWarnings, "more warning")));
    }
    if (!inert_.empty()) {
      warnings_.push_back(
          fmt::format("{}: keys that have no effect in this version: {}", name_, joined(inert_)));
    }
    return std::move(warnings_);
  }

 private:
  const Key* find(std::string_view path) const {
    const auto found = keys_.find(folded(path));
    return found == keys_.end() ? nullptr : &found->second;
  }

  void warn(int line, std::string_view text) {
    if (++problems_ > kMaxWarnings) return;
    warnings_.push_back(fmt::format("{}:{}: {}", name_, line, text));
  }

  void readSection(const Value& section, const std::string& prefix) {
    for (const Value& member : section.children) {
      const std::string path = prefix + member.key;
      if (const Key* key = find(path)) {
        if (member.kind != Value::Kind::Null) readMember(member, *key);
      } else if (problems_ >= kMaxWarnings) {
        ++problems_;
      } else if (member.key != "$schema") {
        const std::string shown = printable(path, kLongestKey);
        warn(member.line, fmt::format("unknown key '{}' is ignored; the nearest real one is '{}'",
                                      shown, nearest(shown)));
      }
    }
  }

  void readMember(const Value& member, const Key& key) {
    if (!key.isSection) return set(member, key);
    if (member.kind == Value::Kind::Object) return readSection(member, key.name + '.');
    // Older files say `memoryChecker: true`.
    if (const Key* enabled = find(key.name + ".enabled")) return set(member, *enabled);
    warn(member.line, fmt::format("'{}' is ignored: expected keys in braces", key.name));
  }

  void set(const Value& value, const Key& key) {
    const auto [earlier, isFirst] = lines_.try_emplace(&key, value.line);
    if (!key.option) {
      if (isFirst) inert_.push_back(key.name);
      return;
    }
    try {
      key.option->set(request_, textOf(value, *key.option));
    } catch (const Error& error) {
      return warn(value.line, fmt::format("'{}' is ignored: {}", key.name, error.what()));
    }
    if (isFirst) return;
    warn(value.line, fmt::format("'{}' is also set in line {}, which has no effect", key.name,
                                 earlier->second));
    earlier->second = value.line;
  }

  // A key may be misspelt, stand in the wrong section, or have the name of its flag.
  std::string nearest(std::string_view path) const {
    const std::string whole = folded(path);
    const std::string_view word = lastPart(whole);
    std::pair best{std::numeric_limits<std::size_t>::max(), std::size_t{0}};
    std::string result;
    for (const auto& [name, key] : keys_) {
      std::size_t distance = editDistance(word, lastPart(name));
      if (word.size() >= 4 && lastPart(name).starts_with(word)) distance = 1;
      if (key.option && !key.option->flag.name.empty()) {
        distance = std::min(distance, editDistance(word, folded(key.option->flag.name)));
      }
      const std::size_t overall = editDistance(whole, name);
      const bool isAlike = 3 * distance <= word.size();
      const std::pair score{isAlike ? std::min(2 * distance + 1, 2 * overall) : 2 * overall,
                            overall};
      if (score >= best) continue;
      best = score;
      result = key.name;
    }
    return result;
  }

  const std::map<std::string, Key> keys_ = knownKeys();
  std::string_view name_;
  Request& request_;
  std::map<const Key*, int> lines_;
  std::vector<std::string> inert_, warnings_;
  std::size_t problems_ = 0;
};

}  // namespace

std::vector<std::string> applyConfigurationText(std::string_view text, std::string_view name,
                                                Request& request) {
  return Reader(name, request).read(relaxed_json::parse(text, name));
}

}  // namespace ocelot
