#include "Model.h"

#include "Compiled.h"
#include "base/os/System.h"
#include "heap/Landmarks.h"

#include <stillpoint/handles.h>
#include <stillpoint/threads.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cinttypes>
#include <cstring>
#include <optional>
#include <random>
#include <unordered_map>
#include <vector>

namespace stillpoint::test {
namespace {

Values DeclaredValues = Values::Interior;
/// A root, to an array that all threads write.
StillRef SharedBoard = nullptr;

/// An object of a layout has these words, and then its slots. One from
/// still_alloc has its slots first, then its number.
enum Form : uint8_t {
  Prefix,
  Array,
  AlignedArray,
  Unions,
  Ambiguous,
  Untyped,
  FormCount
};
struct Head {
  uint64_t Count;
  uint64_t Id;
};

constexpr std::array<uint32_t, 1> FirstWord = {0};
constexpr StillLayout OneReference = {8,       0,       1, 0, FirstWord.data(),
                                      nullptr, nullptr, 0};
constexpr StillLayout OneWord = {
    8, STILL_LAYOUT_AMBIGUOUS, 1, 0, FirstWord.data(), nullptr, nullptr, 0};
constexpr StillCase WhenTagIsOne = {0, 4, 1, 1, 8, &OneReference};
constexpr StillLayout OneUnion = {16,      0, 0, 1, nullptr, &WhenTagIsOne,
                                  nullptr, 0};
constexpr StillLayout withTail(const StillLayout &Element, uint32_t Flags) {
  return {sizeof(Head), Flags, 0, 0, nullptr, nullptr, &Element, 0};
}
constexpr std::array<StillLayout, FormCount> Layouts = {
    StillLayout{},
    withTail(OneReference, 0),
    withTail(OneReference, STILL_LAYOUT_ALIGN_16),
    withTail(OneUnion, 0),
    withTail(OneWord, STILL_LAYOUT_HOLDS_AMBIGUOUS),
    StillLayout{}};

/// What the model knows of a slot. Object zero is null.
struct Edge {
  uint64_t Target = 0;
  /// Added to the target's start: a tag, or an offset into it.
  uint64_t Added = 0;
  /// For a union that holds no reference.
  std::optional<uint64_t> Raw;
};

struct Node {
  Form Shape;
  std::vector<Edge> Edges;
  std::optional<uint64_t> Hash;
  /// Nonzero if it must not move.
  uintptr_t Address = 0;
};

uint64_t *wordsAt(uint64_t Address) {
  return reinterpret_cast<uint64_t *>(Address);
}

class Model {
public:
  explicit Model(const ModelRun &Run)
      : Run(Run), Random(Run.Seed), Roots(Run.Roots), RootEdges(Run.Roots),
        Stash(Run.Roots), StashEdges(Run.Roots) {
    still_add_roots(Roots.data(), nullptr, Roots.size());
  }
  ~Model() {
    if (Pinned)
      still_unpin(Pinned);
    still_remove_roots(Roots.data());
    still_before_delete(Stash.data(), Stash.size() * sizeof(uint64_t));
  }

  uint64_t play() {
    for (unsigned Step = 1; Step <= Run.Steps; ++Step) {
      act();
      if (Step % (8 * Run.Roots) == 0 || Step == Run.Steps)
        compareAll();
    }
    return Compared;
  }

private:
  uint64_t below(uint64_t Limit) { return Random() % Limit; }

  void require(bool Holds, const char *What, uint64_t Id) const {
    if (!Holds)
      fatal("model: seed %" PRIu64 ", object %" PRIu64 ": %s", Run.Seed, Id,
            What);
  }

  static uint64_t *slot(uint64_t Start, Form Shape, size_t Index) {
    return wordsAt(Start) + (Shape == Prefix   ? Index
                             : Shape == Unions ? 3 + (2 * Index)
                                               : 2 + Index);
  }
  static uint64_t &idOf(uint64_t Start, const Node &N) {
    return wordsAt(Start)[N.Shape == Prefix ? N.Edges.size() : 1];
  }
  uint64_t startOf(size_t Root) const {
    return Roots[Root] - RootEdges[Root].Added;
  }

  uint64_t chooseAddition(size_t Slots) {
    switch (DeclaredValues) {
    case Values::Interior:
      return below(2) ? 0 : below((8 * (Slots + 1)) + 1);
    case Values::LowTags:
      return std::array{1, 3, 5}[below(3)];
    case Values::NanBoxes:
      return below(4) ? (0xfffa + below(3)) << 48 : 0;
    default:
      return 0;
    }
  }

