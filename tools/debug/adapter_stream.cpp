#include "tools/debug/adapter_stream.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "support/diagnostics.h"
#include "support/number_text.h"
#include "support/text.h"

namespace ocelot::debugger {
namespace {

constexpr std::size_t kLongestHeader = 4096, kLongestMessage = 16 << 20;
constexpr int kDeepestMessage = 64;
constexpr std::string_view kHeaderEnd = "\r\n\r\n", kLength = "content-length:";

std::size_t lengthIn(std::string_view header) {
  for (const std::string& line : splitLines(lowerCase(header))) {
    if (!line.starts_with(kLength)) continue;
    const std::string_view digits = trimmed(std::string_view(line).substr(kLength.size()));
    const auto length = numberIn<std::size_t>(digits);
    if (length && *length <= kLongestMessage) return *length;
  }
  throw Error(fmt::format("expected a header with a Content-Length of at most {}, but found '{}'",
                          kLongestMessage, printable(header, 60)));
}

Json parseRequest(std::string_view text) {
  const auto limitDepth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestMessage) throw Error("a message is nested too deeply");
    return true;
  };
  Json message = Json::parse(text, limitDepth, false);
  if (!message.is_object() || !message["command"].is_string())
    throw Error(fmt::format("expected a request in JSON, but found '{}'", printable(text, 60)));
  return message;
}

Json responseTo(const Json& request, bool success, const Json& body) {
  return {{"type", "response"},
          {"request_seq", request.value("seq", Json())},
          {"command", request["command"]},
          {"success", success},
          {"body", body}};
}

}  // namespace

bool AdapterStream::fill() {
  std::array<char, 1 << 16> piece;
  const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
  if (count > 0) input_.append(piece.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<Json> AdapterStream::take() {
  const std::size_t end = input_.find(kHeaderEnd);
  if (end == input_.npos && input_.size() <= kLongestHeader) return std::nullopt;
  const std::size_t length = lengthIn(end <= kLongestHeader ? input_.substr(0, end) : "");
  const std::size_t start = end + kHeaderEnd.size();
  if (input_.size() - start < length) return std::nullopt;
  Json message = parseRequest(std::string_view(input_).substr(start, length));
  input_.erase(0, start + length);
  return message;
}

void AdapterStream::respond(const Json& request, const Json& body) {
  send(responseTo(request, true, body.is_null() ? Json::object() : body));
}

void AdapterStream::refuse(const Json& request, const std::string& why) {
  Json response = responseTo(request, false, Json::object());
  response["message"] = why;
  send(std::move(response));
}

void AdapterStream::announce(std::string_view event, const Json& body) {
  send({{"type", "event"}, {"event", event}, {"body", body}});
}

void AdapterStream::send(Json message) {
  message["seq"] = ++sent_;
  const std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  fmt::print("Content-Length: {}{}{}", text.size(), kHeaderEnd, text);
  std::fflush(stdout);
}

}  // namespace ocelot::debugger
