// `op`: signatures and clauses. The expressions in the clauses are checked in check_specs.cpp.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

using Parameter = Operator::Parameter;

// Each choice of types is checked and compiled by itself.
constexpr std::size_t max_instances = 4096;

struct ClauseInfo {
  std::string_view name;
  unsigned least;
  unsigned most;
  bool is_effect = false;
  bool is_skeleton = false;
};

constexpr std::array<ClauseInfo, 16> clause_table = {{
    {"infer", 1, any_number},
    {"requires", 1, any_number},
    {"means", 1, any_number},
    {"cost", 1, 1},
    {"commutative", 2, any_number},
    {"lazy", 1, any_number},
    {"text", 1, any_number},
    {"opaque", 0, 0, false, true},
    {"variadic", 0, 0},
    {"poison", 1, 1, true},
    {"undefined", 1, 1, true, true},
    {"traps", 1, 1, true, true},
    {"jumps", 2, 2, true, true},
    {"loads", 3, 4, true, true},
    {"stores", 2, 2, true, true},
    {"writes", 2, 2, true, true},
}};

class OperatorChecker {
 public:
  OperatorChecker(Checker& checker, const OperatorSyntax& syntax)
      : checker_(checker), program_(checker.program), syntax_(syntax) {}

  void run() {
    declare_type_variables();
    for (const Node& parameter : syntax_.parameters) add_parameter(parameter);
    for (const Name& result : syntax_.results) op_.results.push_back(type_reference(result));
    if (!op_.ir && program_.irs.empty()) {
      throw Mistake{syntax_.name.location, "an operator needs an IR: add (import core)"};
    }
    // An operator that mentions no type, such as a jump, joins the IR of the operator before it.
    if (!op_.ir) op_.ir = program_.operators.empty() ? IrId(0) : (program_.operators.end() - 1)->ir;
    choose_node_type();
    for (const Node& clause : syntax_.clauses) add_clause(clause);
    add_term();
  }

 private:
  void join(IrId ir, Location location) {
    if (op_.ir && op_.ir != ir) throw Mistake{location, "an operator's types must be of one IR"};
    op_.ir = ir;
  }

  void declare_variable(const Name& name, const Node& class_name) {
    const TypeClass& members =
        program_.classes[checker_.lookup(program_.class_names, name_of(class_name), "class")];
    join(members.ir, class_name.location);
    declare_name(name);
    op_.variables.push_back({name, members.members});
    instances_ *= members.members.size();
    if (instances_ > max_instances) {
      throw Mistake{name.location,
                    fmt::format("an operator has at most {} choices of types", max_instances)};
    }
  }

  void declare_name(const Name& name) {
    const auto [entry, added] = names_.emplace(name.text, name.location);
    if (!added) checker_.duplicate(name, "the parameter", entry->second);
  }

  bool is_type_parameter(const Node& parameter) const {
    const Node& type = parameter.children[0];
    return type.kind == Node::Kind::Name && find(program_.class_names, type.text);
  }

  void declare_type_variables() {
    for (const Node& parameter : syntax_.parameters) {
      if (is_type_parameter(parameter)) declare_variable(name_of(parameter), parameter.children[0]);
    }
    for (const Node& clause : syntax_.clauses) {
      if (clause.text != "infer") continue;
      for (const Node& variable : clause.children) {
        if (variable.kind != Node::Kind::Apply || variable.children.size() != 1) {
          throw Mistake{variable.location, "expected (VARIABLE CLASS)"};
        }
        declare_variable(head_of(variable, program_.sources), variable.children[0]);
      }
    }
  }

  std::optional<TypeReference> find_variable(std::string_view name) const {
    for (unsigned i = 0; i < op_.variables.size(); ++i) {
      if (op_.variables[i].name.text == name) return TypeReference{{}, i};
    }
    return std::nullopt;
  }

  TypeReference type_reference(const Name& name) {
    if (const auto variable = find_variable(name.text)) return *variable;
    if (!name.text.starts_with('$')) {
      Suggestion suggestion(name.text);
      for (const auto& variable : op_.variables) suggestion.offer(variable.name.text);
      for (const auto& entry : program_.class_names) suggestion.offer(entry.first);
      checker_.unknown(name, "type variable or class", suggestion);
    }
    const TypeId type = checker_.type(name);
    join(program_.types[type].ir, name.location);
    return {type, 0};
  }

  void add_parameter(const Node& node) {
    Parameter parameter;
    parameter.name = name_of(node);
    const Node& type = node.children[0];
    SortId sort;
    if (is_type_parameter(node)) {
      parameter.kind = Parameter::Kind::Type;
      parameter.type = find_variable(node.text);
      sort = program_.irs[op_.ir].type_sort;
    } else if (type.is_apply("imm")) {
      expect_arguments(type, 1, 1);
      parameter.kind = Parameter::Kind::Immediate;
      sort = immediate_sort(name_of(type.children[0]), parameter);
    } else {
      parameter.type = type_reference(name_of(type));
      sort = program_.irs[op_.ir].value_sort;
    }
    if (parameter.kind != Parameter::Kind::Type) declare_name(parameter.name);
    parameter.position = op_.count(parameter.kind);
    op_.parameters.push_back(parameter);
    sorts_.push_back(sort);
  }

  SortId immediate_sort(const Name& name, Parameter& parameter) {
    if (find_variable(name.text) || name.text.starts_with('$')) {
      parameter.type = type_reference(name);
      return program_.bits_sort;
    }
    const SortId id = checker_.sort(name);
    const Sort& sort = program_.sorts[id];
    const bool is_plain_enum = sort.kind == Sort::Kind::Enum && !sort.has_fields &&
                               !sort.is_extern && !sort.variants.empty();
    if (sort.width == 0 && sort.kind != Sort::Kind::Bool && !is_plain_enum) {
      throw Mistake{name.location,
                    "an immediate is as wide as a type, or is a bool, an integer, a primitive "
                    "over an integer, or an enum that has no fields and is not extern"};
    }
    return id;
  }

