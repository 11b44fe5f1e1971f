#include "syntax/Lexer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"

#include <cstdlib>

namespace stillpoint::ml {
namespace {

bool isNameCharacter(char Ch) {
  return llvm::isAlnum(Ch) || Ch == '_' || Ch == '\'';
}

bool isOperatorCharacter(char Ch) {
  return StringRef("!$%&*+-./:<=>?@^|~").contains(Ch);
}

bool isKeyword(StringRef Name) {
  static const llvm::StringSet<> Keywords(
      llvm::from_range,
      llvm::split("_ and as asr assert begin class constraint do done downto "
                  "else end exception external false for fun function functor "
                  "if in include inherit initializer land lazy let lor lsl lsr "
                  "lxor match method mod module mutable new nonrec object of "
                  "open or private rec sig struct then to true try type val "
                  "virtual when while with",
                  ' '));
  return Keywords.contains(Name);
}

class Lexer {
public:
  Lexer(Context &C, StringRef Text) : C(C), Rest(Text) {}
  std::vector<Token> run();

private:
  Token next();
  void skipBlanks();
  void skipComment();
  StringRef scanAttribute(SMLoc Start);
  Token::TokenKind scan(Literal &Value);
  void scanSymbol();
  Literal scanNumber();
  bool scanCharacter(Literal &Value);
  bool scanString(Literal &Value, bool InComment);
  bool scanQuotedString(Literal &Value);
  void scanEscape(std::string &Out);

  SMLoc here() const { return SMLoc::getFromPointer(Rest.begin()); }
  char peek(size_t I = 0) const { return I < Rest.size() ? Rest[I] : '\0'; }
  StringRef take(size_t Length) {
    StringRef Taken = Rest.take_front(Length);
    Rest = Rest.substr(Length);
    return Taken;
  }
  StringRef takeWhile(llvm::function_ref<bool(char)> Test) {
    return take(Rest.take_while(Test).size());
  }

