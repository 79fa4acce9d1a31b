#include "dsl/parser.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>

#include "dsl/lexer.hpp"

// ANTLR's headers undefine EOF, so they come last.
#include "RulesParser.h"
#include "dsl/syntax_builder.hpp"
#include "dsl/token_stream.hpp"

namespace skerry::dsl {
namespace {

using G = RulesParser;
using Keywords = boost::unordered_flat_map<std::string_view, std::size_t>;
using Tokens = std::vector<Token>;

const Keywords& definition_keywords() {
  static const Keywords keywords = {
      {"axiom", G::AXIOM},         {"ruleset", G::RULESET}, {"approximate", G::APPROXIMATE},
      {"term", G::TERM},           {"sketch", G::SKETCH},   {"goal", G::GOAL},
      {"theorem", G::THEOREM},     {"proof", G::PROOF},     {"reject", G::REJECT},
      {"type", G::TYPE},           {"decl", G::DECL},       {"rule", G::RULE},
      {"extractor", G::EXTRACTOR}, {"extern", G::EXTERN},   {"convert", G::CONVERT},
      {"attr", G::ATTR},           {"spec", G::SPEC},       {"macro", G::DEFMACRO},
      {"state", G::STATE},         {"model", G::MODEL},     {"instantiate", G::INSTANTIATE},
      {"form", G::FORM},           {"import", G::IMPORT},   {"ir", G::IR},
      {"irtype", G::IRTYPE},       {"class", G::CLASS},     {"represent", G::REPRESENT},
      {"scratch", G::SCRATCH},     {"op", G::OP},           {"fn", G::FN},
      {"test", G::TEST},           {"for", G::FOR},         {"lemma", G::LEMMA},
      {"analysis", G::ANALYSIS}};
  return keywords;
}

const Keywords& inner_keywords() {
  static const Keywords keywords = {{"primitive", G::PRIMITIVE},
                                    {"enum", G::ENUM},
                                    {"struct", G::STRUCT},
                                    {"and", G::AND},
                                    {"let", G::LET},
                                    {"if", G::IF},
                                    {"if-let", G::IF_LET},
                                    {"where", G::WHERE},
                                    {"eval", G::EVAL},
                                    {"assume", G::ASSUME},
                                    {"with", G::WITH},
                                    {"switch", G::SWITCH},
                                    {"match", G::MATCH},
                                    {"macro", G::MACRO},
                                    {"fold", G::FOLD},
                                    {"using", G::USING}};
  return keywords;
}

// What the reader needs to know when a grammar rule does not match.
std::string_view expectation(std::size_t rule) {
  switch (rule) {
    case G::RuleTypeDefinition:
      return "a type is (type NAME (primitive NAME)), (type NAME (enum VARIANT...)) or "
             "(type NAME (struct FIELD...))";
    case G::RuleVariant: return "a variant is NAME or (NAME FIELD...)";
    case G::RuleFields: return "fields are all (NAME TYPE) or all TYPE";
    case G::RuleDeclaration: return "a declaration is (decl NAME (TYPE...) TYPE)";
    case G::RuleExtractorDefinition: return "an extractor is (extractor (NAME NAME...) PATTERN)";
    case G::RuleRuleDefinition:
      return "a rule is (rule [NAME] [PRIORITY] PATTERN GUARD... EXPRESSION)";
    case G::RuleGuard:
      return "a guard is (if-let PATTERN EXPRESSION), (if EXPRESSION), (where CONDITION...), "
             "(using LEMMA...) or (assume \"reason\")";
    case G::RulePattern: return "expected a pattern";
    case G::RuleExpression: return "expected an expression";
    case G::RuleOperatorDefinition:
      return "an operator is (op NAME ((NAME TYPE)...) RESULT CLAUSE...)";
    case G::RuleFunctionDefinition: return "a function is (fn NAME ((NAME MODEL)...) MODEL BODY)";
    case G::RuleLemmaDefinition: return "a lemma is (lemma NAME ((NAME MODEL)...) CONDITION)";
    case G::RuleTestDefinition: return "a test is (test INPUT [EXPECTED])";
    case G::RuleForDefinition:
      return "a repetition is (for NAME (ENTRY...) DEFINITION...) or "
             "(for (NAME...) ((ENTRY...)...) DEFINITION...)";
    case G::RuleClause: return "a clause is (NAME ARGUMENT...)";
    case G::RuleBinding: return "expected (NAME VALUE)";
    case G::RuleSignature: return "a signature is ((args MODEL...) (ret MODEL))";
    case G::RuleArm: return "an arm is ((VARIANT NAME...) VALUE)";
    case G::RuleSpec: return "expected an expression of the specification language";
    case G::RuleName: return "expected a name, made of letters, digits, '_', '.' and '$'";
    case G::RuleDefinition: return "expected ')' to end the definition";
    default: return "this definition is not well formed";
  }
}

// Turns the first syntax error of a definition into a `Mistake`.
class StopAtFirstError final : public antlr4::DefaultErrorStrategy {
 public:
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override {
    stop(parser, error.getOffendingToken());
  }
  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    stop(parser, parser->getCurrentToken());
  }
  void sync(antlr4::Parser* /*parser*/) override {}
  void reportMatch(antlr4::Parser* /*parser*/) override {}

