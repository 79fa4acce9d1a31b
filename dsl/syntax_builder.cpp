#include "dsl/syntax_builder.hpp"

#include <functional>

#include "dsl/token_stream.hpp"
#include "support/diagnostics.hpp"

namespace skerry::dsl {
namespace {

using G = RulesParser;
using Kind = Node::Kind;

Location extent(const antlr4::ParserRuleContext* context) {
  Location location = token_of(context->start).location;
  const Location last = token_of(context->stop).location;
  if (last.offset > location.offset) location.length = last.offset + last.length - location.offset;
  return location;
}

Name name(const antlr4::Token* grammar_token) {
  const Token& token = token_of(grammar_token);
  const bool quoted = token.kind == Token::Kind::String;
  return {quoted ? token.text.substr(1, token.text.size() - 2) : token.text, token.location};
}

Name name(const G::NameContext* context) { return name(context->start); }

std::vector<Name> names(const std::vector<G::NameContext*>& contexts) {
  std::vector<Name> out;
  out.reserve(contexts.size());
  for (const auto* context : contexts) out.push_back(name(context));
  return out;
}

Node atom(const antlr4::Token* token) {
  Kind kind = Kind::Name;
  if (token->getType() == G::INTEGER) kind = Kind::Integer;
  if (token->getType() == G::BITS) kind = Kind::Bits;
  if (token->getType() == G::STRING) kind = Kind::String;
  if (token->getType() == G::CONSTANT) kind = Kind::Constant;
  return {kind, name(token).location, name(token).text, {}};
}

Node node(const G::NameContext* context) { return atom(context->start); }
Node node(const G::PatternContext* context);
Node node(const G::ExpressionContext* context);
Node node(const G::SpecContext* context);
Node node(const G::BindingContext* context);
Node node(const G::ClauseContext* context);
Node node(const G::ArmContext* context);

template <class Context>
void append(std::vector<Node>& out, const std::vector<Context*>& contexts) {
  out.reserve(out.size() + contexts.size());
  for (const Context* context : contexts) out.push_back(node(context));
}

Node node(const G::PatternContext* context) {
  if (context->atom != nullptr && context->inner == nullptr) return atom(context->atom);
  if (context->inner != nullptr) {
    Node out = {Kind::At, name(context->atom).location, name(context->atom).text, {}};
    out.children.push_back(node(context->inner));
    return out;
  }
  Node out = {Kind::Apply, extent(context), name(context->head).text, {}};
  append(out.children, context->arguments);
  return out;
}

Node node(const G::ExpressionContext* context) {
  if (context->atom != nullptr) return atom(context->atom);
  Node out = {Kind::Apply, extent(context), name(context->head).text, {}};
  if (context->computed != nullptr) {
    out.kind = Kind::Eval;
    out.children.push_back(node(context->computed));
  } else if (context->body != nullptr) {
    out.kind = Kind::Let;
    for (std::size_t i = 0; i < context->names.size(); ++i) {
      const Name variable = name(context->names[i]);
      Node& binding =
          out.children.emplace_back(Node{Kind::Binding, variable.location, variable.text, {}});
      binding.children.push_back(node(context->sorts[i]));
      binding.children.push_back(node(context->values[i]));
    }
    out.children.push_back(node(context->body));
  }
  append(out.children, context->arguments);
  return out;
}

Node node(const G::BindingContext* context) {
  Node out = {Kind::Binding, name(context->id).location, name(context->id).text, {}};
  out.children.push_back(node(context->value));
  return out;
}

Node node(const G::ClauseContext* context) {
  Node out = {Kind::Apply, extent(context), name(context->id).text, {}};
  append(out.children, context->arguments);
  return out;
}

Node node(const G::ArmContext* context) {
  Node out = {Kind::Arm, name(context->names[0]).location, name(context->names[0]).text, {}};
  append(out.children, context->names);
  out.children.erase(out.children.begin());
  out.children.push_back(node(context->body));
  return out;
}

Kind spec_kind(std::size_t head) {
  switch (head) {
    case G::LET: return Kind::Let;
    case G::WITH: return Kind::With;
    case G::MACRO: return Kind::Lambda;
    case G::STRUCT: return Kind::Struct;
    case G::SWITCH: return Kind::Switch;
    case G::MATCH: return Kind::Match;
    case G::FOLD: return Kind::Fold;
    default: return Kind::Apply;
  }
}

Node node(const G::SpecContext* context) {
  if (context->atom != nullptr) return atom(context->atom);
  Node out = {spec_kind(context->head->getType()), extent(context), name(context->head).text, {}};
  append(out.children, context->names);
  append(out.children, context->bindings);
  append(out.children, context->arguments);
  append(out.children, context->arms);
  if (out.kind == Kind::Fold) std::swap(out.children[1], out.children[2]);
  return out;
}

VariantSyntax variant(Name variant_name, const G::FieldsContext* members) {
  VariantSyntax out = {variant_name, {}};
  for (std::size_t i = 0; members != nullptr && i < members->sorts.size(); ++i) {
    FieldSyntax& field = out.fields.emplace_back(FieldSyntax{{}, name(members->sorts[i])});
    if (!members->names.empty()) field.name = name(members->names[i]);
  }
  return out;
}

TypeSyntax type(const G::TypeDefinitionContext& context) {
  TypeSyntax out = {name(context.id), TypeSyntax::Kind::Enum, names(context.modifiers), {}, {}};
  if (context.host != nullptr) {
    out.kind = TypeSyntax::Kind::Primitive;
    out.host = name(context.host);
  } else if (context.members != nullptr) {
    out.kind = TypeSyntax::Kind::Struct;
    out.variants.push_back(variant(out.name, context.members));
  }
  for (const auto* member : context.variants) {
    out.variants.push_back(variant(name(member->id), member->members));
  }
  return out;
}

DeclarationSyntax declaration(const G::DeclarationContext& context) {
  DeclarationSyntax out = {name(context.words.back()), names(context.words),
                           names(context.parameters), name(context.result)};
  out.modifiers.pop_back();
  return out;
}

void add_guard(RuleSyntax& rule, const G::GuardContext& context) {
  const Location location = name(context.kind).location;
  if (context.kind->getType() == G::USING) {
    append(rule.citations, context.conditions);
    return;
  }
  if (context.reason != nullptr) {
    rule.assumption = name(context.reason);
  } else if (context.left != nullptr) {
    rule.guards.push_back({GuardSyntax::Kind::IfLet, node(context.left), node(context.right)});
  } else if (context.right != nullptr) {
    rule.guards.push_back(
        {GuardSyntax::Kind::If, {Kind::Name, location, "_", {}}, node(context.right)});
  }
  for (const auto* condition : context.conditions) {
    Node value = {Kind::Eval, extent(condition), "where", {}};
    value.children.push_back(node(condition));
    rule.guards.push_back(
        {GuardSyntax::Kind::Where, {Kind::Name, location, "true", {}}, std::move(value)});
  }
}

RuleSyntax rule(const G::RuleDefinitionContext& context, std::vector<std::string_view> row) {
  RuleSyntax out;
  out.location = name(context.start).location;
  if (context.id != nullptr) out.name = name(context.id);
  out.row = std::move(row);
  if (context.priority != nullptr) out.priority = atom(context.priority);
  out.left = node(context.left);
  for (const auto* guard : context.guards) add_guard(out, *guard);
  out.right = node(context.right);
  if (context.kind->getType() == G::AXIOM && !out.assumption)
    out.assumption = Name{"it is an axiom", out.location};
  return out;
}

// The other direction of a two-way rule.
RuleSyntax reversed(RuleSyntax rule, const Name& arrow) {
  if (arrow.text != "<=>") throw Mistake{arrow.location, "expected '<=>' or an expression"};
  if (rule.left.kind != Kind::Apply || rule.left.children.empty())
    throw Mistake{rule.left.location, "a two-way rule starts with (TERM PATTERN)"};
  const std::function<void(const Node&)> check = [&](const Node& part) {
    if (part.kind == Kind::Eval || part.kind == Kind::Let || part.kind == Kind::At) {
      throw Mistake{part.location,
                    "each side of a two-way rule is both a pattern and an expression, so it "
                    "cannot have 'eval', 'let' or '@'"};
    }
    for (const Node& child : part.children) check(child);
  };
  std::swap(rule.left.children[0], rule.right);
  check(rule.left.children[0]);
  check(rule.right);
  rule.row.emplace_back("reverse");
  return rule;
}

OperatorSyntax operator_(const G::OperatorDefinitionContext& context) {
  OperatorSyntax out = {name(context.id), {}, names(context.results), {}};
  append(out.parameters, context.parameters);
  append(out.clauses, context.clauses);
  return out;
}

FunctionSyntax function(const G::FunctionDefinitionContext& context) {
  FunctionSyntax out = {name(context.id), {}, node(context.result), node(context.body)};
  append(out.parameters, context.parameters);
  return out;
}

FormSyntax annotation(const G::AnnotationDefinitionContext& context) {
  FormSyntax out = {name(context.kind), names(context.words), {}};
  append(out.parts, context.parameters);
  append(out.parts, context.clauses);
  if (context.body != nullptr) out.parts.push_back(node(context.body));
  for (const auto* signature : context.signatures) {
    out.parts.push_back({Kind::Apply,
                         extent(signature),
                         "signature",
                         {node(signature->arguments), node(signature->result)}});
  }
  return out;
}

}  // namespace

const Token& token_of(const antlr4::Token* token) {
  return static_cast<const GrammarToken*>(token)->token();
}

std::optional<ImportSyntax> build(const G::DefinitionContext& context,
                                  const std::vector<std::string_view>& row, Syntax& syntax) {
  if (context.rule_ != nullptr) {
    syntax.rules.push_back(rule(*context.rule_, row));
    if (context.rule_->arrow != nullptr)
      syntax.rules.push_back(reversed(syntax.rules.back(), name(context.rule_->arrow)));
  }
  if (context.type_ != nullptr) syntax.types.push_back(type(*context.type_));
  if (context.decl != nullptr) syntax.declarations.push_back(declaration(*context.decl));
  if (context.op != nullptr) syntax.operators.push_back(operator_(*context.op));
  if (context.fn != nullptr) syntax.functions.push_back(function(*context.fn));
  if (context.annotation != nullptr) syntax.forms.push_back(annotation(*context.annotation));
  if (const auto* lemma = context.lemma) {
    syntax.lemmas.push_back({name(lemma->id), {}, {}, node(lemma->body)});
    append(syntax.lemmas.back().parameters, lemma->parameters);
  }
  if (const auto* extractor = context.extractor) {
    syntax.extractors.push_back(
        {name(extractor->id), names(extractor->parameters), node(extractor->body)});
  }
  if (const auto* test = context.test) {
    syntax.tests.push_back({name(test->start).location, node(test->input), {}});
    if (test->expected != nullptr) syntax.tests.back().expected = node(test->expected);
  }
  if (const auto* simple = context.simple) {
    if (simple->path != nullptr) return ImportSyntax{name(simple->path), true};
    if (simple->kind->getType() == G::IMPORT) return ImportSyntax{name(simple->words[0]), false};
    syntax.forms.push_back({name(simple->kind), names(simple->words), {}});
  }
  return std::nullopt;
}

}  // namespace skerry::dsl
