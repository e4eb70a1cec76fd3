#include <array>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <random>
#include <set>
#include <thread>

#include "ocelot/trace/generator.h"
#include "ocelot/trace/host_events.h"
#include "ocelot/trace/work_events.h"
#include "runtime/call.h"
#include "runtime/contexts/context.h"
#include "runtime/graphs/graph.h"
#include "runtime/library_call.h"
#include "runtime/machine.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/transfer.h"

namespace ocelot::runtime {
namespace {

// Writes down the events that the runtime raises, with streams and events named by their ids.
class Diary final : public Generator {
 public:
  Events subscriptions() const override {
    return Events::Ordering | Events::ApiCalls | Events::Copies | Events::Allocations |
           Events::Work;
  }
  void ordering(const OrderingEvent& event) override {
    if (event.after.kind == Party::Kind::Point) points.insert(event.after.id);
    if (!nameOf(event.before).empty())
      lines.push_back(nameOf(event.before) + " < " + nameOf(event.after));
  }
  void workSubmitted(const WorkEvent& event) override { note(event, "submitted"); }
  void workBegins(const WorkEvent& event) override { note(event, "begins"); }
  void workEnds(const WorkEvent& event) override { note(event, "ends"); }
  void apiCall(const ApiCallEvent& event) override {
    lines.push_back(std::string(event.call) + " = " + std::to_string(event.status));
    if (!event.reason.empty()) lines.emplace_back(event.reason);
  }
  void copy(const CopyEvent& event) override {
    lines.push_back(std::string(event.call) + " spans " + std::to_string(event.destination.extent));
  }
  void invalidFree(const InvalidFreeEvent& event) override {
    lines.push_back(std::string(event.call) + " is invalid");
  }

  std::map<std::uint64_t, std::string> names;
  std::vector<std::string> lines;

 private:
  void note(const WorkEvent& event, const std::string& stage) {
    const Box& box = event.destination;
    lines.push_back(std::string(event.call) + ' ' + stage + " in " + names[event.stream] + ": " +
                    std::to_string(box.height) + " rows of " + std::to_string(box.width) +
                    " every " + std::to_string(box.pitch));
  }

  std::set<std::uint64_t> points;  // That have a past.

  std::string nameOf(const Party& party) {
    if (party.kind == Party::Kind::Point) return points.contains(party.id) ? "event" : "";
    return party.kind == Party::Kind::HostThread ? "host" : names[party.id];
  }
};

// Before any test, because making a context reads the settings.
[[gnu::constructor]] void turnChecksOff() {
  setenv("OCELOT_CONFIG", OCELOT_SOURCE_DIR "/tests/runtime/unchecked.ocelot", 1);
}

// A new context and an empty diary.
struct Session {
  Session() {
    static const std::shared_ptr<Diary> kDiary = [] {
      Machine::start();
      auto made = std::make_shared<Diary>();
      machine().hooks.add(made);
      return made;
    }();
    diary = kDiary.get();
    diary->lines.clear();
    context->activate();
    Context::setCurrent(context);
    diary->names[context->legacyStream()->id()] = "legacy";
  }
  Session(const Session&) = delete;
  ~Session() { context->destroy(); }

  std::shared_ptr<Stream> stream(const std::string& name, Stream::Kind kind) const {
    std::shared_ptr<Stream> made = context->createStream(kind, 0);
    diary->names[made->id()] = name;
    return made;
  }

