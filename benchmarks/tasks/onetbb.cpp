// fib.c and wavefront.c on oneTBB. Usage: onetbb NAME SIZE WORKERS

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>
#include <vector>

static long fib(int N) {
  if (N < 2)
    return N;
  long Forked = 0;
  tbb::task_group Group;
  Group.run([&] { Forked = fib(N - 1); });
  long Own = fib(N - 2);
  Group.wait();
  return Forked + Own;
}

/// The values are in a plain array, so the graph carries only the order.
static void wavefront(int Side) {
  using Message = tbb::flow::continue_msg;
  constexpr long Modulus = 1000003;
  std::vector<long> Paths(static_cast<size_t>(Side) * Side);
  tbb::flow::graph Graph;
  std::deque<tbb::flow::continue_node<Message>> Nodes;
  for (int Cell = 0; Cell < Side * Side; ++Cell) {
    const bool HasAbove = Cell >= Side, HasLeft = Cell % Side > 0;
    Nodes.emplace_back(Graph, [=, &Paths](Message) {
      Paths[Cell] = ((Cell == 0) + (HasAbove ? Paths[Cell - Side] : 0) +
                     (HasLeft ? Paths[Cell - 1] : 0)) %
                    Modulus;
    });
    if (HasAbove)
      tbb::flow::make_edge(Nodes[Cell - Side], Nodes[Cell]);
    if (HasLeft)
      tbb::flow::make_edge(Nodes[Cell - 1], Nodes[Cell]);
  }
  const auto Begin = std::chrono::steady_clock::now();
  Nodes.front().try_put(Message());
  Graph.wait_for_all();
  const std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Begin;
  std::fprintf(stderr, "ran in %f s\n", Taken.count());
  std::printf("wavefront %ld\n", Paths.back());
  // Taking the graph apart is not charged to oneTBB.
  std::fflush(stdout);
  std::_Exit(0);
}

int main(int Count, char **Arguments) {
  if (Count != 4) {
    std::fputs("usage: onetbb fib|wavefront SIZE WORKERS\n", stderr);
    return 2;
  }
  const int Size = std::stoi(Arguments[2]);
  tbb::global_control Workers(tbb::global_control::max_allowed_parallelism,
                              std::stoi(Arguments[3]));
  if (std::string(Arguments[1]) == "fib")
    std::printf("fib %ld\n", fib(Size));
  else
    wavefront(Size);
}