  void allocate(size_t Root) {
    const uint64_t Luck = below(4000);
    const size_t Slots = Luck == 0   ? 66000 + below(9000)
                         : Luck < 10 ? below(5000)
                         : Luck < 99 ? below(100)
                                     : below(Run.TypicalSlots + 1);
    Node N{below(2)
               ? Prefix
               : static_cast<Form>(below(
                     Run.UsesEdge && below(8) == 0 ? FormCount : Ambiguous)),
           std::vector<Edge>(Slots), std::nullopt};
    const bool IsFixed =
        N.Shape != Prefix && N.Shape != Untyped && below(16) == 0;
    const auto Start = reinterpret_cast<uint64_t>(
        N.Shape == Prefix    ? still_alloc_tagged(N.Shape, Slots, 8)
        : N.Shape == Untyped ? still_alloc_untyped(sizeof(Head) + (8 * Slots))
        : IsFixed ? still_alloc_fixed(&Layouts[N.Shape], N.Shape, Slots)
                  : still_alloc_object(&Layouts[N.Shape], N.Shape, Slots));
    if (N.Shape == Unions)
      std::ranges::fill(N.Edges, Edge{0, 0, 0});
    N.Address = IsFixed || N.Shape >= Ambiguous ? Start : 0;
    if (Run.ExposesAll && below(8) != 0) {
      // Several addresses each make up for the model's large objects.
      for (size_t I = 0; I <= Slots; I += 8)
        N.Address = compiled::expose(Start + (8 * I)) - (8 * I);
    }
    idOf(Start, N) = ++LastId;
    Nodes[LastId] = std::move(N);

    // It takes over what the root held, so that structures grow deep.
    const uint64_t Added = chooseAddition(Slots);
    const uint64_t Previous = std::exchange(Roots[Root], Start + Added);
    const Edge PreviousEdge =
        std::exchange(RootEdges[Root], {LastId, Added, std::nullopt});
    if (Slots != 0 && below(4) != 0)
      store(Root, below(Slots), Previous, PreviousEdge);
  }

  void store(size_t Root, size_t Index, uint64_t Value, Edge Known) {
    Node &N = Nodes[RootEdges[Root].Target];
    uint64_t *Slot = slot(startOf(Root), N.Shape, Index);
    if (Run.SkipsBarrier || N.Shape == Untyped)
      *Slot = Value;
    else if (Run.UsesEdge && below(2))
      compiled::storeWord(Slot, Value);
    else
      still_store(reinterpret_cast<StillRef *>(Slot), wordsAt(Value));
    if (N.Shape == Unions)
      Slot[-1] = 1;
    N.Edges[Index] = Known;
  }

  /// Makes a union raw: by its tag alone, or with bits that look like \p Decoy.
  void makeRaw(size_t Root, size_t Index, uint64_t Decoy) {
    Node &N = Nodes[RootEdges[Root].Target];
    uint64_t *Slot = slot(startOf(Root), Unions, Index);
    const bool TagAlone = below(2);
    Slot[-1] = 0;
    if (!TagAlone)
      compiled::storeWord(Slot, Decoy);
    N.Edges[Index] = {0, 0, TagAlone ? Unknown : Decoy};
  }

  void moveSlots(size_t Root) {
    Node &N = Nodes[RootEdges[Root].Target];
    const size_t From = below(N.Edges.size());
    const size_t To = below(N.Edges.size());
    const size_t Count = 1 + below(N.Edges.size() - std::max(From, To));
    const size_t TagWords = N.Shape == Unions;
    still_copy(slot(startOf(Root), N.Shape, To) - TagWords,
               slot(startOf(Root), N.Shape, From) - TagWords,
               Count * 8 * (1 + TagWords));
    std::memmove(&N.Edges[To], &N.Edges[From], Count * sizeof(Edge));
  }

  void act() {
    const size_t Root = below(Roots.size());
    const size_t Other = below(Roots.size());
    const uint64_t Choice = below(1000);
    const uint64_t Id = RootEdges[Root].Target;
    if (Choice < 450 || Id == 0)
      return allocate(Root);
    Node &N = Nodes[Id];
    const uint64_t Start = startOf(Root);
    require(idOf(Start, N) == Id, "a root refers to something else", Id);
    if (Choice < 460) {
      const uint64_t Hash = still_identity_hash(wordsAt(Start));
      require(N.Hash.value_or(Hash) == Hash, "its hash has changed", Id);
      N.Hash = Hash;
      addFinalizer(Start, Hash);
    } else if (Choice < 462) {
      repin(Start, Id);
    } else if (Choice < 470) {
      useWeakReference(Root);
    } else if (Choice < 480) {
      swapWithOtherThreads();
    } else if (Choice == 480 && below(Run.Roots / 16) == 0) {
      below(8) ? still_collect_minor() : still_collect();
    } else if (Run.UsesEdge && Choice >= 940) {
      crossEdge(Root, Choice);
    } else if (!N.Edges.empty()) {
      changeSlots(Root, Other, Choice);
    }
  }

