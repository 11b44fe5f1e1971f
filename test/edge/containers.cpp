// The standard containers and smart pointers may hold references.
// RUN: %edge-test

// libstdc++ 12's stable_sort calls a function that it has deprecated.
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

#include "Inputs/edge.h"

#include <algorithm>
#include <any>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

namespace {

constexpr int Count = 40;

template <typename Container> void expectAll() {
  Container Objects;
  for (int I = 0; I < Count; ++I)
    Objects.insert(Objects.end(), box(I));
  churn();
  int64_t Sum = 0;
  for (Ref Object : Objects)
    Sum += Object->value;
  EXPECT(Sum == Count * (Count - 1) / 2);
}

void sequences() {
  expectAll<std::vector<Ref>>();
  expectAll<std::deque<Ref>>();
  expectAll<std::list<Ref>>();
}

template <typename Set> void expectFound() {
  Set Keys;
  Ref List = nullptr;
  for (int I = 0; I < Count; ++I) {
    Ref Key = box(I);
    Key->next = List;
    Keys.insert(List = Key);
  }
  churn();
  for (; List; List = List->next)
    EXPECT(Keys.count(List) == 1);
}

void keyedByAddress() {
  expectFound<std::set<Ref>>();
  expectFound<std::unordered_set<Ref>>();
}

void sorted() {
  std::vector<Ref> Objects(Count);
  for (int I = 0; I < Count; ++I)
    Objects[I] = box(I * 7 % Count);
  std::stable_sort(Objects.begin(), Objects.end(), [](Ref A, Ref B) {
    return box(A->value)->value < B->value;
  });
  for (int I = 0; I < Count; ++I)
    EXPECT(Objects[I]->value == I);
}

void wrappers() {
  const auto Unique = std::make_unique<Ref>(box(1));
  const auto Shared = std::make_shared<Ref>(box(2));
  const std::optional<Ref> Maybe = box(3);
  const std::variant<double, Ref> Either = box(4);
  const std::any Anything = box(5);
  const std::function<int64_t()> Closure = [Held = box(6)] {
    return Held->value;
  };
  const std::map<std::string, Ref> Named = {{"seven", box(7)}};
  scrub();
  churn();
  EXPECT((*Unique)->value == 1 && (*Shared)->value == 2 &&
         (*Maybe)->value == 3);
  EXPECT(std::get<Ref>(Either)->value == 4 &&
         std::any_cast<Ref>(Anything)->value == 5);
  EXPECT(Closure() == 6 && Named.at("seven")->value == 7);
}

/// A short string points into itself.
void stringInAnObject() {
  auto *Object = (std::string STILL_GC *)still_alloc(0, sizeof(std::string));
  new ((void *)Object) std::string("abc");
  churn();
  EXPECT(*(std::string *)Object == "abc");
}

} // namespace

int main(int argc, char **argv) {
  CASE(sequences);
  CASE(keyedByAddress);
  CASE(sorted);
  CASE(wrappers);
  CASE(stringInAnObject);
}
