// `read_terms`. A corpus holds many thousands of terms, so these bypass the checker of rules.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/synth/text.hpp"
#include "dsl/outline.hpp"

namespace skerry::synth {
namespace {

using dsl::Node;
using dsl::Token;

Node node_of(const dsl::Form& form) {
  switch (form.kind) {
    case Token::Kind::Name: return {Node::Kind::Name, form.location, form.word, {}};
    case Token::Kind::Constant: return {Node::Kind::Constant, form.location, form.word, {}};
    case Token::Kind::Integer: return {Node::Kind::Integer, form.location, form.word, {}};
    case Token::Kind::Open: break;
    default: throw Mistake{form.location, "expected a name, a type, an integer or a list"};
  }
  const dsl::Form& head = form.parts.empty() ? form : form.parts[0];
  if (head.kind != Token::Kind::Name) throw Mistake{head.location, "expected an operator"};
  Node node = {Node::Kind::Apply, head.location, head.word, {}};
  for (const dsl::Form& part : form.rest()) node.children.push_back(node_of(part));
  return node;
}

class Reader {
 public:
  Reader(const Language& language, unsigned usual_width)
      : language_(language), program_(language.program), usual_width_(usual_width) {}

  NamedTerm read(const Node& node) {
    bind_leaves(node);
    if (is_leaf(node)) throw Mistake{node.location, "expected an operator, not a variable"};
    Term term = operation(node);
    number_variables(term);
    return {std::move(term), std::move(ordered_names_)};
  }

 private:
  const dsl::Term& head(const Node& node) const;
  bool is_leaf(const Node& node) const {
    return node.kind == Node::Kind::Name ||
           (node.kind == Node::Kind::Apply && head(node).role == dsl::Role::Typed);
  }
  TypeId type(const Node& node) const;
  unsigned leaf(const Node& node);
  std::vector<Term> candidates(const Node& node) const;
  void bind_leaves(const Node& node);
  U128 immediate(const Node& node, const Term& term, unsigned index) const;
  Term choose(const Node& node, std::vector<Term> options) const;
  Term operation(const Node& node);
  void number_variables(Term& term);

  const Language& language_;
  const dsl::Program& program_;
  unsigned usual_width_;
  std::map<std::string_view, unsigned> numbers_;
  std::vector<std::pair<std::string_view, TypeId>> leaves_;
  std::map<unsigned, unsigned> order_;
  std::vector<std::string> ordered_names_;
};

const dsl::Term& Reader::head(const Node& node) const {
  if (node.kind != Node::Kind::Apply) throw Mistake{node.location, "expected an operand"};
  const dsl::TermId id = find(program_.term_names, node.text);
  if (!id || (!program_.terms[id].op && program_.terms[id].role != dsl::Role::Typed)) {
    Suggestion suggestion(node.text);
    for (const OperatorId op : program_.operators.ids()) suggestion.offer(program_.name(op));
    throw Mistake{node.location,
                  fmt::format("'{}' is not an operator{}", node.text, suggestion.text())};
  }
  const std::size_t count = program_.terms[id].parameters.size();
  if (node.children.size() != count) {
    throw Mistake{node.location, fmt::format("'{}' takes {} arguments, not {}", node.text, count,
                                             node.children.size())};
  }
  return program_.terms[id];
}

TypeId Reader::type(const Node& node) const {
  const dsl::ConstantId id = find(program_.constant_names, node.text);
  if (!id || !program_.constants[id].type)
    throw Mistake{node.location, fmt::format("'{}' is not a type", node.text)};
  return program_.constants[id].type;
}

unsigned Reader::leaf(const Node& node) {
  if (node.kind == Node::Kind::Apply) {
    if (node.children[1].kind != Node::Kind::Name)
      throw Mistake{node.children[1].location, "expected a variable"};
    const unsigned number = leaf(node.children[1]);
    TypeId& known = leaves_[number].second;
    if (known && known != type(node.children[0]))
      throw Mistake{node.location, fmt::format("this is {} elsewhere", language_.name(known))};
    known = type(node.children[0]);
    return number;
  }
  if (node.is("_")) throw Mistake{node.location, "a variable needs a name here"};
  const auto [entry, is_new] = numbers_.emplace(node.text, leaves_.size());
  if (is_new) leaves_.emplace_back(node.text, TypeId());
  return entry->second;
}

// The operator at each choice of types that its arguments name.
std::vector<Term> Reader::candidates(const Node& node) const {
  const OperatorId id = head(node).op;
  const std::vector<Parameter>& parameters = program_.operators[id].parameters;
  const std::span<const semantics::Meaning> meanings = language_.meanings.of(id);
  std::vector<Term> found;
  for (unsigned index = 0; index < meanings.size(); ++index) {
    bool agrees = true;
    for (std::size_t i = 0; i < parameters.size() && agrees; ++i) {
      agrees = parameters[i].kind != Parameter::Kind::Type ||
               meanings[index].type(*parameters[i].type) == type(node.children[i]);
    }
    if (agrees) found.push_back(language_.generic(id, index));
  }
  if (found.empty())
    throw Mistake{node.location, fmt::format("'{}' does not exist at this type", node.text)};
  return found;
}

// Types each variable that some operator leaves no choice for.
void Reader::bind_leaves(const Node& node) {
  if (is_leaf(node)) {
    leaf(node);
    return;
  }
  const std::vector<Term> options = candidates(node);
  const std::vector<Parameter>& parameters = language_.op(options[0]).parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind != Parameter::Kind::Operand) continue;
    bind_leaves(node.children[i]);
    const auto type_in = [&](const Term& t) { return t.children[parameters[i].position].type; };
    if (!is_leaf(node.children[i]) ||
        std::ranges::count(options, type_in(options[0]), type_in) != std::ssize(options)) {
      continue;
    }
    TypeId& known = leaves_[leaf(node.children[i])].second;
    if (!known) known = type_in(options[0]);
  }
}