  // A matcher must be able to read every type variable back from a node.
  void choose_node_type() {
    if (!op_.results.empty()) op_.node_type = op_.results[0];
    for (const Parameter& parameter : op_.parameters) {
      if (!op_.node_type && parameter.kind == Parameter::Kind::Type) op_.node_type = parameter.type;
    }
    for (unsigned i = 0; i < op_.variables.size(); ++i) {
      const TypeReference variable = {{}, i};
      const auto carries = [&](const Parameter& parameter) {
        return parameter.kind == Parameter::Kind::Operand && parameter.type == variable;
      };
      if (op_.node_type != variable && std::ranges::none_of(op_.parameters, carries)) {
        throw Mistake{op_.variables[i].name.location,
                      "a type variable must be the type of the first result or of an operand"};
      }
    }
  }

  unsigned parameter_index(const Node& node, Parameter::Kind kind) const {
    for (unsigned i = 0; i < op_.parameters.size(); ++i) {
      if (op_.parameters[i].name.text == node.text && op_.parameters[i].kind == kind) return i;
    }
    throw Mistake{node.location,
                  fmt::format("'{}' is not an {} of this operator", node.text,
                              kind == Parameter::Kind::Operand ? "operand" : "immediate")};
  }

  void add_commutation(const Node& clause) {
    Operator::Commutation swap = {clause.location,
                                  parameter_index(clause.children[0], Parameter::Kind::Operand),
                                  parameter_index(clause.children[1], Parameter::Kind::Operand),
                                  {}};
    if (swap.left == swap.right ||
        op_.parameters[swap.left].type != op_.parameters[swap.right].type) {
      throw Mistake{clause.location, "'commutative' needs two different operands of one type"};
    }
    for (const Node& change : std::span(clause.children).subspan(2)) {
      if (change.kind != Node::Kind::Apply || change.children.size() != 1) {
        throw Mistake{change.location, "expected (IMMEDIATE VALUE-AFTER-THE-SWAP)"};
      }
      const unsigned index = parameter_index(change, Parameter::Kind::Immediate);
      if (op_.parameters[index].type) {
        throw Mistake{change.location, "a swap may change only an immediate of a named type"};
      }
      swap.changes.emplace_back(index, change.children.data());
    }
    op_.commutation = std::move(swap);
  }

  const ClauseInfo& clause_info(const Node& clause) {
    const auto* info = std::ranges::find(clause_table, clause.text, &ClauseInfo::name);
    if (info == clause_table.end()) {
      Suggestion suggestion(clause.text);
      for (const ClauseInfo& other : clause_table) suggestion.offer(other.name);
      checker_.unknown(head_of(clause, program_.sources), "clause", suggestion);
    }
    expect_arguments(clause, info->least, info->most);
    const auto [entry, added] = clauses_.emplace(clause.text, clause.location);
    if (!added &&
        (clause.text == "means" || clause.text == "cost" || clause.text == "commutative")) {
      checker_.duplicate(name_of(clause), "the clause", entry->second);
    }
    return *info;
  }

  void add_clause(const Node& clause) {
    const ClauseInfo& info = clause_info(clause);
    if (info.is_effect) op_.effects.push_back(&clause);
    op_.is_skeleton = op_.is_skeleton || info.is_skeleton;
    if (clause.text == "opaque") op_.is_opaque = true;
    if (clause.text == "variadic") op_.is_variadic = true;
    if (clause.text == "cost") op_.cost = clause.children.data();
    if (clause.text == "commutative") add_commutation(clause);
    if (clause.text == "means") {
      expect_arguments(clause, op_.results.size(), op_.results.size());
      op_.means = &clause;
    }
    for (const Node& argument : clause.children) {
      if (clause.text == "requires") op_.requirements.push_back(&argument);
      if (clause.text == "lazy") {
        op_.parameters[parameter_index(argument, Parameter::Kind::Operand)].lazy = true;
      }
      if (clause.text == "text") {
        if (argument.kind != Node::Kind::String)
          throw Mistake{argument.location, "expected a string"};
        op_.text += argument.text;
      }
    }
  }

  void add_term() {
    Ir& ir = program_.irs[op_.ir];
    Term term;
    term.name = syntax_.name;
    term.parameters = sorts_;
    term.result = ir.value_sort;
    term.op = OperatorId(program_.operators.size());
    if (term.name.text == "and" || term.name.text == "let") {
      throw Mistake{term.name.location, fmt::format("'{}' is a keyword", term.name.text)};
    }
    op_.term = checker_.add_term(std::move(term));
    op_.ordinal = ir.operators.size();
    ir.operators.push_back(program_.operators.add(std::move(op_)));
  }

  Checker& checker_;
  Program& program_;
  const OperatorSyntax& syntax_;
  Operator op_;
  std::vector<SortId> sorts_;
  NameTable<Location> names_;
  NameTable<Location> clauses_;
  std::size_t instances_ = 1;
};

}  // namespace

bool Operator::has_effect(std::string_view clause) const {
  return std::ranges::any_of(effects, [&](const Node* effect) { return effect->text == clause; });
}

unsigned Operator::count(Parameter::Kind kind) const {
  return std::ranges::count(parameters, kind, &Parameter::kind);
}

void check_operators(Checker& checker) {
  for (const OperatorSyntax& syntax : checker.program.syntax.operators) {
    checker.define(syntax.name, [&] { OperatorChecker(checker, syntax).run(); });
  }
}

}  // namespace skerry::dsl
