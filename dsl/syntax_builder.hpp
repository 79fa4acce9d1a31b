// ANTLR's contexts to our syntax tree. Private to the parser.
#pragma once

#include <optional>

#include "dsl/lexer.hpp"
#include "dsl/syntax.hpp"

#include "RulesParser.h"

namespace skerry::dsl {

const Token& token_of(const antlr4::Token* token);

// Appends the definition to `syntax`, or returns it if it is an import.
std::optional<ImportSyntax> build(const RulesParser::DefinitionContext& context,
                                  const std::vector<std::string_view>& row, Syntax& syntax);

}  // namespace skerry::dsl
