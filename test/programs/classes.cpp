// Collected C++ classes: constructors, methods, standard members, destructors.
// RUN: %stress-test
// RUN: env STILL_OPTIONS=nursery=256k:verify=1 %run %t.exe
// PLATFORMS: all

#include "Inputs/check.h"

#include <stillpoint/objects.h>

#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

namespace sp = stillpoint;

namespace {

/// Counts the deaths of the objects that were made since the last reset.
int Destroyed, Resets;

void resetCount() {
  Destroyed = 0;
  ++Resets;
}

struct Counted {
  ~Counted() { Destroyed += Birth == Resets; }
  int Number = 7;
  int Birth = Resets;
};

/// Stale words in frames may keep a few objects, so cases make many.
constexpr int Many = 40;

bool mostWereDestroyed(int Made) {
  collect();
  still_run_finalizers();
  return Destroyed <= Made && Destroyed >= Made * 3 / 4;
}

struct Named {
  explicit Named(std::string Name) : Name(std::move(Name)) {}
  std::string Name;
};

struct Shape {
  virtual int64_t area() const = 0;
};

struct Square final : Counted, Shape, virtual Named {
  Square(const char *Name, int64_t Length) : Named(Name) {
    collect();
    Side = box(Length);
  }
  int64_t area() const override { return Side->value * Side->value; }
  sp::Ref<Square> self() { return sp::Ref<Square>(this); }
  Ref Side;
};

void methods() {
  sp::Ref<Square> Made = sp::make<Square>("short", 3);
  sp::Ref<Shape> AsShape = Made;
  sp::Ref<Named> AsNamed = Made;
  Square STILL_GC *Plain = Made;
  collect();
  EXPECT(AsShape->area() == 9 && sp::raw(Plain)->area() == 9);
  EXPECT(AsNamed->Name == "short");
  EXPECT(Made->self() == Made && Made == Plain && Made && Made != nullptr);
  EXPECT(dynamic_cast<Square *>(&*AsShape) == sp::raw(Plain));
  EXPECT(std::unordered_set<sp::Ref<Square>>({Made, Plain}).size() == 1);
}

struct Members {
  std::optional<Ref> Maybe;
  std::variant<double, std::string, Ref> Either;
  std::function<int64_t()> Small, Large;
  std::vector<Ref> Boxes;
};

[[gnu::noinline]] void fill(Members &Object) {
  Object.Maybe = box(1);
  Object.Either = box(2);
  Object.Small = [Box = box(3)] { return Box->value; };
  Object.Large = [Box = box(4), Text = std::string()] { return Box->value; };
  Object.Boxes.push_back(box(5));
}

sp::Ref<Members> Global = STILL_NEW(Members);

void standardMembers() {
  collect();
  fill(*Global);
  collect();
  EXPECT((*Global->Maybe)->value == 1);
  EXPECT(std::get<Ref>(Global->Either)->value == 2);
  EXPECT(Global->Small() == 3 && Global->Large() == 4);
  EXPECT(Global->Boxes[0]->value == 5);
}

class Disguise {
public:
  void hide(Ref Object) { Address = (uintptr_t)Object; }
  Ref find() const { return (Ref)Address; }

private:
  uintptr_t Address = 0;
};

void privateAddress() {
  auto Hidden = sp::make<Disguise>();
  Hidden->hide(box(6));
  collect();
  EXPECT(Hidden->find()->value == 6);
}

void destructors() {
  resetCount();
  Counted STILL_GC *Kept = STILL_NEW(Counted);
  for (int I = 0; I < Many; ++I)
    EXPECT(STILL_NEW_ARRAY(Counted, unknown(3))[2].Number == 7);
  EXPECT(mostWereDestroyed(3 * Many));
  EXPECT(Kept->Number == 7);
}

struct Unfinished {
  Unfinished() { throw 1; }
  ~Unfinished() { EXPECT(!"an object that was never made is destroyed"); }
};

void throwingConstructor() {
  for (int I = 0; I < Many; ++I)
    try {
      sp::make<Unfinished>();
    } catch (int) {
      collect();
    }
  still_run_finalizers();
}

struct Vertex {
  template <typename T> using Heap = sp::Allocator<T>;
  using Link = sp::Ref<Vertex>;
  std::vector<Link, Heap<Link>> Vector;
  std::list<Link, Heap<Link>> List;
  std::map<int, Link, std::less<>, Heap<std::pair<const int, Link>>> Map;
  std::basic_string<char, std::char_traits<char>, Heap<char>> Text;
  Counted Life;
};

[[gnu::noinline]] sp::Ref<Vertex> makeCycle() {
  auto First = sp::make<Vertex>();
  First->Vector.push_back(sp::make<Vertex>());
  First->Vector[0]->List.push_back(sp::make<Vertex>());
  Vertex &Last = *First->Vector[0]->List.front();
  for (int Key : {2, 1, 0})
    Last.Map[Key] = First;
  Last.Text.assign(100, 'x');
  return First;
}

void cyclesDie() {
  resetCount();
  sp::Ref<Vertex> Kept = makeCycle();
  for (int I = 0; I < Many; ++I)
    makeCycle();
  EXPECT(mostWereDestroyed(3 * Many));
  Vertex &Last = *Kept->Vector[0]->List.front();
  EXPECT(Last.Map.size() == 3 && Last.Map.at(0) == Kept);
  EXPECT(Last.Text.find_first_not_of('x') == std::string::npos);
}

void aggregates() {
  EXPECT(sp::make<Box>(box(1), 2)->next->value == 1);
  EXPECT(still_ref_count(STILL_NEW(Box)) == 1);
  EXPECT(STILL_NEW(std::pair<Ref, int>)->second == 0);
}

} // namespace

int main(int argc, char **argv) {
  still_finalize_on_demand();
  CASE(destructors);
  CASE(cyclesDie);
  CASE(methods);
  CASE(standardMembers);
  CASE(privateAddress);
  CASE(throwingConstructor);
  CASE(aggregates);
}
