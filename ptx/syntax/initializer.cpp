#include "ptx/syntax/initializer.h"

#include <fmt/core.h>

#include <bit>

#include "ptx/limits.h"
#include "ptx/syntax/constant.h"

namespace ocelot::ptx::syntax {
namespace {

class InitializerParser {
 public:
  InitializerParser(Scanner& scanner, std::span<const std::uint64_t> dimensions, Variable& variable)
      : scanner_(scanner), variable_(variable), extents_{bytesOf(variable.type)} {
    if (variable.vectorLength > 1) extents_.push_back(extents_.back() * variable.vectorLength);
    for (std::size_t i = dimensions.size(); i-- > 0;) {
      extents_.push_back(dimensions[i] ? extents_.back() * dimensions[i] : kMostVariableBytes);
    }
  }

  void parse() {
    const std::size_t level = extents_.size() - 1;
    if (level == 0) return element(0);
    const std::uint64_t end = list(level, 0);
    if (variable_.size == 0) variable_.size = roundUp(end, extents_[level - 1]);
  }

 private:
  static std::uint64_t roundUp(std::uint64_t value, std::uint64_t step) {
    return (value + step - 1) / step * step;
  }

  // Gives the offset behind the last item. Inner braces may be left out, as in C.
  std::uint64_t list(std::size_t level, std::uint64_t start) {
    scanner_.expect('{');
    std::uint64_t offset = start;
    if (scanner_.accept('}')) return offset;
    do {
      const bool nested = level > 1 && scanner_.peek() == '{';
      if (nested) offset = roundUp(offset, extents_[level - 1]);
      if (offset - start >= extents_[level]) {
        scanner_.fail(fmt::format("no more values than {} has room for", variable_.name));
      }
      if (nested) {
        list(level - 1, offset);
      } else {
        element(offset);
      }
      offset += extents_[nested ? level - 1 : 0];
    } while (scanner_.accept(','));
    if (!scanner_.accept('}')) scanner_.fail("',' or '}'");
    return offset;
  }

  void element(std::uint64_t offset) {
    std::vector<std::uint8_t>& bytes = variable_.initialBytes;
    if (offset > bytes.size()) {
      scanner_.imply(offset - bytes.size());
      bytes.resize(offset);
    }
    std::uint64_t bits = value(offset);
    for (std::uint64_t i = 0; i < extents_[0]; ++i, bits >>= 8) {
      bytes.push_back(static_cast<std::uint8_t>(bits));
    }
  }

  std::uint64_t value(std::uint64_t offset) {
    const char* const start = scanner_.position();
    if (acceptAddress(
            {offset, static_cast<std::uint8_t>(std::min<std::uint64_t>(extents_[0], 8))})) {
      if (extents_[0] < 4) scanner_.failAt(start, "a mask, because an address does not fit");
      return 0;
    }
    const Constant constant = parseConstant(scanner_, "an initial value");
    if (scanner_.accept('(')) return maskedByte(constant, start, offset);
    return encode(constant, start);
  }

  std::uint64_t maskedByte(Constant mask, const char* start, std::uint64_t offset) {
    const auto shift = static_cast<std::uint8_t>(std::countr_zero(mask.bits) / 8 * 8 % 64);
    if (!mask.isInteger() || mask.bits != std::uint64_t{0xff} << shift) {
      scanner_.failAt(start, "a mask of one whole byte");
    }
    const std::uint64_t whole =
        acceptAddress({offset, 1, shift}) ? 0 : parseInteger(scanner_, "an address or an integer");
    scanner_.expect(')');
    return (whole & mask.bits) >> shift;
  }

  bool acceptAddress(Relocation relocation) {
    const char* const start = scanner_.position();
    std::string_view name = scanner_.acceptName();
    if (name.empty() || name == kWarpSizeName) {
      scanner_.rewind(start);
      return false;
    }
    std::uint64_t addend = 0;
    relocation.generic = name == "generic" && scanner_.accept('(');
    if (relocation.generic) {
      name = scanner_.expectName("a variable's name");
      addend = parseOffset(scanner_);
      scanner_.expect(')');
    }
    relocation.symbol = name;
    relocation.addend = static_cast<std::int64_t>(addend + parseOffset(scanner_));
    variable_.relocations.push_back(std::move(relocation));
    return true;
  }

  std::uint64_t encode(Constant constant, const char* start) const {
    const Type type = variable_.type;
    if (constant.isInteger() && type != Type::F32 && type != Type::F64) return constant.bits;
    if (type == Type::F64 || type == Type::B64) {
      return std::bit_cast<std::uint64_t>(toDouble(constant));
    }
    if (type != Type::F32 && type != Type::B32) scanner_.failAt(start, "an integer");
    if (constant.kind == Constant::Kind::Single) return constant.bits;
    return std::bit_cast<std::uint32_t>(static_cast<float>(toDouble(constant)));
  }

  Scanner& scanner_;
  Variable& variable_;
  std::vector<std::uint64_t> extents_;  // In bytes: of an element, then of each level of braces.
};

// { width = 8, filter_mode = nearest }
std::string parseProperties(Scanner& scanner) {
  std::string text;
  scanner.expect('{');
  do {
    if (!text.empty()) text += ", ";
    text += scanner.expectName("a property's name");
    scanner.expect('=');
    const std::string_view word = scanner.acceptName();
    text += " = ";
    text += word.empty() ? std::to_string(parseInteger(scanner, "a value")) : std::string(word);
  } while (scanner.accept(','));
  scanner.expect('}');
  return text;
}

}  // namespace

void parseInitializer(Scanner& scanner, std::span<const std::uint64_t> dimensions,
                      Variable& variable) {
  if (traitsOf(variable.type).kind == TypeTraits::Class::Opaque) {
    variable.properties = parseProperties(scanner);
  } else {
    InitializerParser(scanner, dimensions, variable).parse();
  }
}

}  // namespace ocelot::ptx::syntax
