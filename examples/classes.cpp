// A spreadsheet of collected C++ objects. Cells and formulas refer to each
// other in cycles, through standard containers, and nothing is ever deleted.
//
//   stillc -O2 examples/classes.cpp -o classes && ./classes

#include <stillpoint/objects.h>

#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <vector>

using stillpoint::make;
using stillpoint::Ref;

// With this allocator the collector owns a container's memory too.
template <typename T> using Vector = std::vector<T, stillpoint::Allocator<T>>;
template <typename Key, typename T>
using Map = std::map<Key, T, std::less<>,
                     stillpoint::Allocator<std::pair<const Key, T>>>;

class Cell;

// No virtual destructor is needed: the collector knows each object's class.
struct Formula {
  virtual double evaluate(Ref<Cell> Reader) const = 0;
};

class Cell {
public:
  explicit Cell(std::string Name) : Name(std::move(Name)) {}

  void set(Ref<Formula> Definition) {
    Source = Definition;
    forget();
  }

  double read(Ref<Cell> Reader = nullptr) {
    if (Reader)
      Readers.push_back(Reader);
    if (!Cached)
      Cached = Source ? Source->evaluate(Ref<Cell>(this)) : 0;
    return *Cached;
  }

  void print() { std::printf("%s = %g\n", Name.c_str(), read()); }

private:
  void forget() {
    Cached.reset();
    for (Ref<Cell> Reader : std::exchange(Readers, {}))
      Reader->forget();
  }

  std::string Name;
  Ref<Formula> Source;
  std::optional<double> Cached;
  Vector<Ref<Cell>> Readers;
};

class Number : public Formula {
public:
  explicit Number(double Value) : Value(Value) {}
  double evaluate(Ref<Cell>) const override { return Value; }

private:
  double Value;
};

class Sum : public Formula {
public:
  explicit Sum(Vector<Ref<Cell>> Terms) : Terms(std::move(Terms)) {}
  double evaluate(Ref<Cell> Reader) const override {
    double Total = 0;
    for (Ref<Cell> Term : Terms)
      Total += Term->read(Reader);
    return Total;
  }

private:
  Vector<Ref<Cell>> Terms;
};

class Sheet {
public:
  Ref<Cell> at(int Row) {
    Ref<Cell> &Found = Rows[Row];
    if (!Found)
      Found = make<Cell>("A" + std::to_string(Row));
    return Found;
  }

private:
  Map<int, Ref<Cell>> Rows;
};

int main() {
  for (int Length : {10, 20, 30}) {
    Ref<Sheet> Fibonacci = make<Sheet>();
    Fibonacci->at(1)->set(make<Number>(1));
    for (int Row = 2; Row <= Length; ++Row)
      Fibonacci->at(Row)->set(make<Sum>(
          Vector<Ref<Cell>>{Fibonacci->at(Row - 1), Fibonacci->at(Row - 2)}));
    Fibonacci->at(Length)->print();
    Fibonacci->at(1)->set(make<Number>(0.5));
    Fibonacci->at(Length)->print();
  }
}
