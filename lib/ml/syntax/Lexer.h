// Text to tokens.
#ifndef STILLPOINT_LIB_ML_SYNTAX_LEXER_H
#define STILLPOINT_LIB_ML_SYNTAX_LEXER_H

#include "syntax/Syntax.h"

namespace stillpoint::ml {

struct Token {
  enum TokenKind : uint8_t {
    End,
    Lowercase,
    Capitalized,
    TypeVariable,
    Symbol, ///< A keyword, an operator or punctuation.
    Constant
  };
  TokenKind Kind = End;
  StringRef Text;
  Literal Value;
  /// What follows the "[@" of an attribute after it, up to the "]".
  StringRef Attribute;

  SMLoc loc() const { return SMLoc::getFromPointer(Text.begin()); }
  bool is(StringRef Spelling) const {
    return Kind == Symbol && Text == Spelling;
  }
};

/// The last token is End.
std::vector<Token> tokenize(Context &C, StringRef Text);

} // namespace stillpoint::ml

#endif
