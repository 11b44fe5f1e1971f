// Tokens to syntax trees, by recursive descent and precedence climbing.
#include "syntax/Lexer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace stillpoint::ml::syntax {
namespace {

enum Precedence : uint8_t {
  NotInfix,
  Assignment,
  Comma,
  Disjunction,
  Conjunction,
  Comparison,
  Concatenation,
  Cons,
  Additive,
  Multiplicative,
  Power,
  Unary
};

Precedence precedenceOf(const Token &T) {
  if (T.Kind != Token::Symbol)
    return NotInfix;
  Precedence ByFirst = llvm::StringSwitch<Precedence>(T.Text.take_front())
                           .Cases({"=", "<", ">", "|", "&", "$"}, Comparison)
                           .Cases({"@", "^"}, Concatenation)
                           .Cases({"+", "-"}, Additive)
                           .Cases({"*", "/", "%"}, Multiplicative)
                           .Default(NotInfix);
  return llvm::StringSwitch<Precedence>(T.Text)
      .Cases({"->", "|", "|]"}, NotInfix)
      .Cases({"<-", ":="}, Assignment)
      .Case(",", Comma)
      .Cases({"||", "or"}, Disjunction)
      .Cases({"&&", "&"}, Conjunction)
      .Case("!=", Comparison)
      .Case("::", Cons)
      .Cases({"mod", "land", "lor", "lxor"}, Multiplicative)
      .Cases({"lsl", "lsr", "asr"}, Power)
      .StartsWith("**", Power)
      .Default(ByFirst);
}

bool isPrefixOperator(const Token &T) {
  return T.Kind == Token::Symbol && !T.is("!=") && !T.is("~") && !T.is("?") &&
         StringRef("!~?").contains(T.Text.front());
}

StringRef closerOf(const Token &T) {
  return T.is("(") ? ")" : T.is("[") ? "]" : T.is("{") ? "}" : "";
}

/// Such as `let*`, if Keyword is "let".
bool isBindingOperator(const Token &T, StringRef Keyword) {
  return T.Kind == Token::Symbol && T.Text.starts_with(Keyword) &&
         T.Text != Keyword;
}

/// The part of OCaml that a token belongs to, if that is outside the subset.
StringRef foreignConstruct(const Token &T) {
  return llvm::StringSwitch<StringRef>(T.Kind == Token::Symbol ? T.Text : "")
      .Cases({"~", "?"}, "labelled and optional arguments")
      .Cases({"object", "class", "new", "method", "inherit", "#"},
             "objects and classes")
      .Case("`", "polymorphic variants")
      .Case("functor", "functors")
      .Cases({"sig", "val"}, "module signatures")
      .Case("module", "first-class and local modules")
      .Case("[%", "extension nodes")
      .Case(":>", "coercions")
      .Case("constraint", "type constraints")
      .Case("private", "private types")
      .Cases({"..", "+="}, "extensible variants")
      .Default("");
}

class Parser {
public:
  Parser(Context &C, StringRef Text) : C(C), Tokens(tokenize(C, Text)) {}

  std::vector<Item *> file() {
    std::vector<Item *> Items = items();
    if (peek().Kind != Token::End)
      expected("a definition");
    return Items;
  }

private:
  // After an error there are no more tokens, so every loop ends.
  const Token &peek(size_t Ahead = 0) const {
    return C.failed() || Next + Ahead >= Tokens.size() ? Tokens.back()
                                                       : Tokens[Next + Ahead];
  }
  const Token &take() {
    const Token &T = peek();
    ++Next;
    return T;
  }
  bool at(StringRef Symbol) const { return peek().is(Symbol); }
  bool atAny(std::initializer_list<StringRef> Symbols) const {
    return peek().Kind == Token::Symbol &&
           llvm::is_contained(Symbols, peek().Text);
  }
  bool accept(StringRef Symbol) { return at(Symbol) && (take(), true); }
  Builder here() const { return {C, peek().loc()}; }

  void expected(const Twine &What) {
    if (StringRef Name = foreignConstruct(peek()); !Name.empty())
      C.unsupported(peek().loc(), Name);
    C.error(peek().loc(), "syntax error: expected " + What);
  }
  void expect(StringRef Symbol) {
    if (!accept(Symbol))
      expected("'" + Symbol + "'");
  }
  void refuseIf(bool Found, StringRef Constructs) {
    if (Found)
      C.unsupported(peek().loc(), Constructs);
  }

