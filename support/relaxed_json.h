// The syntax of configure.ocelot: JSON with bare or single-quoted keys and values, trailing commas,
// and //, # and /* */ comments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot::relaxed_json {

inline constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
inline constexpr int kMaxDepth = 64;

struct Value {
  enum class Kind : std::uint8_t { Null, Scalar, List, Object };

  Kind kind = Kind::Null;
  std::string key;   // If it is a member of an object.
  std::string text;  // Of a scalar. Whoever reads it knows which type it should have.
  std::vector<Value> children;
  int line = 1;
};

struct Document {
  Value root;                           // An object; an empty one if there are only comments.
  std::optional<int> trailingTextLine;  // What follows the object is not read.
};

// Takes UTF-8, or UTF-16 with a byte order mark. Throws Error: "NAME:LINE:COLUMN: expected ...".
Document parse(std::string_view text, std::string_view name);

// A string literal that parses to exactly these bytes.
std::string quoted(std::string_view text);

}  // namespace ocelot::relaxed_json