  void crossEdge(size_t Root, uint64_t Choice) {
    Node &N = Nodes[RootEdges[Root].Target];
    const uint64_t Start = startOf(Root);
    if (Choice < 970) {
      require(N.Address == 0 || N.Address == Start, "it has moved", 0);
      compiled::expose(Start + below((8 * N.Edges.size()) + 9));
      N.Address = Start;
    } else if (Choice < 990) {
      const size_t Index = below(Stash.size());
      compiled::storeWord(&Stash[Index],
                          std::exchange(Roots[Root], Stash[Index]));
      std::swap(StashEdges[Index], RootEdges[Root]);
    } else {
      const uint64_t Inside = Start + below((8 * N.Edges.size()) + 9);
      require(gc::findObjectWhileRunning(Inside).start() == Start,
              "a running thread cannot find it", RootEdges[Root].Target);
    }
  }

  void changeSlots(size_t Root, size_t Other, uint64_t Choice) {
    const Node &N = Nodes[RootEdges[Root].Target];
    const size_t Index = below(N.Edges.size());
    if (Choice < 500) {
      moveSlots(Root);
    } else if (Choice < 510) {
      for (size_t I = Index; I < N.Edges.size(); ++I)
        store(Root, I, Roots[Other], RootEdges[Other]);
    } else if (Choice < 650) {
      store(Root, Index, Roots[Other], RootEdges[Other]);
    } else if (!N.Edges[Index].Raw) {
      // A reference that leaves the heap for a root is what a marker loses.
      const uint64_t Value = *slot(startOf(Root), N.Shape, Index);
      const Edge Known = N.Edges[Index];
      if (Choice < 850 && N.Shape == Unions)
        makeRaw(Root, Index, Roots[Other]);
      else if (Choice < 700 && DeclaredValues == Values::LowTags)
        // Tag 0 is an immediate's, however much it looks like an address.
        store(Root, Index, startOf(Other), {0, 0, startOf(Other)});
      else if (Choice < 850)
        store(Root, Index, 0, {});
      Roots[Other] = Value;
      RootEdges[Other] = Known;
    }
  }

  /// It runs on the finalizers' own thread, and checks what it is given.
  static void addFinalizer(uint64_t Start, uint64_t Hash) {
    if (DeclaredValues == Values::LowTags)
      return;
    auto *Box = static_cast<uint64_t *>(still_alloc(0, sizeof(Hash)));
    *Box = Hash;
    auto Check = [](StillRef Object, StillRef Data) {
      if (still_identity_hash(Object) != *static_cast<uint64_t *>(Data))
        fatal("model: a finalizer was given the wrong object");
    };
    still_add_finalizer(wordsAt(Start), Check, Box);
  }

  void repin(uint64_t Start, uint64_t Id) {
    if (Pinned) {
      require(idOf(reinterpret_cast<uint64_t>(Pinned), Nodes[PinnedId]) ==
                  PinnedId,
              "it moved or died while pinned", PinnedId);
      still_unpin(Pinned);
    }
    Pinned = still_pin(wordsAt(Start));
    PinnedId = Id;
  }

  StillRef weakKey() const { return still_ephemeron_key(Weak.get() - WeakTag); }

  /// Brings the last weak referent back, if it lives, and makes another.
  void useWeakReference(size_t Root) {
    StillRef Next = still_ephemeron(wordsAt(Roots[Root]), nullptr);
    const Edge NextEdge = RootEdges[Root];
    if (Weak.get() && Nodes.contains(WeakEdge.Target))
      if (StillRef Key = weakKey()) {
        Roots[Root] = reinterpret_cast<uint64_t>(Key);
        RootEdges[Root] = WeakEdge;
      }
    Weak.set(static_cast<char *>(Next) + WeakTag);
    WeakEdge = NextEdge;
  }

  /// Leaves a pair of a number and a box of its complement, and takes another.
  void swapWithOtherThreads() {
    constexpr size_t Places = 64;
    if (DeclaredValues == Values::LowTags)
      return;
    if (!std::atomic_ref(SharedBoard).load()) {
      StillRef Made = still_alloc(Places, 0);
      still_compare_exchange(&SharedBoard, nullptr, Made);
    }
    auto *Box = static_cast<uint64_t *>(still_alloc(0, 8));
    auto *Pair = static_cast<uint64_t *>(still_alloc(1, 8));
    *Box = ~(Pair[1] = Random());
    still_store(reinterpret_cast<StillRef *>(Pair), Box);
    StillRef *Place =
        static_cast<StillRef *>(std::atomic_ref(SharedBoard).load()) +
        below(Places);
    StillRef Taken = nullptr;
    while (StillRef Seen = still_compare_exchange(Place, Taken, Pair)) {
      if (std::exchange(Taken, Seen) == Seen)
        break;
    }
    const auto *Theirs = static_cast<uint64_t *>(Taken);
    require(!Theirs || *wordsAt(Theirs[0]) == ~Theirs[1],
            "another thread's pair is broken", 0);
  }