  /// Parses one or more elements. A Closer may follow a separator.
  template <typename Fn>
  auto separated(StringRef Separator, Fn Element, StringRef Closer = {}) {
    std::vector<decltype(Element())> Elements;
    do {
      if (Elements.size() == MaxElements)
        C.error(peek().loc(), "more than " + Twine(MaxElements) + " elements");
      Elements.push_back(Element());
    } while (accept(Separator) && !at(Closer));
    return Elements;
  }
  template <typename Fn> auto enclosed(StringRef Closer, Fn Element) {
    std::vector<decltype(Element())> Elements;
    if (!at(Closer))
      Elements = separated(";", Element, Closer);
    expect(Closer);
    return Elements;
  }

  // Names.

  Path name(Token::TokenKind Kind) {
    if (peek().Kind != Kind)
      expected(Kind == Token::Capitalized ? "a capitalised name" : "a name");
    const Token &T = take();
    return {T.loc(), T.Text};
  }
  /// At the `.%(` of `a.%(i)`, that many tokens ahead.
  bool atIndexOperator(size_t Ahead) const {
    return peek(Ahead).is(".") && peek(Ahead + 1).Kind == Token::Symbol &&
           StringRef("!$%&*+-/=>?@^|").contains(peek(Ahead + 1).Text[0]) &&
           !closerOf(peek(Ahead + 2)).empty();
  }
  bool atValueName() const {
    return peek().Kind == Token::Lowercase || (at("(") && atIndexOperator(1)) ||
           (at("(") && peek(2).is(")") &&
            (precedenceOf(peek(1)) != NotInfix || isPrefixOperator(peek(1)) ||
             isBindingOperator(peek(1), "let") ||
             isBindingOperator(peek(1), "and")));
  }
  Path valueName() {
    if (!atValueName() || !accept("("))
      return name(Token::Lowercase);
    Path Name{peek().loc()};
    if (atIndexOperator(0)) {
      StringRef Closer = closerOf(peek(2));
      Name.Name = indexOperator();
      expect(Closer);
      Name.Name = C.save(Name.Name + (accept("<-") ? "<-" : ""));
    } else {
      Name.Name = take().Text;
    }
    expect(")");
    return Name;
  }
  StringRef indexOperator() {
    StringRef Name =
        C.save("." + peek(1).Text + peek(2).Text + closerOf(peek(2)));
    Next += 3;
    return Name;
  }
  /// The A.B. of A.B.c
  Path qualifiers() {
    Path P{peek().loc()};
    while (peek().Kind == Token::Capitalized && peek(1).is(".")) {
      P.Modules.push_back(take().Text);
      take();
    }
    return P;
  }
  /// A.B, given A.B.
  static Path asModule(Path P) {
    P.Name = P.Modules.back();
    P.Modules.pop_back();
    return P;
  }
  Path path(Token::TokenKind Last) {
    Path P = qualifiers();
    P.Name = name(Last).Name;
    return P;
  }

  TypeExpr *type();
  TypeExpr *appliedType();
  Pattern *pattern();
  Pattern *consPattern();
  Pattern *constructorPattern();
  Pattern *simplePattern();
  Pattern *recordPattern();
  Pattern *annotated(Pattern *P);
  bool atSimplePattern() const;

  Expr *sequence();
  Expr *infix(int Lowest = Assignment);
  Expr *combine(const Token &Operator, Expr *Left, Expr *Right);
  Expr *operand();
  Expr *let();
  Expr *letOperator();
  Expr *match();
  Expr *loop();
  Expr *application();
  Expr *projection();
  Expr *atom();
  Expr *sourcePlace();
  Expr *qualified();
  Expr *record();
  Expr *annotated(Expr *E, TypeExpr *Annotation);
  Expr *functionBody(StringRef Separator);
  bool atAtom() const;
  std::vector<Case> cases();
  Case binding(bool MayPun = false);
  std::vector<Definition *> definitions();

  std::vector<Item *> items();
  Item *item();
  void moduleBody(Item &I);
  TypeSpec typeSpec();
  ConstructorSpec constructorSpec();
  std::vector<FieldSpec> fieldSpecs();

