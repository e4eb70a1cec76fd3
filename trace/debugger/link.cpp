#include "trace/debugger/link.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "trace/debugger/prompt.h"

namespace ocelot::debugger {
namespace {

class FrontEndLink final : public Link {
 public:
  explicit FrontEndLink(const std::string& doorway) : channel_(Channel::connectTo(doorway)) {}

  bool hasFrontEnd() const override { return true; }
  void send(const Message& message) override { channel_.send(message); }
  std::optional<Message> receive() override { return channel_.receive(); }
  bool hasInput() const override { return channel_.hasInput(); }

 private:
  Channel channel_;
};

void write(std::FILE* stream, const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

class StandardLink final : public Link {
 public:
  bool hasFrontEnd() const override { return false; }

  void send(const Message& message) override {
    if (message[0] == "output") write(stdout, message[1]);
    if (message[0] == "stopped") write(stdout, StopNotice::decode(message).output);
    if (message[0] != "reply") return;
    const Reply reply = Reply::decode(message);
    write(stdout, reply.output);
    if (!reply.error.empty()) write(stderr, reply.error + '\n');
    collects_ = reply.action == Action::Collect;
    if (reply.action == Action::Kill) _exit(EXIT_FAILURE);
    if (reply.action >= Action::Run && reply.action <= Action::Source)
      write(stderr, "That command needs `ocelot debug`.\n");
  }

  std::optional<Message> receive() override {
    const std::optional<std::string> line = askForLine(promptFor(collects_));
    if (!line) write(stdout, "\n");
    return line ? std::optional(Message{"command", *line}) : std::nullopt;
  }

  bool hasInput() const override { return false; }

 private:
  bool collects_ = false;
};

}  // namespace

std::unique_ptr<Link> openLink() {
  const char* const name = secure_getenv(kSocketVariable);
  if (name != nullptr && *name != '\0') return std::make_unique<FrontEndLink>(name);
  return std::make_unique<StandardLink>();
}

}  // namespace ocelot::debugger
