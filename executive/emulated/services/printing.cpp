#include "executive/emulated/services/printing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "executive/emulated/stepping/stepped_launch.h"

namespace ocelot::emulated {
namespace {

constexpr int kWidestField = 1 << 20;

// Formats one call. The host's printf sees only specifications that were put together here.
class Formatter {
 public:
  Formatter(HostCall& call, std::string_view format, Address arguments)
      : call_(call), rest_(format), next_(arguments) {}

  std::string run() {
    while (!rest_.empty()) {
      const std::size_t literal = std::min(rest_.find('%'), rest_.size());
      text_ += take(literal);
      if (!rest_.empty()) convert();
    }
    return std::move(text_);
  }
  unsigned argumentCount() const { return count_; }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view takeAnyOf(std::string_view characters) {
    return take(rest_.find_first_not_of(characters));
  }

  template <class T>
  T argument() {
    T value{};
    next_ = executive::alignUp(next_, sizeof value);
    call_.read(next_, std::as_writable_bytes(std::span(&value, 1)));
    next_ += sizeof value;
    ++count_;
    return value;
  }

  int takeNumber() {
    if (rest_.starts_with('*')) {
      take(1);
      return std::clamp(argument<int>(), -kWidestField, kWidestField);
    }
    int number = 0;
    for (const char digit : takeAnyOf("0123456789"))
      number = std::min(number * 10 + digit - '0', kWidestField);
    return number;
  }

  template <class T>
  void append(const std::string& specification, int width, int precision, T value) {
    const auto print = [&](char* to, std::size_t room) {
      return std::snprintf(to, room, specification.c_str(), width, precision, value);
    };
    const std::size_t start = text_.size(), length = std::max(print(nullptr, 0), 0);
    text_.resize(start + length);
    print(text_.data() + start, length + 1);
  }

  void convert() {
    const std::string_view whole = rest_;
    take(1);
    const std::string start = "%" + std::string(takeAnyOf("-+ #0")) + "*.*";
    const int width = takeNumber();
    const int precision = rest_.starts_with('.') ? (take(1), takeNumber()) : -1;
    const std::string_view size = takeAnyOf("hlLjzt");
    const char letter = rest_.empty() ? '\0' : take(1)[0];
    const auto isOneOf = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };

    if (letter == '%') {
      text_ += '%';
    } else if (isOneOf("diouxX") && !size.empty() && size[0] != 'h') {
      append(start + "ll" + letter, width, precision, argument<long long>());
    } else if (isOneOf("diouxXc")) {
      const std::string_view narrowing = letter == 'c' || size.empty() ? ""
                                         : size.size() == 1            ? "h"
                                                                       : "hh";
      append(start + std::string(narrowing) + letter, width, precision, argument<int>());
    } else if (isOneOf("aAeEfFgG")) {
      append(start + letter, width, precision, argument<double>());
    } else if (letter == 'p') {
      append(start + letter, width, precision, argument<void*>());
    } else if (letter == 's') {
      const auto address = argument<Address>();
      const std::string string = address == 0    ? "(null)"
                                 : precision < 0 ? call_.readString(address)
                                                 : call_.readString(address, precision);
      append(start + letter, width, precision, string.c_str());
    } else {
      text_ += whole.substr(0, whole.size() - rest_.size());
    }
  }

  HostCall& call_;
  std::string_view rest_;
  Address next_;
  unsigned count_ = 0;
  std::string text_;
};

}  // namespace

void PrintBuffer::callPrintf(HostCall& call) {
  if (call.argument(0) == 0) return call.setResult(~std::uint64_t{0});
  const std::string format = call.readString(call.argument(0));
  Formatter formatter(call, format, call.argument(1));
  const std::string text = formatter.run();
  call.setResult(formatter.argumentCount());
  if (!SteppedLaunch::mayPrint(*this)) return;

  const std::lock_guard lock(mutex_);
  text_ += text;
  // A GPU would overwrite its oldest output. Writing it early loses nothing.
  if (text_.size() > capacity_) {
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    text_.clear();
  }
}

std::string PrintBuffer::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(text_, {});
}

void callAssertFail(HostCall& call) {
  const Dim3 block = call.block(), thread = call.thread();
  const std::string line =
      fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                  call.readString(call.argument(1)), call.argument(2),
                  call.argument(3) != 0 ? call.readString(call.argument(3)) : "", block.x, block.y,
                  block.z, thread.x, thread.y, thread.z, call.readString(call.argument(0)));
  std::fwrite(line.data(), 1, line.size(), stderr);
  // The launch stops after this round, so the block's other failing threads are heard too.
  LaunchState& launch = call.lanes().launch();
  launch.recordFailure(executive::LaunchStatus::Assert, {});
  launch.aborted = true;
}

}  // namespace ocelot::emulated