 private:
  [[noreturn]] static void stop(antlr4::Parser* parser, antlr4::Token* offending) {
    const Token& token = token_of(offending);
    throw Mistake{token.location, fmt::format("unexpected '{}': {}", token.text.substr(0, 40),
                                              expectation(parser->getContext()->getRuleIndex()))};
  }
};

// Parses one definition at a time, and frees its contexts before the next.
class DefinitionParser final : private RulesParser {
 public:
  DefinitionParser(GrammarTokens& tokens, const ParseOptions& options)
      : RulesParser(&tokens), tokens_(tokens), options_(options) {
    setBuildParseTree(false);
    removeErrorListeners();
    setErrorHandler(std::make_shared<StopAtFirstError>());
    getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
        antlr4::atn::PredictionMode::SLL);
  }

  DefinitionContext& read(std::span<const Token> definition_tokens) {
    tokens_.clear();
    for (std::size_t i = 0; i < definition_tokens.size(); ++i) {
      tokens_.add(definition_tokens[i], classify(definition_tokens, i));
    }
    tokens_.add(definition_tokens.back(), antlr4::Token::EOF);
    _ctx = nullptr;
    setState(-1);
    _tracker.reset();
    return *definition();
  }

 private:
  std::size_t classify(std::span<const Token> tokens, std::size_t index) const {
    const Token& token = tokens[index];
    if (index == 1) return classify_definition(token);
    if (index > 1 && tokens[index - 1].kind == Token::Kind::Open) {
      const auto found = inner_keywords().find(token.text);
      if (found != inner_keywords().end() && !options_.released_keywords.contains(token.text)) {
        return found->second;
      }
    }
    switch (token.kind) {
      case Token::Kind::Open: return LPAREN;
      case Token::Kind::Close: return RPAREN;
      case Token::Kind::At: return AT;
      case Token::Kind::Integer: return INTEGER;
      case Token::Kind::Bits: return BITS;
      case Token::Kind::String: return STRING;
      case Token::Kind::Constant: return CONSTANT;
      case Token::Kind::Symbol: return SYMBOL;
      case Token::Kind::Name: break;
    }
    return NAME;
  }

  static std::size_t classify_definition(const Token& token) {
    const auto found = definition_keywords().find(token.text);
    if (found != definition_keywords().end()) return found->second;
    Suggestion suggestion(token.text);
    for (const auto& keyword : definition_keywords()) suggestion.offer(keyword.first);
    throw Mistake{token.location, fmt::format("'{}' starts no kind of definition{}",
                                              token.text.substr(0, 40), suggestion.text())};
  }

  GrammarTokens& tokens_;
  const ParseOptions& options_;
};

// A `for` form, as tokens. It outlives the contexts that it was read from.
struct Repetition {
  std::vector<std::string_view> variables;
  std::vector<std::vector<Tokens>> rows;
  std::vector<Tokens> body;
};

Repetition read_repetition(const G::ForDefinitionContext& context, std::span<const Token> tokens) {
  const auto tokens_of = [&](const G::SexprContext* tree) {
    const auto part =
        tokens.first(tree->stop->getTokenIndex() + 1).subspan(tree->start->getTokenIndex());
    return Tokens(part.begin(), part.end());
  };
  Repetition repetition;
  for (const auto* name : context.variables) {
    repetition.variables.push_back(token_of(name->start).text);
  }
  for (G::SexprContext* row : context.rows) {
    const auto entries = context.list != nullptr ? row->parts : std::vector{row};
    if (entries.size() != context.variables.size()) {
      throw Mistake{token_of(row->start).location,
                    fmt::format("this row needs {} entries, one for each variable of the 'for'",
                                context.variables.size())};
    }
    auto& parts = repetition.rows.emplace_back();
    for (const auto* entry : entries) parts.push_back(tokens_of(entry));
  }
  for (const auto* tree : context.body) {
    if (token_of(tree->start).kind != Token::Kind::Open) {
      throw Mistake{token_of(tree->start).location, "expected '(' to start a definition"};
    }
    repetition.body.push_back(tokens_of(tree));
  }
  return repetition;
}

