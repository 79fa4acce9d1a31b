#include "dsl/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

using Kind = Node::Kind;

// What the struct of an analysis has for the host's name, which no struct in a file can have.
constexpr std::string_view fact_marker = "analysis";
constexpr std::string_view fact_suffix = ".fact";
// No variable in a file can have this name.
constexpr std::string_view root_name = "the.value()";

// Makes syntax that stands at one place.
struct Maker {
  Location at;

  Node name(std::string_view text) const { return {Kind::Name, at, text, {}}; }
  Node number(std::string_view text) const { return {Kind::Integer, at, text, {}}; }
  Node apply(std::string_view head, std::vector<Node> parts) const {
    return {Kind::Apply, at, head, std::move(parts)};
  }
  Node binding(std::string_view text, Node value) const {
    return {Kind::Binding, at, text, {std::move(value)}};
  }
  Node let(std::vector<Node> parts) const { return {Kind::Let, at, "let", std::move(parts)}; }
  Node eval(Node body) const { return {Kind::Eval, at, "eval", {std::move(body)}}; }
  Node type_of(std::string_view value) const { return apply("typeof", {name(value)}); }
};

struct Field {
  Name name;
  const Node* model;
  const Node* unknown;
  bool is_typed;  // It is as wide as the value's type, and is held in a `u64`.
};

// The parts of a well-formed `analysis`.
struct Form {
  Name name;
  const Node* type = nullptr;   // `(ty Class)`.
  const Node* value = nullptr;  // `(x ty)`.
  std::vector<Field> fields{};
  const Node* means = nullptr;
  const Node* merge = nullptr;

  const Node& type_class() const { return type->children[0]; }
};

void read_fields(Form& form, const Node& clause) {
  for (const Node& field : clause.children) {
    if (field.kind != Kind::Apply || field.children.size() != 2 ||
        field.children[0].kind != Kind::Name) {
      throw Mistake{field.location, "a field of a fact is (NAME MODEL DEFAULT)"};
    }
    form.fields.push_back({name_of(field), field.children.data(), &field.children[1],
                           field.children[0].is(form.type->text)});
  }
}

Form read_form(const FormSyntax& syntax) {
  const std::vector<Node>& parts = syntax.parts;
  const auto require = [](bool holds, Location location) {
    if (holds) return;
    throw Mistake{location,
                  "an analysis is (analysis NAME ((TYPE CLASS) (VALUE TYPE)) "
                  "(fact (NAME MODEL DEFAULT)...) (means CONDITION) (merge NAME NAME FACT))"};
  };
  const auto is_parameter = [&](std::size_t i) {
    return parts[i].kind == Kind::Binding && parts[i].children[0].kind == Kind::Name;
  };
  require(parts.size() == 5 && is_parameter(0) && is_parameter(1) &&
              parts[1].children[0].is(parts[0].text),
          syntax.keyword.location);
  Form form = {syntax.words[0], parts.data(), &parts[1]};
  for (const Node& clause : std::span(parts).subspan(2)) {
    const std::size_t count = clause.children.size();
    if (clause.is_apply("fact") && count > 0 && form.fields.empty()) {
      read_fields(form, clause);
    } else if (clause.is_apply("means") && count == 1 && form.means == nullptr) {
      form.means = clause.children.data();
    } else {
      require(clause.is_apply("merge") && count == 3 && form.merge == nullptr &&
                  clause.children[0].kind == Kind::Name && clause.children[1].kind == Kind::Name,
              clause.location);
      form.merge = &clause;
    }
  }
  return form;
}

// Writes the syntax for one analysis.
class Expander {
 public:
  Expander(Program& program, Form form, Name value_sort)
      : program_(program), form_(std::move(form)), value_sort_(value_sort) {}

  std::string_view name() const { return form_.name.text; }
  const Name& value_sort() const { return value_sort_; }

  void declare() {
    const Name fact = member("fact");
    const Name pure = {"pure", form_.name.location};
    const Name partial = {"partial", form_.name.location};
    std::vector<DeclarationSyntax>& terms = program_.syntax.declarations;
    terms.push_back({form_.name, {pure, {"multi", form_.name.location}}, {value_sort_}, fact});
    terms.push_back({member("default"), {pure, partial}, {value_sort_}, fact});
    terms.push_back({member("merge"), {pure, partial}, {value_sort_, fact, fact}, fact});
    terms.push_back({member("read"), {pure}, {value_sort_}, fact});
    add_form("extern", {{"constructor", form_.name.location}, member("read"), member("read")}, {});
    add_meaning();
    add_specs();
    add_default();
    add_merge();
  }

