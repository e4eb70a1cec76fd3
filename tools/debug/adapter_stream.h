// The messages of the Debug Adapter Protocol on the standard streams.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace ocelot::debugger {

using Json = nlohmann::json;

class AdapterStream {
 public:
  // Takes what has arrived, and waits only if that is nothing. False at the end of the input.
  bool fill();
  // The next message, if all of it is there. Throws Error if the input is no such message.
  std::optional<Json> take();

  void respond(const Json& request, const Json& body);
  void refuse(const Json& request, const std::string& why);
  void announce(std::string_view event, const Json& body = Json::object());

 private:
  void send(Json message);

  std::string input_;
  std::int64_t sent_ = 0;
};

}  // namespace ocelot::debugger
