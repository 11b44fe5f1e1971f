// The parts of <stillpoint/runtime.h> that allocate nothing.
#include "collector/Collector.h"
#include "heap/Lookup.h"

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

/// Reads a field of an ephemeron. If the program holds on to it, a pause will
/// find it among the roots or in a log.
StillRef readEphemeron(StillRef Start, Slot (*FieldOf)(Object)) {
  RuntimeScope Running;
  const Object Ephemeron = Object::startingAt(Start);
  if (awaitsClearing(Ephemeron))
    return nullptr;
  return Running.result(FieldOf(Ephemeron).load().pointer());
}

} // namespace

uint64_t still_tag(StillRef Start) {
  return Object::startingAt(Start).header().tag();
}

uint64_t still_ref_count(StillRef Start) {
  return Object::startingAt(Start).header().refCount();
}

uint64_t still_size(StillRef Start) {
  return fieldsOf(Object::startingAt(Start)).size() * WordBytes;
}

uint64_t still_identity_hash(StillRef Start) {
  RuntimeScope Running;
  const Object Obj = Object::startingAt(Start);
  // A static object may be read-only, or have no header at all.
  if (theHeap().kinds().at(Obj) == BlockKind::Free)
    return hashOfPlace(Obj);
  const Header H = Obj.header();
  if (H.has(Header::HashStored))
    return storedHash(Obj, H);
  if (!H.has(Header::Hashed))
    Obj.addFlag(Header::Hashed);
  return hashOfPlace(Obj);
}

void still_keep_alive(StillRef /*Reference*/) {}

void still_collect() {
  RuntimeScope Running;
  theCollector().collect(Collector::Request::Full);
}

void still_collect_minor() {
  RuntimeScope Running;
  theCollector().collect(Collector::Request::Minor);
}

void still_pause_collection() {
  RuntimeScope Running;
  theCollector().suspend();
}

void still_resume_collection() {
  RuntimeScope Running;
  if (!theCollector().resume())
    fatal("still_resume_collection: collection is not paused");
}

void still_account_native(int64_t Bytes) {
  RuntimeScope Running;
  theCollector().accountNative(Bytes);
}

StillRef still_ephemeron_key(StillRef Ephemeron) {
  return readEphemeron(Ephemeron, keyOf);
}

StillRef still_ephemeron_value(StillRef Ephemeron) {
  return readEphemeron(Ephemeron, valueOf);
}

void still_add_finalizer(StillRef Subject, StillFinalizer Finalizer,
                         StillRef Data) {
  RuntimeScope Running;
  theCollector().finalizers().add(Value::of(Subject), Finalizer,
                                  Value::of(Data));
}

void still_run_finalizers() {
  RuntimeScope Running;
  theCollector().finalizers().runDue();
}

void still_finalize_on_demand() {
  RuntimeScope Running;
  theCollector().finalizers().runOnDemand();
}

void still_get_stats(StillStats *Stats) {
  RuntimeScope Running;
  *Stats = theCollector().statistics();
}
