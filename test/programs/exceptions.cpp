// Managed C++: exceptions over managed and native frames, and references in
// classes, templates and lambdas.
// RUN: %stress-test-with-native
// PLATFORMS: all

#include "Inputs/check.h"

extern "C" void native_call(void (*Hook)());

namespace {

int64_t Destroyed;

/// Collects and then reads its reference, during unwinding too.
class Guard {
public:
  explicit Guard(int64_t Value) : Held(box(Value)) {}
  Guard(const Guard &Other) : Held(box(Other.Held->value)) {}
  Guard &operator=(const Guard &) = delete;
  ~Guard() {
    collect();
    Destroyed += Held->value;
  }

private:
  Ref Held;
};

[[gnu::noinline]] void throwFrom(int Depth) {
  const Guard Scoped(1);
  if (Depth == 0)
    throw 7;
  throwFrom(Depth - 1);
}

void throwNow() { throwFrom(0); }

void handlersSeeMovedObjects() {
  Ref Kept = box(1), Changed = box(2);
  int64_t STILL_GC *Field = &box(3)->value;
  Destroyed = 0;
  try {
    collect();
    Changed = box(4);
    throwFrom(3);
    Changed = box(5);
    collect();
  } catch (int Thrown) {
    collect();
    EXPECT(Thrown == 7 && Destroyed == 4);
  }
  EXPECT(Kept->value == 1 && Changed->value == 4 && *Field == 3);
}

void throughNativeFrames() {
  Ref Kept = box(1);
  Destroyed = 0;
  try {
    native_call([] {
      const Guard Scoped(10);
      native_call(throwNow);
    });
  } catch (int) {
    native_call(collect);
  }
  EXPECT(Kept->value == 1 && Destroyed == 11);
}

void rethrownInALoop() {
  Ref Count = box(0);
  for (int I = 0; I < unknown(3); ++I) {
    try {
      try {
        throwNow();
      } catch (...) {
        Count = box(Count->value + 1);
        throw;
      }
    } catch (long) {
      Count = box(-1);
    } catch (int) {
      Count = box(Count->value + 10);
    }
  }
  EXPECT(Count->value == 33);
}

template <typename Function> [[gnu::noinline]] int64_t callLater(Function F) {
  collect();
  return F();
}

void lambdas() {
  Ref A = box(1), B = box(2), C = box(3);
  EXPECT(callLater([=] { return A->value; }) == 1);
  EXPECT(callLater([=] { return A->value + B->value; }) == 3);
  EXPECT(callLater([=, &C] { return A->value + B->value + C->value; }) == 6);
}

struct Shape {
  Ref Size = box(2);
  virtual int64_t area() const = 0;
  virtual ~Shape() = default;
};

struct Named {
  Ref Name = box(3);
  virtual int64_t name() const { return Name->value; }
  virtual ~Named() = default;
};

struct Square final : Shape, Named {
  int64_t area() const override {
    return box(Size->value)->value * Size->value;
  }
  int64_t name() const override { return box(1)->value + Name->value; }
};

void virtualCalls() {
  const Square Object;
  const Shape *volatile AsShape = &Object;
  const Named *volatile AsNamed = &Object;
  collect();
  EXPECT(AsShape->area() == 4 && AsNamed->name() == 4);
}

Ref InitialisedBeforeMain = box(8);

void staticInitialisers() {
  static Ref Local = box(9);
  collect();
  EXPECT(InitialisedBeforeMain->value == 8 && Local->value == 9);
}

} // namespace

int main(int argc, char **argv) {
  CASE(handlersSeeMovedObjects);
  CASE(throughNativeFrames);
  CASE(rethrownInALoop);
  CASE(lambdas);
  CASE(virtualCalls);
  CASE(staticInitialisers);
}
