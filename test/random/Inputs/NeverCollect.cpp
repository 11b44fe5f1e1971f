// Stands in for the plugin and the runtime, so that a random program's expected
// output owes nothing to either. Nothing moves, and nothing is freed.

#include <stillpoint/native.h>

#include <cstdlib>
#include <cstring>
#include <unwind.h>

namespace {
struct alignas(16) Header {
  uint64_t Tag, Refs;
};

Header &headerOf(StillRef Object) { return static_cast<Header *>(Object)[-1]; }

thread_local StillRef Raised;
} // namespace

struct StillHandle {
  StillRef Reference;
};

extern "C" {

StillRef still_alloc_tagged(uint64_t Tag, uint64_t Refs, uint64_t Bytes) {
  auto *Memory =
      static_cast<Header *>(std::calloc(1, sizeof(Header) + Refs * 8 + Bytes));
  *Memory = {Tag, Refs};
  return Memory + 1;
}

StillRef still_alloc(uint64_t Refs, uint64_t Bytes) {
  return still_alloc_tagged(0, Refs, Bytes);
}

StillRef still_alloc_untyped(uint64_t Bytes) { return still_alloc(0, Bytes); }

StillRef still_alloc_object(const StillLayout *Layout, uint64_t Tag, uint64_t) {
  return still_alloc_tagged(Tag, 0, Layout->size);
}

StillRef still_alloc_fixed(const StillLayout *Layout, uint64_t Tag,
                           uint64_t Count) {
  return still_alloc_object(Layout, Tag, Count);
}

StillRef still_resize(StillRef Object, uint64_t Count) {
  auto [Tag, Refs] = headerOf(Object);
  return std::memcpy(still_alloc_tagged(Tag, Count, 0), Object,
                     (Refs < Count ? Refs : Count) * 8);
}

uint64_t still_tag(StillRef Object) { return headerOf(Object).Tag; }
uint64_t still_ref_count(StillRef Object) { return headerOf(Object).Refs; }
uint64_t still_identity_hash(StillRef Object) {
  return reinterpret_cast<uintptr_t>(Object);
}

void *still_pin(StillRef Reference) { return Reference; }
void still_unpin(void *) {}
void still_collect() {}
void still_collect_minor() {}
void still_store(StillRef *Slot, StillRef Value) { *Slot = Value; }

StillHandle *still_handle_new(StillRef Reference) {
  return new StillHandle{Reference};
}
StillRef still_handle_get(const StillHandle *Handle) {
  return Handle->Reference;
}
void still_handle_free(StillHandle *Handle) { delete Handle; }

// A raise is a C++ exception that no handler ever looks at.
void still_raise(StillRef Exception) {
  Raised = Exception;
  throw 0;
}

StillRef still_caught() { return Raised; }

_Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action,
                                         _Unwind_Exception_Class,
                                         _Unwind_Exception *,
                                         _Unwind_Context *);

_Unwind_Reason_Code still_personality(int Version, _Unwind_Action Actions,
                                      _Unwind_Exception_Class Class,
                                      _Unwind_Exception *Exception,
                                      _Unwind_Context *Context) {
  return __gxx_personality_v0(Version, Actions, Class, Exception, Context);
}
}
