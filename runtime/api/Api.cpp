// The parts of <stillpoint/runtime.h> that allocate nothing.
#include "collector/Collector.h"
#include "heap/Lookup.h"

#include <stillpoint/abi/Header.h>

using namespace stillpoint;
using namespace stillpoint::heap;

namespace {

/// A field of an ephemeron, whose key the present marking must then keep.
StillRef readEphemeron(StillRef Start, size_t Field) {
  RuntimeScope Running;
  const Word *Ephemeron = objectStartingAt(Start);
  if (awaitsClearing(Ephemeron))
    return nullptr;
  if (IsMarking)
    keepInSnapshot(Ephemeron[EphemeronKey]);
  return Running.result(wordAt(Ephemeron[Field]));
}

} // namespace

uint64_t still_tag(StillRef Start) {
  return Header::of(objectStartingAt(Start)).tag();
}

uint64_t still_ref_count(StillRef Start) {
  return contract::Header(*objectStartingAt(Start)).refCount();
}

uint64_t still_size(StillRef Start) {
  return (objectWords(objectStartingAt(Start)) - 1) * WordBytes;
}

uint64_t still_identity_hash(StillRef Start) {
  RuntimeScope Running;
  Word *Object = objectStartingAt(Start);
  // A static object may be read-only, or have no header at all.
  if (theHeap().kinds().at(Object) == BlockKind::Free)
    return hashOfPlace(Object);
  const Header H = Header::of(Object);
  if (H.has(Header::HashStored))
    return Object[declaredWords(Object, H)];
  if (!H.has(Header::Hashed))
    __atomic_fetch_or(Object, Header::Hashed, __ATOMIC_RELAXED);
  return hashOfPlace(Object);
}

void still_collect() {
  RuntimeScope Running;
  TheCollector->collect(Collector::Request::Full);
}

void still_collect_minor() {
  RuntimeScope Running;
  TheCollector->collect(Collector::Request::Minor);
}

void still_pause_collection() {
  RuntimeScope Running;
  TheCollector->PausedCount.fetch_add(1);
}

void still_resume_collection() {
  RuntimeScope Running;
  if (TheCollector->PausedCount.fetch_sub(1) <= 0)
    fatal("still_resume_collection: collection is not paused");
}

void still_account_native(int64_t Bytes) {
  RuntimeScope Running;
  Collector &C = *TheCollector;
  C.Major.NativeBytes.fetch_add(Bytes, std::memory_order_relaxed);
  if (Bytes <= 0)
    return;
  C.BytesBesideNursery.fetch_add(Bytes, std::memory_order_relaxed);
  if (!C.Young.spend(Bytes))
    C.collect(Collector::Request::Paced);
}

StillRef still_ephemeron_key(StillRef Ephemeron) {
  return readEphemeron(Ephemeron, EphemeronKey);
}

StillRef still_ephemeron_value(StillRef Ephemeron) {
  return readEphemeron(Ephemeron, EphemeronValue);
}

void still_add_finalizer(StillRef Object, StillFinalizer Finalizer,
                         StillRef Data) {
  RuntimeScope Running;
  TheCollector->Final.add(Object, Finalizer, Data);
}

void still_run_finalizers() {
  RuntimeScope Running;
  TheCollector->Final.runDue();
}

void still_finalize_on_demand() {
  RuntimeScope Running;
  TheCollector->Final.runOnDemand();
}

void still_get_stats(StillStats *Stats) {
  RuntimeScope Running;
  *Stats = TheCollector->Figures.read();
  Stats->native_bytes = std::max<int64_t>(TheCollector->Major.NativeBytes, 0);
}