  Context &C;
  std::vector<Token> Tokens;
  size_t Next = 0;
};

// Types ----------------------------------------------------------------------

TypeExpr *Parser::type() {
  Path Place{peek().loc()};
  Context::Nested Level(C, Place.Loc);
  refuseIf(peek().Kind == Token::Lowercase && peek(1).is(":"),
           "labelled and optional arguments");
  auto Factors = separated("*", [&] { return appliedType(); });
  TypeExpr *T = Factors.size() == 1
                    ? Factors[0]
                    : C.make<TypeExpr>({TypeExpr::Tuple, Place, Factors});
  refuseIf(at("as"), "type aliases by 'as'");
  return accept("->") ? C.make<TypeExpr>({TypeExpr::Arrow, Place, {T, type()}})
                      : T;
}

TypeExpr *Parser::appliedType() {
  std::vector<TypeExpr *> Args;
  refuseIf(at("type"), "locally abstract types");
  refuseIf(at("["), "polymorphic variants");
  refuseIf(at("<"), "objects and classes");
  if (accept("(")) {
    Args = separated(",", [&] { return type(); });
    expect(")");
  } else if (at("_")) {
    Args = {C.make<TypeExpr>({TypeExpr::Any, name(Token::Symbol)})};
  } else if (peek().Kind == Token::TypeVariable) {
    refuseIf(peek(1).is(".") || peek(1).Kind == Token::TypeVariable,
             "explicitly polymorphic types");
    Args = {C.make<TypeExpr>({TypeExpr::Variable, name(Token::TypeVariable)})};
  }
  while (peek().Kind == Token::Lowercase || peek().Kind == Token::Capitalized)
    Args = {C.make<TypeExpr>({TypeExpr::Named, path(Token::Lowercase), Args})};
  if (Args.size() == 1)
    return Args[0];
  expected("a type");
  return C.make<TypeExpr>();
}

// Patterns -------------------------------------------------------------------

Pattern *consOf(const Builder &B, Pattern *Head, Pattern *Tail) {
  return B.pattern(Pattern::Construct,
                   {B.pattern(Pattern::Tuple, {Head, Tail})}, "::");
}

Pattern *Parser::pattern() {
  Builder B = here();
  auto TupleFrom = [&](Pattern *First) {
    if (!accept(","))
      return First;
    auto Parts = separated(",", [&] { return consPattern(); });
    Parts.insert(Parts.begin(), First);
    return B.pattern(Pattern::Tuple, Parts);
  };
  // `as` binds loosest, yet what it makes may go on: `a as b, c`.
  Pattern *P = TupleFrom(consPattern());
  while (true) {
    if (accept("|")) {
      if (P->Kind != Pattern::Or)
        P = B.pattern(Pattern::Or, {P});
      P->Args.push_back(TupleFrom(consPattern()));
    } else if (accept("as")) {
      P = B.pattern(Pattern::Bind, {P}, valueName().Name);
      P = TupleFrom(accept("::") ? consOf(B, P, consPattern()) : P);
    } else {
      return P;
    }
  }
}

Pattern *Parser::consPattern() {
  Builder B = here();
  Pattern *Head = constructorPattern();
  Context::Nested Level(C, B.Loc);
  return accept("::") ? consOf(B, Head, consPattern()) : Head;
}

Pattern *Parser::constructorPattern() {
  Builder B = here();
  Context::Nested Level(C, B.Loc);
  if (accept("exception"))
    return B.pattern(Pattern::Exception, {constructorPattern()});
  if (accept("lazy"))
    return B.pattern(Pattern::Lazy, {simplePattern()});
  refuseIf(peek().Text == "effect" && peek(1).Kind != Token::Symbol,
           "effect handlers");
  bool IsNamed = peek().Kind == Token::Capitalized;
  Pattern *P = simplePattern();
  if (IsNamed && P->Kind == Pattern::Construct && atSimplePattern())
    P->Args = {constructorPattern()};
  return P;
}

bool Parser::atSimplePattern() const {
  return atAny({"(", "[", "[|", "{", "_", "true", "false", "-", "+", "lazy"}) ||
         (peek().Kind != Token::Symbol && peek().Kind != Token::End);
}

Literal negated(Literal Const) {
  Const.Integer = llvm::SignExtend64<63>(-Const.Integer);
  Const.Real = -Const.Real;
  return Const;
}

bool isNumber(const Literal &Const) {
  return Const.Kind == Literal::Int || Const.Kind == Literal::Float;
}

Pattern *Parser::simplePattern() {
  Builder B = here();
  if (atValueName())
    return B.bind(valueName().Name);
  if (peek().Kind == Token::Capitalized) {
    Pattern *P = B.pattern(Pattern::Construct);
    P->Name = qualifiers();
    if (atAny({"(", "[", "[|", "{"})) {
      P->Kind = Pattern::Open;
      P->Name = asModule(P->Name);
      P->Args = {simplePattern()};
    } else {
      P->Name.Name = name(Token::Capitalized).Name;
    }
    return P;
  }
  if (atAny({"true", "false"}))
    return B.pattern(Pattern::Construct, {}, take().Text);
  bool Negative = peek(1).Kind == Token::Constant && isNumber(peek(1).Value) &&
                  !accept("+") && accept("-");
  if (peek().Kind == Token::Constant) {
    Pattern *P = B.pattern(Pattern::Constant);
    P->Const = Negative ? negated(take().Value) : take().Value;
    if (P->Const.Kind == Literal::Char && accept("..")) {
      if (peek().Value.Kind != Literal::Char)
        expected("a character");
      P->Kind = Pattern::Range;
      P->Last = take().Value.Integer;
      if (P->Last < P->Const.Integer)
        std::swap(P->Last, P->Const.Integer);
    }
    return P;
  }
  if (accept("(")) {
    Pattern *P = at(")") ? B.pattern(Pattern::Construct, {}, "()")
                         : annotated(pattern());
    expect(")");
    return P;
  }
  if (accept("[")) {
    Pattern *List = B.pattern(Pattern::Construct, {}, "[]");
    auto Elements = enclosed("]", [&] { return pattern(); });
    for (Pattern *Element : llvm::reverse(Elements))
      List = consOf(B, Element, List);
    return List;
  }
  if (accept("[|"))
    return B.pattern(Pattern::Array, enclosed("|]", [&] { return pattern(); }));
  if (at("{"))
    return recordPattern();
  refuseIf(at("type"), "locally abstract types");
  if (!accept("_"))
    expected("a pattern");
  return B.pattern(Pattern::Any);
}

Pattern *Parser::recordPattern() {
  Pattern *P = here().pattern(Pattern::Record);
  take();
  do {
    if (!P->Args.empty() && (at("}") || accept("_")))
      continue;
    Builder B = here();
    P->Labels.push_back(path(Token::Lowercase));
    P->Args.push_back(accept("=") ? pattern()
                                  : annotated(B.bind(P->Labels.back().Name)));
  } while (accept(";"));
  expect("}");
  return P;
}

Pattern *Parser::annotated(Pattern *P) {
  if (!accept(":"))
    return P;
  P = Builder{C, P->Loc}.pattern(Pattern::Annotated, {P});
  P->Annotation = type();
  return P;
}

// Expressions ----------------------------------------------------------------

Expr *Parser::sequence() {
  std::vector<Expr *> Steps = separated(";", [&, First = true]() mutable {
    bool Present = std::exchange(First, false) || atAtom() ||
                   isBindingOperator(peek(), "let") ||
                   atAny({"let", "match", "try", "fun", "function", "if", "for",
                          "while", "assert", "lazy", "-", "-."});
    return Present ? infix() : nullptr;
  });
  llvm::erase(Steps, nullptr);
  return Steps.size() == 1
             ? Steps[0]
             : Builder{C, Steps[0]->Loc}.expr(Expr::Sequence, Steps);
}

Expr *Parser::infix(int Lowest) {
  Context::Nested Level(C, peek().loc());
  Expr *Left = operand();
  while (precedenceOf(peek()) >= Lowest) {
    const Token &Operator = take();
    Precedence Found = precedenceOf(Operator);
    if (Found == Comma) {
      auto Parts = separated(",", [&] { return infix(Comma + 1); });
      Parts.insert(Parts.begin(), Left);
      Left = Builder{C, Left->Loc}.expr(Expr::Tuple, Parts);
      continue;
    }
    bool GroupsLeft =
        Found == Comparison || Found == Additive || Found == Multiplicative;
    Left = combine(Operator, Left, infix(Found + GroupsLeft));
  }
  return Left;
}

Expr *Parser::combine(const Token &Operator, Expr *Left, Expr *Right) {
  Builder B{C, Left->Loc};
  Path Name{Operator.loc(), Operator.Text};
  if (Operator.is("::"))
    return B.named(Expr::Construct, Name, {B.expr(Expr::Tuple, {Left, Right})});
  if (!Operator.is("<-"))
    return B.call(Name, {Left, Right});
  if (Left->Kind == Expr::Field)
    Left->Kind = Expr::SetField;
  else if (Left->Kind == Expr::Apply && !Left->Name.Name.empty() &&
           Left->Name.Name != "lazy")
    Left->Args[0]->Name.Name = std::exchange(Left->Name.Name, {});
  else
    C.error(Name.Loc, "syntax error: '<-' needs a field or an array element");
  Left->Args.push_back(Right);
  return Left;
}

Expr *Parser::operand() {
  Builder B = here();
  if (at("let"))
    return let();
  if (isBindingOperator(peek(), "let"))
    return letOperator();
  if (atAny({"match", "try", "function"}))
    return match();
  if (atAny({"while", "for"}))
    return loop();
  if (accept("fun")) {
    if (!atSimplePattern())
      expected("a parameter");
    return functionBody("->");
  }
  if (accept("if")) {
    Expr *Condition = sequence();
    expect("then");
    Expr *E = B.expr(Expr::If, {Condition, infix()});
    if (accept("else"))
      E->Args.push_back(infix());
    return E;
  }
  if (!atAny({"-", "-.", "+", "+."}))
    return application();
  StringRef Sign = take().Text;
  Expr *E = infix(Unary);
  if (E->Kind != Expr::Constant || !isNumber(E->Const) ||
      (Sign.size() == 2 && E->Const.Kind == Literal::Int))
    return B.call({B.Loc, C.save("~" + Sign)}, {E});
  return B.constant(Sign.front() == '-' ? negated(E->Const) : E->Const);
}

Expr *Parser::let() {
  Expr *E = here().expr(Expr::Let);
  if (peek(1).is("exception")) {
    Next += 2;
    E->Kind = Expr::Exception;
    E->Spec = C.make(constructorSpec());
  } else if (peek(1).is("open")) {
    Next += 2;
    accept("!");
    refuseIf(at("struct"), "first-class and local modules");
    E->Kind = Expr::Open;
    E->Name = path(Token::Capitalized);
  } else {
    E->Definitions = definitions();
  }
  expect("in");
  E->Args = {sequence()};
  return E;
}

/// `let* a = x and* b = y in e` is `( let* ) (( and* ) x y) (fun (a, b) -> e)`.
Expr *Parser::letOperator() {
  Builder B = here();
  Path Operator = name(Token::Symbol);
  Case All = binding(true);
  while (isBindingOperator(peek(), "and")) {
    Path And = name(Token::Symbol);
    Case Next = binding(true);
    All.Lhs = B.pattern(Pattern::Tuple, {All.Lhs, Next.Lhs});
    All.Body = B.call(And, {All.Body, Next.Body});
  }
  expect("in");
  return B.call(Operator, {All.Body, B.function({All.Lhs}, sequence())});
}

Case Parser::binding(bool MayPun) {
  size_t Start = Next;
  Builder B = here();
  if (atValueName()) {
    Pattern *Name = B.bind(valueName().Name);
    if (MayPun && (at("in") || isBindingOperator(peek(), "and")))
      return Case{Name, nullptr, B.variable(Name->Name.Name)};
    if (!atAny({",", "::", "as", "|"}))
      return Case{Name, nullptr, functionBody("=")};
    Next = Start;
  }
  Pattern *Lhs = annotated(pattern());
  expect("=");
  return Case{Lhs, nullptr, sequence()};
}

std::vector<Definition *> Parser::definitions() {
  bool NoInline = take().Attribute == "inline never";
  bool Recursive = accept("rec");
  std::vector<Case> Bindings = separated("and", [&] { return binding(); });
  Bindings[0].Body->NoInline = NoInline;
  if (Recursive)
    return {C.make<Definition>({true, Bindings})};
  std::vector<Definition *> Each;
  Each.reserve(Bindings.size());
  for (const Case &Binding : Bindings)
    Each.push_back(C.make<Definition>({false, {Binding}}));
  return Each;
}

/// Any parameters, an optional result type, the separator and the body.
Expr *Parser::functionBody(StringRef Separator) {
  Builder B = here();
  std::vector<Pattern *> Params;
  while (atSimplePattern())
    Params.push_back(simplePattern());
  TypeExpr *Result = nullptr;
  if (accept(":"))
    Result = Separator == "->" ? appliedType() : type();
  expect(Separator);
  Expr *Body = annotated(sequence(), Result);
  return Params.empty() ? Body : B.function(Params, Body);
}

Expr *Parser::annotated(Expr *E, TypeExpr *Annotation) {
  if (!Annotation)
    return E;
  E = Builder{C, E->Loc}.expr(Expr::Annotated, {E});
  E->Annotation = Annotation;
  return E;
}

std::vector<Case> Parser::cases() {
  accept("|");
  return separated("|", [&] {
    Case Arm{pattern()};
    if (accept("when"))
      Arm.Guard = sequence();
    expect("->");
    refuseIf(at("."), "refutation cases");
    Arm.Body = sequence();
    return Arm;
  });
}

Expr *Parser::match() {
  Builder B = here();
  if (accept("function")) {
    Expr *E = B.expr(Expr::Match, {B.variable("%argument")});
    E->Cases = cases();
    return B.function({B.bind("%argument")}, E);
  }
  Expr *E = B.expr(take().is("try") ? Expr::Try : Expr::Match);
  E->Args = {sequence()};
  expect("with");
  E->Cases = cases();
  if (E->Kind == Expr::Try)
    return E;
  bool TakesValues = false;
  for (const Case &Arm : E->Cases)
    for (Pattern *Side : Arm.alternatives())
      if (Side->Kind == Pattern::Exception)
        Side->Kind = Pattern::Raised;
      else
        TakesValues = true;
  if (!TakesValues)
    C.error(B.Loc, "this match has only exception cases");
  return E;
}

Expr *Parser::loop() {
  Expr *E = here().expr(at("for") ? Expr::For : Expr::While);
  if (take().is("for")) {
    Builder B = here();
    E->Params = {B.bind(name(at("_") ? Token::Symbol : Token::Lowercase).Name)};
    expect("=");
    E->Args.push_back(sequence());
    E->Const.Integer = accept("downto") ? -1 : (expect("to"), 1);
  }
  E->Args.push_back(sequence());
  expect("do");
  E->Args.push_back(sequence());
  expect("done");
  return E;
}

bool Parser::atAtom() const {
  return atAny({"(", "[", "[|", "{", "begin", "true", "false"}) ||
         isPrefixOperator(peek()) ||
         (peek().Kind != Token::Symbol && peek().Kind != Token::End);
}

Expr *Parser::application() {
  Builder B = here();
  if (accept("assert"))
    return B.expr(Expr::Assert, {projection()});
  if (at("lazy")) {
    Expr *E = B.call({B.Loc, "from_fun", {"Lazy"}, true}, {});
    E->Name = name(Token::Symbol);
    E->Args.push_back(
        B.function({B.pattern(Pattern::Construct, {}, "()")}, projection()));
    return E;
  }
  std::vector<Expr *> Parts = {projection()};
  Expr *Head = Parts[0];
  if (Head->Kind == Expr::Construct && Head->Args.empty() && atAtom()) {
    Head->Args = {projection()};
    return Head;
  }
  while (atAtom())
    Parts.push_back(projection());
  refuseIf(atAny({"~", "?", "`", "#"}), foreignConstruct(peek()));
  return Parts.size() == 1 ? Head : B.expr(Expr::Apply, Parts);
}

/// An index is a call whose own name is the function for a `<-` that may
/// follow.
Expr *Parser::projection() {
  Builder B = here();
  Expr *E = atom();
  while (at(".")) {
    if (atIndexOperator(0)) {
      StringRef Closer = closerOf(peek(2)), Name = indexOperator();
      E = B.call({B.Loc, Name}, {E, sequence()});
      E->Name.Name = C.save(Name + "<-");
      expect(Closer);
      continue;
    }
    take();
    refuseIf(at("{"), "bigarrays");
    if (!atAny({"(", "["})) {
      E = B.named(Expr::Field, path(Token::Lowercase), {E});
      continue;
    }
    bool IsArray = take().is("(");
    E = B.call({B.Loc, "get", {IsArray ? "Array" : "String"}}, {E, sequence()});
    E->Name.Name = IsArray ? "set" : "";
    expect(IsArray ? ")" : "]");
  }
  return E;
}

Expr *Parser::atom() {
  Builder B = here();
  if (peek().Kind == Token::Constant)
    return B.constant(take().Value);
  if (at("(") && peek(1).is("::"))
    return B.named(Expr::Construct, valueName());
  if (Expr *Place = sourcePlace())
    return Place;
  if (atValueName())
    return B.variable(valueName().Name);
  if (peek().Kind == Token::Capitalized)
    return qualified();
  if (atAny({"true", "false"}))
    return B.named(Expr::Construct, name(Token::Symbol));
  if (isPrefixOperator(peek())) {
    Context::Nested Level(C, B.Loc);
    Path Operator = name(Token::Symbol);
    return B.call(Operator, {atom()});
  }
  if (atAny({"(", "begin"})) {
    StringRef Closer = take().is("(") ? ")" : "end";
    Expr *E = at(Closer) ? B.unit() : sequence();
    E = annotated(E, accept(":") ? type() : nullptr);
    expect(Closer);
    if (E->Kind == Expr::Assert || E->Kind == Expr::Match)
      E->Loc = B.Loc; // The place that OCaml puts in their exceptions.
    return E;
  }
  if (accept("["))
    return B.expr(Expr::List, enclosed("]", [&] { return infix(); }));
  if (accept("[|"))
    return B.expr(Expr::Array, enclosed("|]", [&] { return infix(); }));
  if (at("{"))
    return record();
  expected("an expression");
  return B.unit();
}

/// `__LINE__` and its kin, or else null.
Expr *Parser::sourcePlace() {
  StringRef Name = peek().Text;
  if (!llvm::is_contained({"__FILE__", "__LINE__", "__LOC__"}, Name))
    return nullptr;
  Builder B = here();
  auto [File, Line, Column] = C.position(take().loc());
  if (Name == "__LINE__")
    return B.constant({.Integer = Line});
  if (Name == "__LOC__")
    File =
        C.save("File \"" + File + "\", line " + Twine(Line) + ", characters " +
               Twine(Column - 1) + "-" + Twine(Column - 1 + Name.size()));
  return B.constant({.Kind = Literal::String, .Text = File});
}

/// A constructor, a value of a module, or a local open.
Expr *Parser::qualified() {
  Builder B = here();
  Path Name = qualifiers();
  if (peek().Kind == Token::Capitalized) {
    Name.Name = take().Text;
    return B.named(Expr::Construct, Name);
  }
  if (atValueName() || !atAny({"(", "[", "[|", "{"})) {
    Name.Name = valueName().Name;
    return B.named(Expr::Variable, Name);
  }
  return B.named(Expr::Open, asModule(Name), {atom()});
}

Expr *Parser::record() {
  Context::Nested Level(C, peek().loc());
  Expr *E = here().expr(Expr::Record);
  take();
  size_t Start = Next;
  qualifiers();
  bool AtLabel = take().Kind == Token::Lowercase && atAny({"=", ";", "}", ":"});
  Next = Start;
  if (!AtLabel) {
    E->Base = application();
    expect("with");
  }
  E->Args = separated(
      ";",
      [&] {
        Builder B = here();
        E->Labels.push_back(path(Token::Lowercase));
        StringRef Label = E->Labels.back().Name;
        TypeExpr *Annotation = accept(":") ? type() : nullptr;
        return annotated(accept("=") ? infix() : B.variable(Label), Annotation);
      },
      "}");
  expect("}");
  return E;
}

// Structures -----------------------------------------------------------------

std::vector<Item *> Parser::items() {
  Context::Nested Level(C, peek().loc());
  std::vector<Item *> Items;
  bool MayBeExpression = true;
  while (peek().Kind != Token::End && !at("end")) {
    if (accept(";;")) {
      MayBeExpression = true;
      continue;
    }
    size_t Start = Next;
    Builder B = here();
    Item *I = item();
    if (MayBeExpression && (!I || at("in"))) {
      Next = Start;
      Case Binding{B.pattern(Pattern::Any), nullptr, sequence()};
      I = C.make<Item>(
          {.Definitions = {C.make<Definition>({false, {Binding}})}});
    }
    if (!I)
      expected("a definition");
    else
      Items.push_back(I);
    MayBeExpression = false;
  }
  return Items;
}

/// Null if no definition starts here.
Item *Parser::item() {
  Item I;
  if (at("let") && !peek(1).is("open") && !peek(1).is("exception")) {
    I.Definitions = definitions();
  } else if (accept("type")) {
    I.Kind = Item::Types;
    I.Recursive = !accept("nonrec");
    I.TypeSpecs = separated("and", [&] { return typeSpec(); });
  } else if (accept("exception")) {
    I.Spec = constructorSpec();
    I.Kind = accept("=") ? Item::ExceptionAlias : Item::Exception;
    if (I.Kind == Item::ExceptionAlias)
      I.Other = path(Token::Capitalized);
  } else if (accept("external")) {
    I.Kind = Item::External;
    I.Name = valueName();
    expect(":");
    I.Annotation = type();
    expect("=");
    if (peek().Value.Kind != Literal::String)
      expected("a string");
    I.NoAlloc = peek().Attribute == "@noalloc";
    I.Symbol = take().Value.Text;
  } else if (accept("module")) {
    I.Kind = Item::Module;
    refuseIf(at("type"), "module signatures");
    refuseIf(at("rec"), "recursive modules");
    I.Name = name(at("_") ? Token::Symbol : Token::Capitalized);
    refuseIf(at("("), "functors");
    refuseIf(at(":"), "module signatures");
    expect("=");
    moduleBody(I);
  } else if (atAny({"open", "include"})) {
    I.Kind = take().is("open") ? Item::Open : Item::Include;
    accept("!");
    moduleBody(I);
  } else {
    return nullptr;
  }
  return C.make<Item>(std::move(I));
}

void Parser::moduleBody(Item &I) {
  if (accept("struct")) {
    I.Items = items();
    expect("end");
    return;
  }
  I.Other = path(Token::Capitalized);
  if (at("("))
    C.unsupported(I.Other.Loc, "functors");
}

TypeSpec Parser::typeSpec() {
  TypeSpec Spec;
  auto Parameter = [&] {
    if (!accept("+"))
      accept("-");
    return name(at("_") ? Token::Symbol : Token::TypeVariable).Name;
  };
  if (accept("(")) {
    Spec.Params = separated(",", Parameter);
    expect(")");
  } else if (peek().Kind != Token::Lowercase) {
    Spec.Params = {Parameter()};
  }
  Spec.Name = name(Token::Lowercase);
  if (!accept("="))
    return Spec;
  if (!atAny({"{", "|"}) && !(at("[") && peek(1).is("]")) &&
      (peek().Kind != Token::Capitalized || peek(1).is("."))) {
    Spec.Manifest = type();
    if (!accept("="))
      return Spec;
  }
  Spec.IsRecord = at("{");
  if (Spec.IsRecord) {
    Spec.Constructors = {{Spec.Name, fieldSpecs(), true}};
  } else {
    accept("|");
    Spec.Constructors = separated("|", [&] { return constructorSpec(); });
  }
  return Spec;
}

ConstructorSpec Parser::constructorSpec() {
  refuseIf(atAny({"[", "(", "true", "false"}),
           "new meanings for built-in constructors");
  ConstructorSpec Spec{name(Token::Capitalized)};
  refuseIf(at(":"), "GADTs");
  if (!accept("of"))
    return Spec;
  Spec.IsRecord = at("{");
  Spec.Fields = Spec.IsRecord ? fieldSpecs() : separated("*", [&] {
    return FieldSpec{.Ty = appliedType()};
  });
  return Spec;
}

std::vector<FieldSpec> Parser::fieldSpecs() {
  take();
  auto Field = [&] {
    FieldSpec Spec{.Mutable = accept("mutable")};
    Spec.Name = name(Token::Lowercase);
    expect(":");
    Spec.Ty = type();
    return Spec;
  };
  std::vector<FieldSpec> Fields = separated(";", Field, "}");
  expect("}");
  return Fields;
}

} // namespace

std::vector<Item *> parse(Context &C, StringRef Text) {
  return Parser(C, Text).file();
}

} // namespace stillpoint::ml::syntax