U128 Reader::immediate(const Node& node, const Term& term, unsigned index) const {
  const semantics::Value& formal = language_.formal(term, index);
  if (formal.kind == semantics::Kind::Enum) {
    const std::vector<dsl::TermId>& variants = program_.sorts[formal.sort].variants;
    const auto found = std::ranges::find(variants, find(program_.term_names, node.text));
    if (found != variants.end() && node.children.empty()) return found - variants.begin();
    throw Mistake{node.location,
                  fmt::format("expected a variant of {}", program_.sorts[formal.sort].name.text)};
  }
  const unsigned width = language_.immediate_bits(term, index);
  if (width == 1 && node.is_apply("eval") && node.children.size() == 1)
    return immediate(node.children[0], term, index);
  if (width == 1 && (node.is("true") || node.is("false"))) return node.is("true") ? 1 : 0;
  if (node.kind != Node::Kind::Integer || !integer_of(node).fits(width))
    throw Mistake{node.location, fmt::format("expected an integer of {} bits", width)};
  return integer_of(node).bits(width);
}

Term Reader::choose(const Node& node, std::vector<Term> options) const {
  if (options.empty()) {
    throw Mistake{node.location,
                  fmt::format("'{}' does not take operands of these types", node.text)};
  }
  const bool has_one_result =
      std::ranges::count(options, options[0].type, &Term::type) == std::ssize(options);
  const dsl::Operator& op = language_.op(options[0]);
  // Failing all else, an operand is as wide as a result that could have had another type.
  const bool follows_result = has_one_result && !op.results.empty() && !op.results[0].fixed &&
                              op.variables[op.results[0].variable].members.size() > 1;
  const unsigned width =
      usual_width_ == 0 && follows_result ? language_.bits(options[0].type) : usual_width_;
  const auto score = [&](const Term& term) {
    return std::ranges::count(term.children, width,
                              [&](const Term& child) { return language_.bits(child.type); });
  };
  const auto best = std::ranges::max_element(options, {}, score);
  if (options.size() > 1 && score(*best) == score(std::ranges::min(options, {}, score))) {
    throw Mistake{node.location, fmt::format("nothing decides the types of the operands of '{}'; "
                                             "give --width",
                                             node.text)};
  }
  return std::move(*best);
}

Term Reader::operation(const Node& node) {
  std::vector<Term> options = candidates(node);
  const std::vector<Parameter>& parameters = language_.op(options[0]).parameters;
  std::vector<Term> operands;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind != Parameter::Kind::Operand) continue;
    const Node& child = node.children[i];
    const unsigned number = is_leaf(child) ? leaf(child) : 0;
    operands.push_back(is_leaf(child) ? Term::variable(number, leaves_[number].second)
                                      : operation(child));
    std::erase_if(options, [&](const Term& option) {
      return operands.back().type &&
             option.children[parameters[i].position].type != operands.back().type;
    });
  }
  Term term = choose(node, std::move(options));
  const semantics::Meaning& meaning = language_.meaning(term);
  if (meaning.results.size() != 1 || !language_.is_usable(meaning)) {
    throw Mistake{node.location,
                  fmt::format("synthesis cannot evaluate '{}': it needs one result and a meaning, "
                              "no memory or state, and values of at most {} bits",
                              node.text, max_lane_bits)};
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_variable()) continue;
    TypeId& known = leaves_[operands[i].index].second;
    if (known && known != term.children[i].type)
      throw Mistake{node.location, "a variable would have two types here"};
    operands[i].type = known = term.children[i].type;
  }
  term.children = std::move(operands);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const unsigned place = parameters[i].position;
    if (parameters[i].kind == Parameter::Kind::Immediate)
      term.immediates[place] = immediate(node.children[i], term, place);
  }
  Term alone = language_.generic(term.op, term.index);
  alone.immediates = term.immediates;
  if (!term.immediates.empty() && !language_.meets_requirement(alone))
    throw Mistake{node.location, fmt::format("this breaks what '{}' requires", node.text)};
  return term;
}

void Reader::number_variables(Term& term) {
  for (Term& child : term.children) number_variables(child);
  if (!term.is_variable()) return;
  const auto [entry, is_new] = order_.emplace(term.index, order_.size());
  if (is_new) ordered_names_.emplace_back(leaves_[term.index].first);
  term.index = entry->second;
}

}  // namespace

void read_terms(const Language& language, const Sources& sources, FileId file, unsigned usual_width,
                Diagnostics& diagnostics, const std::function<void(NamedTerm, Location)>& take) {
  dsl::Lexer lexer(sources, file, diagnostics);
  for (auto tokens = lexer.next_definition(); !tokens.empty(); tokens = lexer.next_definition()) {
    try {
      const Node node = node_of(dsl::form_of(tokens));
      take(Reader(language, usual_width).read(node), node.location);
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
}

}  // namespace skerry::synth