  const std::shared_ptr<Context> context = Context::create(0, 0);
  Diary* diary;
};

using Lines = std::vector<std::string>;
const Task kNothing = [](StickyError&) {};

TEST_CASE_METHOD(Session, "every ordering edge is announced") {
  const auto blocking = stream("blocking", Stream::Kind::Blocking);
  const auto free = stream("free", Stream::Kind::NonBlocking);
  const auto event = Event::makeListed(context, 0);

  blocking->submit(kNothing);
  context->legacyStream()->submit(kNothing);
  event->record(*blocking);
  event->holdBack(*free);
  free->synchronize();
  event->synchronize();
  CHECK(diary->lines == Lines{"host < blocking", "legacy < blocking", "host < legacy",
                              "blocking < legacy", "host < blocking", "legacy < blocking",
                              "blocking < event", "host < free", "event < free", "free < host",
                              "event < host"});
}

TEST_CASE_METHOD(Session, "work is announced when it is submitted and when it runs") {
  const Address buffer = allocations().allocate(*context, 200, AllocationKind::Pinned);
  runtimeCall("fill",
              [&] { transfer(planarFill(buffer, 64, 0, 4, 10, 2), nullptr, CallForm::Plain); });
  CHECK(diary->lines ==
        Lines{"fill spans 104", "host < legacy", "fill submitted in legacy: 2 rows of 40 every 64",
              "fill begins in legacy: 2 rows of 40 every 64",
              "fill ends in legacy: 2 rows of 40 every 64", "legacy < host", "fill = 0"});
}

TEST_CASE_METHOD(Session, "a callback may not use a context through the driver") {
  const auto useContext = [] { return driverCall("use", [] { Context::current(); }); };
  CUresult status = CUDA_SUCCESS;
  context->legacyStream()->submit(
      [&](StickyError&) { runCallback([&] { status = useContext(); }); });
  context->synchronize();
  CHECK(status == CUDA_ERROR_NOT_PERMITTED);
  CHECK(useContext() == CUDA_SUCCESS);
}

TEST_CASE_METHOD(Session, "bad copies and frees are announced under the outer call's name") {
  const Address buffer = allocations().allocate(*context, 100, AllocationKind::Device);
  runtimeCall("fill", [&] {
    return driverCall(
        "inner", [&] { transfer(planarFill(buffer, 64, 0, 4, 10, 2), nullptr, CallForm::Async); });
  });
  runtimeCall("free", [&] { allocations().free(buffer + 4, {AllocationKind::Device}); });
  CHECK(diary->lines ==
        Lines{"fill spans 104", "fill = 1", "legacy < host", "free is invalid", "free = 1"});
}

TEST_CASE_METHOD(Session, "a failure's reason does not stick to the next, even from a library") {
  const auto explained = [] {
    runtimeCall("explained", [] { fail(CUDA_ERROR_INVALID_VALUE, "a reason"); });
  };
  const auto plain = [] { runtimeCall("plain", [] { fail(CUDA_ERROR_OUT_OF_MEMORY); }); };
  explained();
  plain();
  enterLibrary("library", [&] {
    explained();
    return LibraryStatus{.code = 7};
  });
  plain();
  CHECK(diary->lines ==
        Lines{"explained = 1", "a reason", "plain = 2", "library = 7", "plain = 2"});
}

TEST_CASE("a queue runs one operation at a time, in order, whichever thread runs it") {
  const auto queue = std::make_shared<WorkQueue>(std::make_shared<StickyError>());
  constexpr int kThreads = 4, kEach = 5000;
  std::array<int, kThreads> next{};
  int total = 0, disorders = 0;
  const auto produce = [&](int thread) {
    std::mt19937 random(thread);
    for (int i = 0; i < kEach; ++i) {
      const Task task = [&, thread, i](StickyError&) {
        disorders += next[thread]++ != i ? 1 : 0;
        ++total;
      };
      const std::uint64_t position = random() % 2 != 0 ? queue->push(task) : queue->pushOrRun(task);
      if (random() % 8 == 0) queue->wait(position);
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(produce, thread);
  }
  REQUIRE(queue->wait(queue->end()));
  CHECK(total == kThreads * kEach);
  CHECK(disorders == 0);
}

TEST_CASE("a graph is sorted along its edges, and a cycle is refused") {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    const auto graph = Graph::makeListed();
    std::vector<Node*> nodes;
    for (int i = 0; i < 20; ++i) nodes.push_back(&graph->add(EmptyNode{}, {}));
    std::ranges::shuffle(nodes, random);
    const auto connect = [&](std::size_t from, std::size_t to) {
      const CUgraphNode first = nodes[from]->handle(), second = nodes[to]->handle();
      graph->connect({{&first, 1}}, {&second, 1});
    };
    for (std::size_t to = 1; to < nodes.size(); ++to) {
      for (std::size_t from = 0; from < to; ++from) {
        if (random() % 5 == 0 || (from == 3 && to == 9)) connect(from, to);
      }
    }
    std::set<Node*> done;
    for (Node* node : graph->sorted()) {
      CHECK(std::ranges::all_of(node->dependencies,
                                [&](auto& edge) { return done.contains(edge.node); }));
      done.insert(node);
    }
    CHECK(done.size() == nodes.size());
    connect(9, 3);
    CHECK_THROWS_AS(graph->sorted(), ApiError);
  }
}

}  // namespace
}  // namespace ocelot::runtime
