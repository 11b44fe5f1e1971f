// The tag collections of <stillpoint/tasks.h>.

#include "tasks/Carrier.h"
#include "tasks/Items.h"

#include <cstddef>

using namespace stillpoint;
using namespace stillpoint::tasks;

static StillTagsRef createTags(bool IsUnique) {
  RuntimeScope Scope;
  Collection &Made = Collection::create(nullptr, nullptr);
  Made.IsUnique = IsUnique;
  return reinterpret_cast<StillTagsRef>(&Made);
}

static Prescription *newestStep(Collection &Tags) {
  return std::atomic_ref(Tags.Steps).load(std::memory_order_acquire);
}

StillTagsRef still_tags() { return createTags(false); }
StillTagsRef still_unique_tags() { return createTags(true); }

void still_prescribe(StillTagsRef Handle, StillStep Step,
                     StillRef Environment) {
  RuntimeScope Scope;
  auto &Tags = *reinterpret_cast<Collection *>(Handle);
  constexpr size_t RefBytes = offsetof(Prescription, Step);
  auto *Rule = static_cast<Prescription *>(still_alloc(
      RefBytes / STILL_WORD_BYTES, sizeof(Prescription) - RefBytes));
  Rule->Step = Step;
  still_store(&Rule->Environment, Environment);
  do
    still_store(reinterpret_cast<StillRef *>(&Rule->Next), newestStep(Tags));
  while (still_compare_exchange(reinterpret_cast<StillRef *>(&Tags.Steps),
                                Rule->Next, Rule) != Rule->Next);
}

void still_putt(StillTagsRef Handle, StillRef Tag) {
  RuntimeScope Scope;
  auto &Tags = *reinterpret_cast<Collection *>(Handle);
  Carrier *Self = Carrier::Running;
  if (!Self)
    fatal("still_putt: the caller is not part of a run");
  if (Tags.IsUnique && !Item(&Tags, 0, Tag).tryPut(nullptr))
    return;
  for (Prescription *Rule = newestStep(Tags); Rule; Rule = Rule->Next)
    Self->submit(Task(*Rule, Tag));
}
