// Archives for Boost.Serialization. Boost's own binary archives depend on its version and on the
// machine, and trust the lengths that they read. These write nothing but the values: numbers in
// LEB128, signed ones in zigzag order, and sequences behind their length.
#pragma once

#include <fmt/core.h>

#include <boost/mpl/bool.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/serialization.hpp>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/diagnostics.h"
#include "trace/checkpoint/block_file.h"

namespace ocelot::checkpoint {

template <class T>
concept Sequence = requires(T items) { items.emplace_back(); } || std::is_same_v<T, std::string>;

template <class T>
concept ByteSequence = Sequence<T> && sizeof(typename T::value_type) == 1;

class OutputArchive {
 public:
  using is_saving = boost::mpl::true_;
  using is_loading = boost::mpl::false_;

  template <class T>
  OutputArchive& operator&(const boost::serialization::nvp<T>& field) {
    save(field.const_value());
    return *this;
  }

  template <class T>
  void save(const T& value) {
    if constexpr (std::is_signed_v<T>) {
      saveNumber(static_cast<std::uint64_t>(value) << 1 ^ (value < 0 ? ~std::uint64_t{0} : 0));
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      saveNumber(static_cast<std::uint64_t>(value));
    } else if constexpr (ByteSequence<T>) {
      saveNumber(value.size());
      const auto raw = std::as_bytes(std::span(value));
      bytes.insert(bytes.end(), raw.begin(), raw.end());
    } else if constexpr (Sequence<T>) {
      saveNumber(value.size());
      for (const auto& item : value) save(item);
    } else {
      boost::serialization::serialize_adl(*this, const_cast<T&>(value), kFormatVersion);
    }
  }

  std::vector<std::byte> bytes;

 private:
  void saveNumber(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<std::byte>(number | 0x80));
    bytes.push_back(static_cast<std::byte>(number));
  }
};

class InputArchive {
 public:
  using is_saving = boost::mpl::false_;
  using is_loading = boost::mpl::true_;

  explicit InputArchive(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  InputArchive& operator&(const boost::serialization::nvp<T>& field) {
    field_ = field.name();
    load(field.value());
    return *this;
  }

  template <class T>
  void load(T& value) {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      const std::uint64_t number = loadNumber();
      value = static_cast<T>(number >> 1 ^ -(number & 1));
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      const std::uint64_t number = loadNumber();
      value = static_cast<T>(number);
      require(static_cast<std::uint64_t>(value) == number, "is out of range");
    } else if constexpr (ByteSequence<T>) {
      const auto* const first = reinterpret_cast<const T::value_type*>(skip(loadLength(1)));
      value.assign(first, reinterpret_cast<const T::value_type*>(rest_.data()));
    } else if constexpr (Sequence<T>) {
      value.resize(loadLength(sizeof(typename T::value_type)));
      for (auto& item : value) load(item);
    } else {
      boost::serialization::serialize_adl(*this, value, kFormatVersion);
    }
  }

  void require(bool condition, const char* otherwise) const {
    if (!condition) throw Error(fmt::format("its field '{}' {}", field_, otherwise));
  }
  bool atEnd() const { return rest_.empty(); }

 private:
  static constexpr std::uint64_t kMostMemory = std::uint64_t{1} << 30;

  const std::byte* skip(std::size_t count) {
    return std::exchange(rest_, rest_.subspan(count)).data();
  }

  std::uint64_t loadNumber() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(!rest_.empty(), "is cut short");
      const auto byte = std::to_integer<std::uint64_t>(*skip(1));
      require(shift < 63 || byte <= 1, "is out of range");
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
  }

  // Every item takes at least a byte.
  std::size_t loadLength(std::size_t itemBytes) {
    const std::uint64_t length = loadNumber();
    require(length <= rest_.size(), "is longer than what follows it");
    memory_ += length * itemBytes;
    require(memory_ <= kMostMemory, "needs more than 1 GB");
    return length;
  }

  std::span<const std::byte> rest_;
  const char* field_ = "length";
  std::uint64_t memory_ = 0;
};

}  // namespace ocelot::checkpoint
