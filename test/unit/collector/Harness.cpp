#include "Harness.h"

#include <cstdlib>

namespace stillpoint::test {

void useOptions(const char *Text) { setenv("STILL_OPTIONS", Text, 1); }

void cooperatively(std::function<void()> Body) {
  still_run_cooperative(
      [](void *Erased) { (*static_cast<std::function<void()> *>(Erased))(); },
      &Body);
}

StillStats currentStats() {
  StillStats Stats;
  still_get_stats(&Stats);
  return Stats;
}

Cell *newCell(Cell *Next, uint64_t Number, size_t ExtraBytes) {
  auto *Made = static_cast<Cell *>(still_alloc(1, sizeof(Number) + ExtraBytes));
  still_store(reinterpret_cast<StillRef *>(&Made->Next), Next);
  Made->Number = Number;
  return Made;
}

Cell *newList(uint64_t Length, size_t ExtraBytes) {
  Cell *List = nullptr;
  for (uint64_t I = 1; I <= Length; ++I)
    List = newCell(List, I, ExtraBytes);
  return List;
}

bool isListOf(const Cell *List, uint64_t Length) {
  for (; List && List->Number == Length; List = List->Next)
    --Length;
  return !List && Length == 0;
}

void makeGarbage(size_t Bytes) {
  constexpr size_t Piece = 4000;
  for (size_t I = 0; I < Bytes / Piece; ++I)
    still_alloc(0, Piece);
}

} // namespace stillpoint::test
