#include "tools/debug/debuggee.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace ocelot::debugger {

using Origin = Debuggee::Listener::Origin;

Debuggee::Debuggee(Target target, Listener& listener, bool capturesStreams)
    : target_(std::move(target)), listener_(listener), capturesStreams_(capturesStreams) {
  changeSetup().relaysOutput = target_.isCheckpoint();
}

Debuggee::~Debuggee() { kill(); }

Setup& Debuggee::changeSetup() {
  ++session_.setup.edition;
  return session_.setup;
}

bool Debuggee::runsKernel() const { return std::ranges::any_of(peers_, &Peer::isBusy); }

void Debuggee::start() {
  kill();
  for (Breakpoint& breakpoint : changeSetup().breakpoints) breakpoint.hits = 0;
  child_.emplace(target_, doorway_.name(), capturesStreams_);
}

// A process in the debugger's hands could not obey a signal that it handles.
void Debuggee::kill() {
  if (!child_) return;
  child_->askToEnd();
  for (const Peer& peer : peers_) {
    const pid_t process = peer.channel.otherProcess();
    if (process > 0 && !target_.isCheckpoint()) ::kill(process, SIGKILL);
  }
  finishRun();
}

tools::Ending Debuggee::finishRun() {
  const tools::Ending ending = child_->reap();
  relayOutput();
  child_.reset();
  peers_.clear();
  while (const std::optional<int> late = doorway_.admit()) close(*late);
  stopped_ = nullptr;
  interrupted_ = detached_ = false;
  Setup& setup = changeSetup();
  std::erase_if(setup.breakpoints,
                [](const Breakpoint& each) { return each.kind != Breakpoint::Kind::Code; });
  setup.stopsAtFirstKernel = false;
  return ending;
}

Reply Debuggee::ask(const Message& request) {
  changeSetup();
  if (stopped_ == nullptr) {
    if (!std::exchange(knowsModules_, true)) target_.addModulesTo(session_.symbols);
    const Reply reply = session_.answer(request);
    obey(reply.action);
    return reply;
  }
  update(*stopped_);
  stopped_->channel.send(request);
  std::optional<Reply> reply;
  while (!reply && stopped_ != nullptr) reply = hear(*stopped_);
  if (!reply) return {.error = "The process that was stopped has ended."};
  obey(reply->action);
  return *reply;
}

void Debuggee::obey(Action action) {
  if (!child_ || (action != Action::Resume && action != Action::Detach)) return;
  stopped_ = nullptr;
  interrupted_ = false;
  detached_ |= action == Action::Detach;
  if (detached_) peers_.clear();
  child_->suspend(false);
}

bool Debuggee::isBehind(const Peer& peer) const {
  return peer.edition != session_.setup.edition || peer.isInterrupted != interrupted_;
}

void Debuggee::update(Peer& peer) {
  if (std::exchange(peer.edition, session_.setup.edition) != session_.setup.edition)
    peer.channel.send(session_.setup.encode());
  if (std::exchange(peer.isInterrupted, interrupted_) != interrupted_)
    peer.channel.send(interrupted_ ? Message{"interrupt"} : Message{"interrupt", "no"});
}

void Debuggee::accept() {
  while (const std::optional<int> descriptor = doorway_.admit()) {
    update(peers_.emplace_back(*descriptor));
    if (detached_) peers_.clear();
  }
}

std::optional<Reply> Debuggee::hear(Peer& peer) {
  // It may have begun a kernel just before it was suspended.
  child_->suspend(false);
  const std::optional<Message> message = peer.channel.receive();
  if (!message) {
    if (stopped_ == &peer) stopped_ = nullptr;
    peers_.remove_if([&](const Peer& each) { return &each == &peer; });
    return std::nullopt;
  }
  const std::string& kind = message->front();
  if (kind == "reply") return Reply::decode(*message);
  if (kind == "busy" || kind == "idle") {
    peer.isBusy = kind == "busy";
  } else if (kind == "setup") {
    // An older one lacks what the user has asked for since.
    if (Setup::editionOf(*message) == session_.setup.edition) session_.setup.decode(*message);
  } else if (kind == "output") {
    relayOutput();
    listener_.print(Origin::Debugger, message->at(1));
    peer.channel.send({"shown"});
  } else if (kind == "stopped") {
    stopped_ = &peer;
    interrupted_ = false;
    relayOutput();
    listener_.stopped(StopNotice::decode(*message));
  }
  return std::nullopt;
}

void Debuggee::relayOutput() {
  for (const bool isError : {false, true}) {
    if (const std::string text = child_->takeOutput(isError); !text.empty())
      listener_.print(isError ? Origin::ProgramErrors : Origin::ProgramOutput, text);
  }
}

Debuggee::Wake Debuggee::wait(int other, int milliseconds) {
  enum : std::uint8_t { kOther, kDoorway, kEnd, kOutput, kErrors, kPeers };
  std::vector<pollfd> awaited{{other, POLLIN}};
  if (child_) {
    for (const int descriptor : {doorway_.descriptor(), child_->endDescriptor(),
                                 child_->outputDescriptor(false), child_->outputDescriptor(true)}) {
      awaited.push_back({descriptor, POLLIN});
    }
  }
  // A process that runs no kernel reads nothing, so its socket may be full.
  for (const Peer& peer : peers_) {
    const bool isHeard = stopped_ == nullptr || stopped_ == &peer;
    awaited.push_back({isHeard ? peer.channel.descriptor() : -1,
                       static_cast<short>(POLLIN | (isBehind(peer) ? POLLOUT : 0))});
  }
  const int ready = poll(awaited.data(), awaited.size(), milliseconds);
  if (ready == 0) return Wake::Nothing;
  const Wake wake = awaited[kOther].revents != 0 ? Wake::Other : Wake::Program;
  if (ready < 0 || !child_) return wake;

  if (awaited[kOutput].revents != 0 || awaited[kErrors].revents != 0) relayOutput();
  auto peer = peers_.begin();
  for (std::size_t index = kPeers; index < awaited.size(); ++index, ++peer) {
    if ((awaited[index].revents & POLLOUT) != 0) update(*peer);
    if ((awaited[index].revents & ~POLLOUT) == 0) continue;
    hear(*peer);
    return wake;
  }
  if (awaited[kDoorway].revents != 0) accept();
  if (awaited[kEnd].revents != 0) listener_.ended(finishRun());
  return wake;
}

}  // namespace ocelot::debugger
