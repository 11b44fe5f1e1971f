// The item collections of <stillpoint/tasks.h>.

#include "tasks/Carrier.h"
#include "tasks/Items.h"

using namespace stillpoint;
using namespace stillpoint::tasks;

StillItemsRef still_items(const char *Name, StillKeysEqual Equal) {
  RuntimeScope Scope;
  return reinterpret_cast<StillItemsRef>(&Collection::create(Name, Equal));
}

void still_describe_keys(StillItemsRef Items, StillKeyDescriber Describe) {
  RuntimeScope Scope;
  reinterpret_cast<Collection *>(Items)->Describe = Describe;
}

[[noreturn, gnu::noinline]] static void reportSecondPut(const Item &Target) {
  std::string Message = "second put of " + Target.describe();
  if (Carrier *Self = Carrier::current())
    Self->fail(STILL_FAILURE_SECOND_PUT, std::move(Message));
  fatal("%s", Message.c_str());
}

void still_put(StillItemsRef Items, uint64_t Index, StillRef Key,
               StillRef Value) {
  RuntimeScope Scope;
  Item Target(Items, Index, Key);
  if (!Target.tryPut(Value))
    reportSecondPut(Target);
}

int still_try_put(StillItemsRef Items, uint64_t Index, StillRef Key,
                  StillRef Value) {
  RuntimeScope Scope;
  return Item(Items, Index, Key).tryPut(Value);
}

StillRef still_get(StillItemsRef Items, uint64_t Index, StillRef Key) {
  RuntimeScope Scope;
  Item Target(Items, Index, Key);
  if (std::optional<StillRef> Value = Target.tryGet()) [[likely]]
    return *Value;
  if (Carrier *Self = Carrier::current())
    return Target.await(*Self);
  fatal("get outside a run of %s, which has not been put",
        Target.describe().c_str());
}

StillRef still_try_get(StillItemsRef Items, uint64_t Index, StillRef Key,
                       StillRef Missing) {
  RuntimeScope Scope;
  return Item(Items, Index, Key).tryGet().value_or(Missing);
}

void still_each_item(StillItemsRef Items, StillItemVisitor Visit,
                     StillRef Environment) {
  RuntimeScope Scope;
  Item::forEach(*reinterpret_cast<Collection *>(Items), Visit, Environment);
}