  void compare(uint64_t Value, const Edge &Known,
               std::unordered_map<uint64_t, uint64_t> &Places,
               std::vector<uint64_t> &Pending) const {
    if (Known.Raw) {
      require(*Known.Raw == Unknown || Value == *Known.Raw,
              "raw bits have changed", 0);
      return;
    }
    require((Value == 0) == (Known.Target == 0), "null and not", Known.Target);
    if (Value == 0)
      return;
    auto [Place, IsNew] = Places.try_emplace(Known.Target, Value - Known.Added);
    require(Place->second == Value - Known.Added, "it is in two places",
            Known.Target);
    if (IsNew)
      Pending.push_back(Known.Target);
  }

  // Reaches no safepoint.
  void compareAll() {
    std::unordered_map<uint64_t, uint64_t> Places;
    std::vector<uint64_t> Pending;
    for (size_t I = 0; I < Roots.size(); ++I)
      compare(Roots[I], RootEdges[I], Places, Pending);
    for (size_t I = 0; I < Stash.size(); ++I)
      compare(Stash[I], StashEdges[I], Places, Pending);
    if (const auto Start = reinterpret_cast<uint64_t>(Pinned))
      compare(Start, {PinnedId, 0, std::nullopt}, Places, Pending);
    while (!Pending.empty()) {
      const uint64_t Id = Pending.back();
      Pending.pop_back();
      const Node &N = Nodes[Id];
      const uint64_t Start = Places[Id];
      require(idOf(Start, N) == Id, "its number has changed", Id);
      require(still_tag(wordsAt(Start)) == N.Shape % Untyped,
              "its tag has changed", Id);
      require(N.Address == 0 || N.Address == Start, "it has moved", Id);
      require(N.Shape != AlignedArray || Start % 16 == 0, "it is misaligned",
              Id);
      for (size_t I = 0; I < N.Edges.size(); ++I)
        compare(*slot(Start, N.Shape, I), N.Edges[I], Places, Pending);
      ++Compared;
    }
    if (Weak.get() && Places.contains(WeakEdge.Target))
      require(weakKey() == wordsAt(Places[WeakEdge.Target] + WeakEdge.Added),
              "a weak reference has lost it", WeakEdge.Target);
    std::erase_if(
        Nodes, [&](const auto &Each) { return !Places.contains(Each.first); });
  }

  static constexpr uint64_t Unknown = 1;

  const ModelRun Run;
  std::mt19937_64 Random;
  std::vector<uint64_t> Roots;
  std::vector<Edge> RootEdges;
  /// Roots in malloc memory that the runtime has not been told of.
  std::vector<uint64_t> Stash;
  std::vector<Edge> StashEdges;
  std::unordered_map<uint64_t, Node> Nodes;
  uint64_t LastId = 0;
  uint64_t Compared = 0;
  void *Pinned = nullptr;
  uint64_t PinnedId = 0;
  const int WeakTag = DeclaredValues == Values::LowTags;
  Persistent<char> Weak;
  Edge WeakEdge;
};

} // namespace

void declareEncoding(Values Kind) {
  auto Encode = [](uint64_t Base, uint64_t A, uint64_t B) {
    return Base | A << STILL_ENCODING_A_SHIFT | B << STILL_ENCODING_B_SHIFT;
  };
  const std::array<uint64_t, 4> Encodings = {
      STILL_ENCODING_PLAIN,
      Encode(STILL_ENCODING_LOW_TAGS, 1, 1) | STILL_ENCODING_STARTS,
      Encode(STILL_ENCODING_LOW_TAGS, 3, 0b101010) | STILL_ENCODING_STARTS,
      Encode(STILL_ENCODING_NAN_BOX, 0xfffa, 0xfffc)};
  DeclaredValues = Kind;
  StillModule Module{};
  Module.version = STILL_CONTRACT_VERSION;
  Module.encoding = Encodings[static_cast<size_t>(Kind)];
  still_register_module(&Module);
  still_add_roots(&SharedBoard, nullptr, 1);
}

uint64_t runModel(const ModelRun &Run) {
  struct Call {
    const ModelRun &Run;
    uint64_t Compared;
  } This{Run, 0};
  still_run_cooperative(
      [](void *Erased) {
        auto &Each = *static_cast<Call *>(Erased);
        Each.Compared = Model(Each.Run).play();
      },
      &This);
  return This.Compared;
}

} // namespace stillpoint::test