  // `(rule (known PATTERN) (eval FACT))` gets a name for its value, and a site for each field.
  void expand_transfer(RuleSyntax& rule) const {
    if (!rule.left.is_apply(name()) || rule.left.children.size() != 1) return;
    const Maker make = {rule.left.children[0].location};
    Node& pattern = rule.left.children[0];
    pattern = make.apply("and", {make.name(root_name), std::move(pattern)});
    rule.guards.insert(rule.guards.begin(), in_class(make, root_name));
    if (rule.right.kind == Kind::Eval) rule.right = construct(rule.right.children[0], root_name);
  }

  // The guards that bind the fields of the fact of `value`.
  std::array<GuardSyntax, 2> read(const Maker& make, std::string_view value) const {
    return {in_class(make, value),
            GuardSyntax{GuardSyntax::Kind::IfLet, destructure(make, value),
                        make.apply(member("read").text, {make.name(value)})}};
  }

  // The struct of the fields that `destructure` has bound for `owner`, at the type of `value`.
  Node view(const Maker& make, std::string_view owner, std::string_view value) const {
    Node out = {Kind::Struct, make.at, "struct", {}};
    for (const Field& field : form_.fields) {
      Node held = make.name(variable(field, owner));
      out.children.push_back(make.binding(field.name.text, narrow(make, field, value, held)));
    }
    return out;
  }

 private:
  Name member(std::string_view suffix) const {
    return {program_.keep(fmt::format("{}.{}", name(), suffix)), form_.name.location};
  }

  std::string_view variable(const Field& field, std::string_view owner) const {
    return program_.keep(fmt::format("{}.{}({})", name(), field.name.text, owner));
  }

  Node field_of(const Field& field, Node record) const {
    const Maker make = {record.location};
    return make.apply(program_.keep(fmt::format(":{}", field.name.text)), {std::move(record)});
  }

  static Node narrow(const Maker& make, const Field& field, std::string_view value, Node held) {
    return field.is_typed ? make.apply("truncate", {make.type_of(value), std::move(held)}) : held;
  }

  GuardSyntax in_class(const Maker& make, std::string_view value) const {
    return {GuardSyntax::Kind::Where, make.name("true"),
            make.eval(make.apply(form_.type_class().text, {make.type_of(value)}))};
  }

  Node destructure(const Maker& make, std::string_view owner) const {
    Node out = make.apply(member("fact").text, {});
    for (const Field& field : form_.fields)
      out.children.push_back(make.name(variable(field, owner)));
    return out;
  }

  // One field of a fact. A struct that is written out may leave it to its default.
  Node project(const Node& fact, const Field& field, std::string_view value) const {
    const Maker make = {fact.location};
    if (fact.kind == Kind::Let || (fact.is_apply("if") && fact.children.size() == 3)) {
      Node out = fact;
      for (Node& part : std::span(out.children).last(fact.kind == Kind::Let ? 1 : 2))
        part = project(part, field, value);
      return out;
    }
    if (fact.kind != Kind::Struct) return field_of(field, fact);
    std::set<std::string_view> seen;
    for (const Node& given : fact.children) {
      const auto is_given = [&](const Field& other) { return other.name.text == given.text; };
      if (std::ranges::none_of(form_.fields, is_given))
        throw Mistake{given.location, fmt::format("'{}' has no field '{}'", name(), given.text)};
      if (!seen.insert(given.text).second)
        throw Mistake{given.location, fmt::format("the field '{}' is given twice", given.text)};
    }
    const auto given = std::ranges::find(fact.children, field.name.text, &Node::text);
    if (given != fact.children.end()) return given->children[0];
    return make.let({make.binding(form_.type->text, make.type_of(value)), *field.unknown});
  }

  Node construct(const Node& fact, std::string_view value) const {
    const Maker make = {fact.location};
    Node out = make.apply(member("fact").text, {});
    for (const Field& field : form_.fields) {
      Node part = project(fact, field, value);
      if (field.is_typed) {
        part = make.apply("as", {std::move(part), make.type_of(value)});
        part = make.apply("zero_ext", {make.number("64"), std::move(part)});
      }
      out.children.push_back(make.eval(std::move(part)));
    }
    return out;
  }

  void add_form(std::string_view keyword, std::vector<Name> words, std::vector<Node> parts) {
    program_.syntax.forms.push_back(
        {{keyword, form_.name.location}, std::move(words), std::move(parts)});
  }

