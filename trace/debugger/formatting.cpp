#include "trace/debugger/formatting.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "support/diagnostics.h"
#include "support/text.h"

namespace ocelot::debugger {
namespace {

constexpr std::uint64_t kFewestRepeats = 10;
constexpr std::uint64_t kMostScanned = std::uint64_t{1} << 20;
constexpr unsigned kDeepest = 20;
constexpr std::string_view kEscapes = "abfnrtv\\", kEscaped = "\a\b\f\n\r\t\v\\";

double halfToReal(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string realText(const Value& value) {
  return value.type.size() == 4 ? fmt::format("{}", static_cast<float>(value.real()))
                                : fmt::format("{}", value.real());
}

std::string characterText(std::int64_t number) {
  return fmt::format("{} {}", number, quoted(std::string(1, static_cast<char>(number)), '\''));
}

std::string lettered(const Value& value, char letter) {
  const std::uint64_t size = std::min<std::uint64_t>(value.type.size(), 8);
  const bool isReal = value.type.kind() == TypeKind::Float;
  const std::uint64_t bits = Value::ofBits(integerType(size, false), value.bits()).bits();
  const auto number =
      static_cast<std::int64_t>(isReal && std::abs(value.real()) < 0x1p63
                                    ? static_cast<std::int64_t>(value.real())
                                    : Value::ofBits(integerType(size, true), bits).bits());
  switch (letter) {
    case 'd': return std::to_string(number);
    case 'u': return std::to_string(isReal ? number : bits);
    case 'o': return fmt::format("{:#o}", bits);
    case 't': return fmt::format("{:b}", bits);
    case 'z': return fmt::format("0x{:0{}x}", bits, 2 * size);
    case 'c': return characterText(static_cast<signed char>(number));
    case 'f':
      // PTX keeps floats in registers that it declares as bits.
      if (size == 2) return fmt::format("{}", static_cast<float>(halfToReal(bits)));
      if (size < 4) return std::to_string(number);
      return realText(Value::ofBits(builtinType(size == 4 ? "float" : "double"), bits));
    default: return fmt::format("{:#x}", bits);
  }
}

class Printer {
 public:
  explicit Printer(const Format& format)
      : letter_(format.letter == 's' ? 0 : format.letter),
        typesPointer_(format.typesPointer),
        left_(format.mostElements) {}

  std::string print(const Value& value, unsigned depth) {
    if (!value.available) return "<optimized out>";
    try {
      return printAvailable(value, depth);
    } catch (const Error& error) {
      return fmt::format("<error: {}>", error.what());
    }
  }

 private:
  std::string printAvailable(const Value& value, unsigned depth) {
    const Type& type = value.type;
    if (type.kind() == TypeKind::Void) return "void";
    if (depth > kDeepest) return "{...}";
    if (type.isRecord()) return record(value, depth);
    if (type.kind() == TypeKind::Array) return array(value, depth);
    if (type.isReference()) {
      return fmt::format("@{:#x}: {}", value.bits(),
                         depth > 2 ? "..." : print(value.pointee(), depth + 1));
    }
    return letter_ != 0 ? lettered(value, letter_) : scalar(value, typesPointer_ && depth == 0);
  }

  std::string scalar(const Value& value, bool isWhole) const {
    const Type& type = value.type;
    const std::uint64_t bits = value.bits();
    const auto number = static_cast<std::int64_t>(bits);
    if (type.kind() == TypeKind::Float) return realText(value);
    if (type.kind() == TypeKind::Pointer) return pointer(value, isWhole);
    if (type.isCharacter()) return characterText(number);
    if (type.kind() == TypeKind::Bool && bits <= 1) return bits != 0 ? "true" : "false";
    for (const ptx::debug::Enumerator& enumerator : type.info().enumerators) {
      if (enumerator.value == number) return enumerator.name;
    }
    return type.isSigned() ? std::to_string(number) : std::to_string(bits);
  }

  std::string pointer(const Value& value, bool isWhole) const {
    const std::string address = fmt::format("{:#x}", value.bits());
    if (value.type.target().kind() != TypeKind::SignedChar || value.bits() == 0)
      return isWhole ? fmt::format("({}) {}", value.type.spelling(), address) : address;
    try {
      const std::string text = readText(value.pointee(), left_);
      return address + ' ' + quoted(text) + (text.size() == left_ ? "..." : "");
    } catch (const Error& error) {
      return fmt::format("{} <error: {}>", address, error.what());
    }
  }

  std::string record(const Value& value, unsigned depth) {
    const DataType& info = value.type.info();
    if (info.name == "__half" && letter_ == 0)
      return fmt::format("{}", static_cast<float>(halfToReal(value.bits())));
    if (info.name == "__nv_bfloat16" && letter_ == 0)
      return realText(Value::ofBits(builtinType("float"), value.bits() << 16));
    std::vector<std::string> parts;
    for (const Member& member : info.members) {
      const std::string label = member.isBase
                                    ? '<' + value.type.related(member.type).spelling() + "> = "
                                    : member.name + (member.name.empty() ? "" : " = ");
      parts.push_back(label + print(value.member(member), depth + 1));
    }
    return parts.empty() ? "{<No data fields>}" : '{' + joined(parts) + '}';
  }

  std::string array(const Value& value, unsigned depth) {
    const std::uint64_t count = value.type.info().count;
    if (count == 0 && value.isInMemory()) return fmt::format("{:#x}", value.home.address);
    if (value.type.target().kind() == TypeKind::SignedChar && letter_ == 0) {
      const std::string text = readText(value, std::min(count, left_));
      return quoted(text) + (text.size() == left_ && left_ < count ? "..." : "");
    }
    std::vector<std::string> parts;
    std::uint64_t index = 0;
    while (index < count && left_ > 0) {
      const Value element = value.element(index);
      if (!isReadable(element) && index > 0) {
        parts.push_back(print(element, depth + 1));
        break;
      }
      const std::uint64_t repeats = repeatsOf(value, index);
      const bool folds = repeats >= kFewestRepeats;
      const std::uint64_t before = left_;
      parts.push_back(print(element, depth + 1) +
                      (folds ? fmt::format(" <repeats {} times>", repeats) : ""));
      if (left_ == before) left_ -= std::min(left_, folds ? kFewestRepeats : 1);
      index += folds ? repeats : 1;
    }
    return '{' + joined(parts) + (index < count ? "...}" : "}");
  }

  static std::optional<Bytes> contentOf(const Value& value) {
    try {
      return value.read();
    } catch (const Error&) {
      return std::nullopt;
    }
  }
  static bool isReadable(const Value& value) {
    return value.type.size() > Value::kMostBytes || contentOf(value);
  }

  static std::uint64_t repeatsOf(const Value& array, std::uint64_t first) {
    const std::optional<Bytes> content = contentOf(array.element(first));
    const std::uint64_t end = std::min(array.type.info().count, first + kMostScanned);
    std::uint64_t next = first + 1;
    while (content && next < end && contentOf(array.element(next)) == content) ++next;
    return next - first;
  }

  const char letter_;
  const bool typesPointer_;
  std::uint64_t left_;
};

std::string declaration(Type type, const std::string& name) {
  std::string text = type.spelling();
  const std::size_t place =
      std::min({text.find(")["), text.find(")("), text.find('['), text.size()});
  const bool touches =
      name.empty() || text[place - 1] == '*' || text[place - 1] == '&' || text[place - 1] == ' ';
  return text.insert(place, (touches ? "" : " ") + name);
}

std::string recordDefinition(Type type) {
  std::vector<std::string> bases;
  std::string members;
  for (const Member& member : type.info().members) {
    const Type memberType = type.related(member.type);
    if (member.isBase) {
      bases.push_back("public " + memberType.spelling());
    } else {
      members += fmt::format("    {}{};\n", declaration(memberType, member.name),
                             member.bitSize != 0 ? fmt::format(" : {}", member.bitSize) : "");
    }
  }
  return fmt::format("{} {}{}{} {{\n{}}}", type.kind() == TypeKind::Union ? "union" : "struct",
                     type.info().name, bases.empty() ? "" : " : ", joined(bases), members);
}

}  // namespace

Format Format::take(std::string_view& text) {
  Format format;
  if (!text.starts_with('/')) return format;
  std::string_view letters = text.substr(1, text.find_first_of(" \t") - 1);
  text = trimmed(text.substr(1 + letters.size()));
  std::uint64_t count = 0;
  const char* const rest = std::from_chars(letters.begin(), letters.end(), count).ptr;
  if (rest != letters.begin()) format.count = count;
  for (const char letter : std::string_view(rest, letters.end())) {
    if (const std::size_t order = std::string_view("bhwg").find(letter); order != letters.npos) {
      format.bytes = 1U << order;
    } else if (contains("xduotcfasiz", {&letter, 1})) {
      format.letter = letter;
    } else {
      throw Error(fmt::format("Undefined output format \"{}\".", printable(letters, 20)));
    }
  }
  return format;
}

std::string formatted(const Value& value, const Format& format) {
  return Printer(format).print(value, 0);
}

std::string brief(const Value& value) {
  if (!value.available) return formatted(value);
  if (value.type.isRecord() || value.type.kind() == TypeKind::Array) return "...";
  if (value.type.isReference() && value.type.target().isRecord()) return "...";
  return Printer({.mostElements = 40}).print(value, 1);
}

std::string definitionOf(Type type) {
  type = type.stripped();
  if (type.isRecord()) return recordDefinition(type);
  if ((type.kind() == TypeKind::Pointer || type.isReference()) && type.target().isRecord())
    return recordDefinition(type.target()) + (type.isReference() ? " &" : " *");
  if (type.kind() != TypeKind::Enum) return type.spelling();
  std::vector<std::string> names;
  for (const ptx::debug::Enumerator& enumerator : type.info().enumerators)
    names.push_back(fmt::format("{} = {}", enumerator.name, enumerator.value));
  return fmt::format("enum {} {{{}}}", type.info().name, joined(names));
}

std::string readText(const Value& value, std::uint64_t limit) {
  std::string text;
  while (text.size() < limit) {
    const auto next = static_cast<char>(value.part(integerType(1, true), text.size()).bits());
    if (next == '\0') break;
    text += next;
  }
  return text;
}

std::string quoted(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char next : text) {
    if (const std::size_t known = kEscaped.find(next); known != kEscaped.npos || next == quote) {
      result += {'\\', next == quote ? quote : kEscapes[known]};
    } else if (next < ' ' || next > '~') {
      result += fmt::format("\\{:03o}", static_cast<unsigned char>(next));
    } else {
      result += next;
    }
  }
  return result + quote;
}

char takeEscape(std::string_view& text) {
  if (text.empty()) return '\\';
  const bool isHex = text[0] == 'x';
  const std::string_view digits = isHex ? text.substr(1, 2) : text.substr(0, 3);
  unsigned code = 0;
  const char* const end = std::from_chars(digits.begin(), digits.end(), code, isHex ? 16 : 8).ptr;
  const std::size_t known = kEscapes.find(text[0]);
  const char result = end != digits.begin() ? static_cast<char>(code)
                      : known != text.npos  ? kEscaped[known]
                                            : text[0];
  text.remove_prefix(std::max<std::size_t>(end - text.begin(), 1));
  return result;
}

std::string unescaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char next = text[0];
    text.remove_prefix(1);
    result += next == '\\' ? takeEscape(text) : next;
  }
  return result;
}

}  // namespace ocelot::debugger
