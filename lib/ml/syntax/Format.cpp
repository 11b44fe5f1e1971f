// A literal format is shorthand for a function. "x=%5d" is
//
//   fun custom k a -> k (fun s -> Formatting.literal s "x=";
//                                 Formatting.int s 'd' 0 5 (-1) a)
//
// which is typed and optimised like any other. `custom` runs the printers that
// %a and %t take.
#include "syntax/Syntax.h"

#include <utility>

namespace stillpoint::ml::syntax {
namespace {

class FormatExpander {
public:
  FormatExpander(Context &C, SMLoc Loc, StringRef Format)
      : C(C), B{C, Loc}, Rest(Format) {}

  Expr *run() {
    parameter();
    Expr *Continuation = parameter();
    while (!Rest.empty() && !C.failed()) {
      if (Rest.consume_front("%")) {
        directive();
      } else {
        Pending += Rest.front();
        Rest = Rest.drop_front();
      }
    }
    writePending();
    Steps.push_back(B.unit());
    Expr *Writer = B.function({B.bind("%sink")}, B.expr(Expr::Sequence, Steps));
    return B.function(Params, B.expr(Expr::Apply, {Continuation, Writer}));
  }

private:
  Expr *parameter() {
    StringRef Name = C.save("%" + Twine(Params.size()));
    Params.push_back(B.bind(Name));
    return B.variable(Name);
  }

  void step(StringRef Function, std::vector<Expr *> Args) {
    Args.insert(Args.begin(), B.variable("%sink"));
    Steps.push_back(B.call({B.Loc, Function, {"Formatting"}, true}, Args));
  }

  void writePending() {
    if (!Pending.empty())
      step("literal",
           {B.constant({.Kind = Literal::String,
                        .Text = C.save(std::exchange(Pending, {}))})});
  }

  Expr *integer(int64_t Number) { return B.constant({.Integer = Number}); }

  /// A width or a precision.
  Expr *amount() {
    if (Rest.consume_front("*"))
      return parameter();
    uint32_t Number = 0;
    return integer(Rest.consumeInteger(10, Number) ? 0 : Number);
  }

  void directive() {
    StringRef Whole = Rest;
    if (Rest.consume_front(","))
      return;
    if (Rest.consume_front("%") || Rest.consume_front("@")) {
      Pending += Whole.front();
      return;
    }
    writePending();
    if (Rest.consume_front("!"))
      return step("flush", {});
    if (Rest.consume_front("a") || Rest.consume_front("t")) {
      Expr *Print = B.expr(Expr::Apply, {parameter(), B.variable("%output")});
      if (Whole.front() == 'a')
        Print->Args.push_back(parameter());
      Steps.push_back(B.call(
          {B.Loc, Params[0]->Name.Name},
          {B.variable("%sink"), B.function({B.bind("%output")}, Print)}));
      return;
    }

    int64_t Flags = 0;
    constexpr StringRef FlagNames = "-0+ #";
    for (; !Rest.empty() && FlagNames.contains(Rest[0]); Rest = Rest.substr(1))
      Flags |= int64_t(1) << FlagNames.find(Rest[0]);
    Expr *Width = amount();
    Expr *Precision = Rest.consume_front(".") ? amount() : integer(-1);
    char Conversion = Rest.empty() ? '\0' : Rest.front();
    Rest = Rest.substr(1);
    for (auto [Function, Conversions] :
         {std::pair<StringRef, StringRef>{"int", "diuxXo"},
          {"float", "fFeEgGh"},
          {"string", "sS"},
          {"char", "cC"},
          {"bool", "bB"}})
      if (Conversions.contains(Conversion))
        return step(Function, {B.constant({Literal::Char, Conversion}),
                               integer(Flags), Width, Precision, parameter()});
    C.error(B.Loc, "the conversion %" + Whole.drop_back(Rest.size()) +
                       " is not supported");
  }

  Context &C;
  Builder B;
  StringRef Rest;
  std::string Pending;
  std::vector<Pattern *> Params;
  std::vector<Expr *> Steps;
};

} // namespace

Expr *expandFormat(Context &C, SMLoc Loc, StringRef Format) {
  return FormatExpander(C, Loc, Format).run();
}

} // namespace stillpoint::ml::syntax