  void add_meaning() {
    const Maker make = {form_.means->location};
    FunctionSyntax means = {member("means"),
                            {*form_.type, make.binding(form_.value->text, make.name("_"))},
                            make.name("bool"),
                            *form_.means};
    for (const Field& field : form_.fields)
      means.parameters.push_back(Maker{field.name.location}.binding(field.name.text, *field.model));
    program_.syntax.functions.push_back(std::move(means));
  }

  // A caller assumes a `match` without asking whether it can hold, which the default shows once.
  void add_specs() {
    const Maker make = {form_.means->location};
    const auto holds = [&](std::string_view fact) {
      Node out = make.apply(member("means").text, {make.type_of("x"), make.name("x")});
      for (const Field& field : form_.fields)
        out.children.push_back(narrow(make, field, "x", field_of(field, make.name(fact))));
      return out;
    };
    const Name x = {"x", make.at};
    const Node promise = make.apply("match", {holds("result")});
    for (const Name& term : {form_.name, member("default"), member("read")})
      add_form("spec", {term, x}, {promise});
    add_form("spec", {member("merge"), x, {"a", make.at}, {"b", make.at}},
             {make.apply("require", {holds("a"), holds("b")}), promise});
  }

  void add_rule(const Maker& make, std::string_view term, std::vector<Node> patterns,
                const Node& fact) {
    RuleSyntax rule;
    rule.location = make.at;
    rule.name = member(term);
    patterns.insert(patterns.begin(), make.name(root_name));
    rule.left = make.apply(member(term).text, std::move(patterns));
    rule.guards = {in_class(make, root_name)};
    rule.right = construct(fact, root_name);
    program_.syntax.rules.push_back(std::move(rule));
  }

  void add_default() {
    const Maker make = {form_.fields[0].name.location};
    add_rule(make, "default", {}, {Kind::Struct, make.at, "struct", {}});
  }

  void add_merge() {
    const Maker make = {form_.merge->location};
    const std::string_view a = form_.merge->children[0].text;
    const std::string_view b = form_.merge->children[1].text;
    add_rule(make, "merge", {destructure(make, a), destructure(make, b)},
             make.let({make.binding(form_.type->text, make.type_of(root_name)),
                       make.binding(a, view(make, a, root_name)),
                       make.binding(b, view(make, b, root_name)), form_.merge->children[2]}));
  }

  Program& program_;
  Form form_;
  Name value_sort_;
};

// Turns each `(known x)` in a rule's specifications into variables, which new guards bind.
class Reader {
 public:
  explicit Reader(std::span<const Expander> analyses) : analyses_(analyses) {}

  void expand(RuleSyntax& rule) {
    for (GuardSyntax& guard : rule.guards) {
      expression(guard.value);
      guards_.push_back(std::move(guard));
    }
    for (Node& citation : rule.citations) specification(citation);
    expression(rule.right);
    rule.guards = std::move(guards_);
  }

  const Expander* find_read(const Node& node) const {
    const auto found = std::ranges::find(analyses_, node.text, &Expander::name);
    return node.kind == Kind::Apply && found != analyses_.end() ? &*found : nullptr;
  }

 private:
  void expression(Node& node) {
    if (node.kind == Kind::Eval) return specification(node.children[0]);
    for (Node& child : node.children) expression(child);
  }

  void specification(Node& node) {
    const Expander* analysis = find_read(node);
    if (analysis == nullptr) {
      for (Node& child : node.children) specification(child);
      return;
    }
    if (node.children.size() != 1 || node.children[0].kind != Kind::Name) {
      throw Mistake{node.location, fmt::format("expected ({} OPERAND), with the name of a value "
                                               "that the rule has matched",
                                               node.text)};
    }
    const Maker make = {node.location};
    const std::string_view value = node.children[0].text;
    if (read_.emplace(node.text, value).second)
      std::ranges::move(analysis->read(make, value), std::back_inserter(guards_));
    node = analysis->view(make, value, value);
  }

  std::span<const Expander> analyses_;
  std::vector<GuardSyntax> guards_;
  std::set<std::pair<std::string_view, std::string_view>> read_;
};

// A rule of `fact_cost`, from an operator's `cost` clause.
RuleSyntax cost_rule(Program& program, const OperatorSyntax& op, const Node& clause) {
  const Maker make = {clause.location};
  Node pattern = make.apply(op.name.text, {});
  Node body = make.let({});
  for (const Node& parameter : op.parameters) {
    pattern.children.push_back(make.name(parameter.text));
    const Node& type = parameter.children[0];
    if (type.kind == Kind::Name && !find(program.class_names, type.text))
      body.children.push_back(make.binding(type.text, make.type_of(parameter.text)));
  }
  body.children.push_back(make.apply("int2bv", {make.number("64"), clause.children[0]}));
  RuleSyntax rule;
  rule.location = clause.location;
  rule.name = {fact_cost_name, clause.location};
  rule.row = {op.name.text};
  rule.left = make.apply(fact_cost_name, {std::move(pattern)});
  rule.right = make.eval(std::move(body));
  return rule;
}