  Context &C;
  StringRef Rest;
};

std::vector<Token> Lexer::run() {
  Rest.consume_front("\xEF\xBB\xBF");
  std::vector<Token> Tokens;
  while (Tokens.empty() || Tokens.back().Kind != Token::End) {
    Token T = next();
    if (!T.is("[@"))
      Tokens.push_back(T);
    else if (StringRef Attribute = scanAttribute(T.loc()); !Tokens.empty())
      Tokens.back().Attribute = Attribute;
  }
  return Tokens;
}

Token Lexer::next() {
  skipBlanks();
  Token T;
  const char *Start = Rest.data();
  if (!Rest.empty() && !C.failed())
    T.Kind = scan(T.Value);
  T.Text = StringRef(Start, Rest.data() - Start);
  if (T.Kind == Token::Lowercase && isKeyword(T.Text))
    T.Kind = Token::Symbol;
  return T;
}

void Lexer::skipBlanks() {
  for (Rest = Rest.ltrim(); Rest.starts_with("(*"); Rest = Rest.ltrim())
    skipComment();
}

/// Comments nest, and a literal inside one may hold "*)".
void Lexer::skipComment() {
  SMLoc Start = here();
  size_t Depth = 0;
  Literal Unused;
  do {
    if (Rest.empty())
      return C.error(Start, "this comment is not terminated");
    if (Rest.consume_front("(*"))
      ++Depth;
    else if (Rest.consume_front("*)"))
      --Depth;
    else if (llvm::isAlpha(peek()))
      takeWhile(isNameCharacter);
    else if (!Rest.consume_front("'\"'") && !Rest.consume_front("'\\\"'") &&
             !scanString(Unused, true) && !scanQuotedString(Unused))
      take(1);
  } while (Depth != 0);
}

StringRef Lexer::scanAttribute(SMLoc Start) {
  StringRef Whole = Rest;
  for (size_t Depth = 1; Depth != 0 && !C.failed();) {
    Token T = next();
    if (T.Kind == Token::End)
      C.error(Start, "this attribute is not terminated");
    Depth += T.Text.starts_with("[");
    Depth -= T.Text.ends_with("]");
  }
  return Whole.drop_back(Rest.size()).rtrim(']');
}

Token::TokenKind Lexer::scan(Literal &Value) {
  char First = peek();
  if (llvm::isDigit(First)) {
    Value = scanNumber();
    return Token::Constant;
  }
  if (scanCharacter(Value) || scanString(Value, false) ||
      scanQuotedString(Value))
    return Token::Constant;
  if (isNameCharacter(First)) {
    StringRef Name = takeWhile(isNameCharacter);
    if ((Name == "let" || Name == "and") &&
        StringRef("$&*+-/<=>@^|").contains(peek())) {
      takeWhile(isOperatorCharacter);
      return Token::Symbol;
    }
    if (First == '\'')
      return Token::TypeVariable;
    return llvm::isUpper(First) ? Token::Capitalized : Token::Lowercase;
  }
  scanSymbol();
  return Token::Symbol;
}

void Lexer::scanSymbol() {
  for (StringRef Pair : {"[|", "|]", "[@", "[%", ";;", "::", ":=", ":>", ".."})
    if (Rest.consume_front(Pair))
      return;
  if (StringRef("()[]{},;:.#`").contains(peek()))
    take(1);
  else if (takeWhile(isOperatorCharacter).empty())
    C.error(here(), "illegal character");
}

Literal Lexer::scanNumber() {
  SMLoc Loc = here();
  StringRef Whole = Rest;
  unsigned Radix = 10;
  for (auto [Prefix, Base] : {std::pair{"0x", 16U}, {"0o", 8U}, {"0b", 2U}})
    if (Radix == 10 && Rest.consume_front_insensitive(Prefix))
      Radix = Base;
  auto IsDigit = [&](char Ch) {
    return Ch == '_' || llvm::hexDigitValue(Ch) < Radix;
  };
  size_t IntegerLength = takeWhile(IsDigit).end() - Whole.begin();
  if (Rest.consume_front("."))
    takeWhile(IsDigit);
  size_t Sign = peek(1) == '-' || peek(1) == '+';
  if (llvm::toLower(peek()) == (Radix == 16 ? 'p' : 'e') &&
      llvm::isDigit(peek(1 + Sign))) {
    take(1 + Sign);
    takeWhile([](char Ch) { return Ch == '_' || llvm::isDigit(Ch); });
  }
  std::string Digits = Whole.drop_back(Rest.size()).str();
  bool IsFloat = Digits.size() != IntegerLength;
  llvm::erase(Digits, '_');

  StringRef Suffix = takeWhile(isNameCharacter);
  if (Suffix == "l" || Suffix == "L" || Suffix == "n")
    C.unsupported(Loc, "int32, int64 and nativeint literals");
  if (!Suffix.empty() || (IsFloat && Radix < 10))
    C.error(Loc, "malformed number");
  if (IsFloat)
    return {.Kind = Literal::Float,
            .Real = std::strtod(Digits.c_str(), nullptr)};
  // As in OCaml, the largest literals wrap around to negative numbers.
  uint64_t Limit = Radix == 10 ? 1ULL << 62 : (1ULL << 63) - 1, Number = 0;
  if (StringRef(Digits)
          .substr(Radix == 10 ? 0 : 2)
          .getAsInteger(Radix, Number) ||
      Number > Limit)
    C.error(Loc, "this literal is not a 63-bit integer");
  return {.Kind = Literal::Int, .Integer = llvm::SignExtend64<63>(Number)};
}

bool Lexer::scanCharacter(Literal &Value) {
  if (peek() != '\'' || (peek(1) != '\\' && peek(2) != '\''))
    return false;
  SMLoc Loc = here();
  take(1);
  std::string Text;
  if (peek() == '\\')
    scanEscape(Text);
  else
    Text = take(1);
  if (Text.size() != 1 || !Rest.consume_front("'"))
    C.error(Loc, "malformed character literal");
  Value = {.Kind = Literal::Char, .Integer = static_cast<uint8_t>(Text[0])};
  return true;
}

bool Lexer::scanString(Literal &Value, bool InComment) {
  SMLoc Loc = here();
  if (!Rest.consume_front("\""))
    return false;
  std::string Text;
  while (!Rest.consume_front("\"")) {
    if (Rest.empty()) {
      C.error(Loc, "this string is not terminated");
      break;
    }
    if (Rest.consume_front("\\\n") || Rest.consume_front("\\\r\n"))
      Rest = Rest.ltrim(" \t");
    else if (Rest.consume_front("\r\n"))
      Text += '\n';
    else if (peek() != '\\')
      Text += take(1);
    else if (InComment)
      take(2);
    else
      scanEscape(Text);
  }
  Value = {.Kind = Literal::String, .Text = C.save(Text)};
  return true;
}

/// {name|text|name}
bool Lexer::scanQuotedString(Literal &Value) {
  if (peek() != '{')
    return false;
  StringRef Name = Rest.drop_front().take_while(
      [](char Ch) { return llvm::isLower(Ch) || Ch == '_'; });
  if (peek(Name.size() + 1) != '|')
    return false;
  SMLoc Loc = here();
  take(Name.size() + 2);
  std::string Closer = ("|" + Name + "}").str();
  StringRef Text = take(Rest.find(Closer));
  if (!Rest.consume_front(Closer))
    C.error(Loc, "this string is not terminated");
  SmallVector<StringRef> Lines;
  Text.split(Lines, "\r\n");
  Value = {.Kind = Literal::String, .Text = C.save(llvm::join(Lines, "\n"))};
  return true;
}

void Lexer::scanEscape(std::string &Out) {
  SMLoc Loc = here();
  take(1);
  unsigned Code = 0;
  auto Byte = [&](size_t Length, unsigned Radix) {
    if (take(Length).getAsInteger(Radix, Code) || Code > 255)
      C.error(Loc, "illegal escape sequence");
    Out += static_cast<char>(Code);
  };
  if (size_t I = StringRef("\\\"' ntbr").find(peek()); I != StringRef::npos) {
    take(1);
    Out += "\\\"' \n\t\b\r"[I];
  } else if (llvm::isDigit(peek())) {
    Byte(3, 10);
  } else if (Rest.consume_front("x")) {
    Byte(2, 16);
  } else if (Rest.consume_front("o")) {
    Byte(3, 8);
  } else if (Rest.consume_front("u{")) {
    char Bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char *End = Bytes;
    if (Rest.consumeInteger(16, Code) || !Rest.consume_front("}") ||
        !llvm::ConvertCodePointToUTF8(Code, End))
      C.error(Loc, "illegal escape sequence");
    Out.append(Bytes, End);
  } else {
    Out += '\\'; // OCaml keeps an unknown escape as it is.
  }
}

} // namespace

std::vector<Token> tokenize(Context &C, StringRef Text) {
  return Lexer(C, Text).run();
}

} // namespace stillpoint::ml
