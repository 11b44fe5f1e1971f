#include "diagnostics/Timeline.h"

#include "base/sync/Event.h"
#include "heap/Heap.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>

namespace stillpoint::gc {
namespace {

/// Behind Lock. It does its own buffering, so that a fork's child has nothing
/// for exit to flush.
struct TimelineFile {
  std::mutex Lock;
  std::FILE *Stream = nullptr;
  std::string Pending = R"([{"ph":"M","pid":1,"name":"process_name",)"
                        R"("args":{"name":"Stillpoint"}})";
  const uint64_t Origin = os::nanoseconds();

  void flush() {
    std::fwrite(Pending.data(), 1, Pending.size(), Stream);
    std::fflush(Stream);
    Pending.clear();
  }
};

constinit TimelineFile *Timeline = nullptr;

/// \p Rest is the event's other members.
void addEvent(const char *Name, uint64_t At, const std::string &Rest) {
  static thread_local const uint64_t Id = os::threadId();
  if (!TimelineIsOn.load())
    return;
  std::array<char, 256> Text{};
  std::snprintf(Text.data(), Text.size(),
                ",\n{\"name\":\"%s\",\"pid\":1,\"tid\":%" PRIu64
                ",\"ts\":%" PRIu64 ".%03" PRIu64 ",%s}",
                Name, Id, (At - Timeline->Origin) / 1000,
                (At - Timeline->Origin) % 1000, Rest.c_str());
  std::scoped_lock Guard(Timeline->Lock);
  if (!TimelineIsOn.load())
    return;
  Timeline->Pending += Text.data();
  if (Timeline->Pending.size() > 64 * KiB)
    Timeline->flush();
}

void finishTimeline() {
  if (!TimelineIsOn.exchange(false))
    return;
  std::scoped_lock Guard(Timeline->Lock);
  Timeline->Pending += "]\n";
  Timeline->flush();
  if (std::ferror(Timeline->Stream))
    report("the trace is incomplete: its file could not be written");
}

} // namespace

void startTimeline(const std::string &Path) {
  Timeline = new TimelineFile;
  Timeline->Stream = std::fopen(Path.c_str(), "w");
  if (!Timeline->Stream)
    fatal("cannot write the trace to %s: %s", Path.c_str(),
          std::strerror(errno));
  TimelineIsOn.store(true);
  std::atexit(finishTimeline);
  observeWaits([](const WaitStatistics &Barrier, uint64_t Begin, uint64_t End,
                  bool DidSleep) {
    recordInTimeline(
        ((DidSleep ? "sleep: " : "spin: ") + std::string(Barrier.name()))
            .c_str(),
        Begin, End);
  });
}

void recordInTimeline(const char *Name, uint64_t Begin, uint64_t End) {
  addEvent(Name, Begin,
           R"("ph":"X","dur":)" + std::to_string(End - Begin) + "e-3");
}

void recordPauseInTimeline(uint64_t Requested, uint64_t Stopped, uint64_t End,
                           size_t OldBytes) {
  if (!TimelineIsOn.load(std::memory_order_relaxed))
    return;
  recordInTimeline("stop", Requested, Stopped);
  recordInTimeline("pause", Stopped, End);
  addEvent("heap", End,
           R"("ph":"C","args":{"old":)" + std::to_string(OldBytes) +
               R"(,"resident":)" + std::to_string(theHeap().residentBytes()) +
               "}");
}

} // namespace stillpoint::gc