void expand_costs(Program& program, std::span<const Expander> analyses) {
  bool is_declared = false;
  for (OperatorSyntax& op : program.syntax.operators) {
    const auto clause = std::ranges::find(op.clauses, "cost", &Node::text);
    if (clause == op.clauses.end() || clause->children.size() != 1) continue;
    const Expander* read = nullptr;
    walk(clause->children[0], [&](const Node& node) {
      if (read == nullptr) read = Reader(analyses).find_read(node);
    });
    if (read == nullptr) continue;
    program.syntax.rules.push_back(cost_rule(program, op, *clause));
    const Location at = clause->location;
    clause->children[0] = Maker{at}.number("1");
    if (std::exchange(is_declared, true)) continue;
    const Name term = {fact_cost_name, at};
    program.syntax.declarations.push_back(
        {term, {{"pure", at}, {"partial", at}}, {read->value_sort()}, {"u64", at}});
    program.syntax.forms.push_back({{"spec", at}, {term, {"x", at}}, {}});
  }
}

}  // namespace

std::optional<Analysis> analysis_of(const Program& program, SortId fact) {
  const Sort& sort = program.sorts[fact];
  if (sort.kind != Sort::Kind::Struct || sort.host != fact_marker) return std::nullopt;
  const std::string_view name =
      sort.name.text.substr(0, sort.name.text.size() - fact_suffix.size());
  const TermId transfer = find(program.term_names, name);
  if (!transfer) return std::nullopt;
  // `Expander::declare` has put them in this order.
  const auto after = [&](std::size_t places) { return TermId(transfer.index() + places); };
  return Analysis{name, fact, transfer, after(1), after(2), after(3)};
}

std::vector<Analysis> analyses_of(const Program& program) {
  std::vector<Analysis> all;
  for (const SortId id : program.sorts.ids()) {
    if (const std::optional<Analysis> analysis = analysis_of(program, id)) all.push_back(*analysis);
  }
  return all;
}

bool is_fact_reader(const Program& program, TermId id) {
  const std::optional<Analysis> analysis = analysis_of(program, program.terms[id].result);
  return analysis && analysis->read == id;
}

bool describes_node(const Program& program, TermId id) {
  const Term& term = program.terms[id];
  const std::optional<Analysis> analysis = analysis_of(program, term.result);
  if (analysis) return analysis->transfer == id;
  return term.name.text == fact_cost_name && term.spec != nullptr && term.spec->parts.empty();
}

void declare_facts(Checker& checker) {
  Program& program = checker.program;
  checker.for_each_form("analysis", [&](const FormSyntax& syntax) {
    const Form form = read_form(syntax);
    const Name name = {program.keep(fmt::format("{}{}", form.name.text, fact_suffix)),
                       form.name.location};
    VariantSyntax fields = {name, {}};
    for (const Field& field : form.fields) {
      fields.fields.push_back(
          {field.name, {field.is_typed ? "u64" : field.model->text, field.model->location}});
    }
    program.syntax.types.push_back(
        {name, TypeSyntax::Kind::Struct, {}, {fact_marker, name.location}, {std::move(fields)}});
  });
}

// Forms are added while others are pointed into, which is safe since a form's parts do not move.
bool expand_analyses(Checker& checker) {
  Program& program = checker.program;
  if (std::ranges::count(program.sorts, fact_marker, &Sort::host) == 0) return true;
  if (checker.diagnostics.has_errors()) return false;
  std::vector<Expander> analyses;
  checker.for_each_form("analysis", [&](const FormSyntax& syntax) {
    Form form = read_form(syntax);
    const ClassId types = checker.lookup(program.class_names, name_of(form.type_class()), "class");
    const Sort& value = program.sorts[program.irs[program.classes[types].ir].value_sort];
    const Name sort = {value.name.text, form.name.location};
    analyses.emplace_back(program, std::move(form), sort);
  });
  for (Expander& analysis : analyses) checker.attempt([&] { analysis.declare(); });
  expand_costs(program, analyses);
  for (RuleSyntax& rule : program.syntax.rules) {
    checker.attempt([&] {
      for (const Expander& analysis : analyses) analysis.expand_transfer(rule);
      Reader(analyses).expand(rule);
    });
  }
  return !checker.diagnostics.has_errors();
}

}  // namespace skerry::dsl