class FileParser {
 public:
  FileParser(const ParseOptions& options, Syntax& syntax, Diagnostics& diagnostics)
      : options_(options), syntax_(syntax), diagnostics_(diagnostics), parser_(tokens_, options) {}

  void add(std::span<const Token> tokens) {
    definitions_left_ = max_repetitions;
    tokens_left_ = 100 * max_repetitions;
    row_.clear();
    try {
      add_definition(tokens);
    } catch (const Mistake& mistake) {
      diagnostics_.report(mistake);
    }
  }

 private:
  void add_definition(std::span<const Token> tokens) {
    const G::DefinitionContext& context = parser_.read(tokens);
    if (context.repeat != nullptr) {
      repeat(read_repetition(*context.repeat, tokens), tokens[1].location);
    } else if (const std::optional<ImportSyntax> import = build(context, row_, syntax_)) {
      options_.import(*import);
    }
  }

  void repeat(const Repetition& repetition, Location location) {
    for (const std::vector<Tokens>& row : repetition.rows) {
      row_.push_back(row[0][row[0].size() > 2 ? 1 : 0].text);
      for (const Tokens& definition : repetition.body) {
        if (definitions_left_-- == 0) too_large(location);
        add_definition(substitute(definition, repetition, row, location));
      }
      row_.pop_back();
    }
  }

  Tokens substitute(const Tokens& definition, const Repetition& repetition,
                    const std::vector<Tokens>& row, Location location) {
    Tokens out;
    for (const Token& token : definition) {
      const auto variable = std::ranges::find(repetition.variables, token.text);
      const std::span<const Token> part = variable == repetition.variables.end() || out.size() < 2
                                              ? std::span(&token, 1)
                                              : row[variable - repetition.variables.begin()];
      if (part.size() > tokens_left_) too_large(location);
      tokens_left_ -= part.size();
      out.insert(out.end(), part.begin(), part.end());
    }
    std::size_t depth = 0;
    for (const Token& token : out) {
      if (token.kind == Token::Kind::Close) --depth;
      if (token.kind == Token::Kind::Open && ++depth > max_nesting) {
        throw Mistake{location, fmt::format("nesting is deeper than the limit of {}", max_nesting)};
      }
    }
    return out;
  }

  [[noreturn]] static void too_large(Location location) {
    throw Mistake{location,
                  fmt::format("this 'for' exceeds the limit of {} definitions or {} tokens",
                              max_repetitions, 100 * max_repetitions)};
  }

  const ParseOptions& options_;
  Syntax& syntax_;
  Diagnostics& diagnostics_;
  GrammarTokens tokens_;
  DefinitionParser parser_;
  std::vector<std::string_view> row_;
  std::size_t definitions_left_ = 0;
  std::size_t tokens_left_ = 0;
};

}  // namespace

std::vector<std::string_view> keywords(bool of_definitions) {
  std::vector<std::string_view> words;
  for (const auto& entry : of_definitions ? definition_keywords() : inner_keywords())
    words.push_back(entry.first);
  return words;
}

void parse(const Sources& sources, FileId file, const ParseOptions& options, Syntax& syntax,
           Diagnostics& diagnostics) {
  Lexer lexer(sources, file, diagnostics);
  FileParser parser(options, syntax, diagnostics);
  for (auto tokens = lexer.next_definition(); !tokens.empty(); tokens = lexer.next_definition()) {
    parser.add(tokens);
  }
}

std::optional<Node> parse_term(const Sources& sources, FileId file, Diagnostics& diagnostics) {
  Lexer lexer(sources, file, diagnostics);
  const std::span<const Token> term = lexer.whole_term();
  if (term.empty()) return std::nullopt;
  const Location at = term[0].location;
  Tokens tokens = {
      {Token::Kind::Open, at, "("}, {Token::Kind::Name, at, "term"}, {Token::Kind::Name, at, "_"}};
  tokens.insert(tokens.end(), term.begin(), term.end());
  tokens.push_back({Token::Kind::Close, at, ")"});
  const ParseOptions options;
  Syntax syntax;
  FileParser(options, syntax, diagnostics).add(tokens);
  if (syntax.forms.empty()) return std::nullopt;
  return std::move(syntax.forms[0].parts[0]);
}

}  // namespace skerry::dsl
