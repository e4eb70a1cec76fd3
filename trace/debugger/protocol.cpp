#include "trace/debugger/protocol.h"

namespace ocelot::debugger {

Message Reply::encode() const {
  Message message{"reply", std::to_string(static_cast<int>(action)), argument, output, error};
  message.insert(message.end(), fields.begin(), fields.end());
  return message;
}

Reply Reply::decode(const Message& message) {
  return {static_cast<Action>(std::stoi(message.at(1))),
          message.at(2),
          message.at(3),
          message.at(4),
          {message.begin() + 5, message.end()}};
}

Message StopNotice::encode() const {
  return {
      "stopped", reason, description, output, std::to_string(thread), std::to_string(breakpoint)};
}

StopNotice StopNotice::decode(const Message& message) {
  return {message.at(1), message.at(2), message.at(3), std::stoi(message.at(4)),
          std::stoi(message.at(5))};
}

}  // namespace ocelot::debugger
