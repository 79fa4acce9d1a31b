// The checked program: every name resolved, and every pattern and expression given its sort.
//
// A *sort* is what ISLE calls a type: `u8`, an enum, `Value`. A *type* is a type of the IR that
// the rules rewrite, such as `$I32`. Sorts are checked here. Types are checked in
// compiler/semantics, once for each choice of a rule's types.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/syntax.hpp"
#include "support/id.hpp"

namespace skerry::dsl {

using SortId = Id<struct SortTag>;
using TermId = Id<struct TermTag>;
using RuleId = Id<struct RuleTag>;
using ConstantId = Id<struct ConstantTag>;
using IrId = Id<struct IrTag>;
using TypeId = Id<struct TypeTag>;
using ClassId = Id<struct ClassTag>;
using OperatorId = Id<struct OperatorTag>;
using VariableId = Id<struct VariableTag>;  // Local to a rule.
using SiteId = Id<struct SiteTag>;          // Local to a rule.

template <class Value>
using NameTable = boost::unordered_flat_map<std::string_view, Value>;

// The entry for `name`, or an id that is none, or a null pointer.
template <class Value>
Value find(const NameTable<Value>& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? Value() : found->second;
}

struct Sort {
  enum class Kind : std::uint8_t {
    Bool,
    Integer,    // `u8` to `i128`.
    Primitive,  // A type of the host.
    Enum,
    Struct,
    Type,   // The types of an IR.
    Value,  // The values of an IR.
    Bits,   // An immediate that is as wide as some type.
  };
  Name name;
  Kind kind = Kind::Primitive;
  unsigned width = 0;  // Of an integer, or of a primitive that is one.
  bool is_signed = false;
  bool is_extern = false;
  bool has_fields = false;
  std::string_view host;  // The host's name for a primitive.
  std::vector<TermId> variants;
  IrId ir;
  const Node* model = nullptr;
};

struct Constant {
  Name name;  // With its `$`.
  SortId sort;
  TypeId type;  // If it names a type. Otherwise the host defines it.
  const Node* model = nullptr;
};

// One intermediate representation: its sorts, types and operators.
struct Ir {
  SortId type_sort;
  SortId value_sort;
  Name opcode;
  std::vector<TypeId> types;
  std::vector<OperatorId> operators;
};

struct Type {
  Name name;  // With its `$`.
  IrId ir;
  unsigned ordinal = 0;  // From 1 within its IR. Generated code keeps 0 for "no type".
  const Node* model = nullptr;
  std::vector<TypeId> registers;  // What holds a value of this type, lowest bits first.
};

struct TypeClass {
  Name name;
  IrId ir;
  std::vector<TypeId> members;
};

// A type in an operator's signature: a fixed one, or one of the operator's variables.
struct TypeReference {
  TypeId fixed;
  unsigned variable = 0;

  friend bool operator==(const TypeReference&, const TypeReference&) = default;
};

struct Operator {
  struct TypeVariable {
    Name name;
    std::vector<TypeId> members;
  };
  struct Parameter {
    enum class Kind : std::uint8_t { Type, Operand, Immediate };
    Name name;
    Kind kind = Kind::Operand;
    std::optional<TypeReference> type;  // Empty for an immediate of a named sort.
    unsigned position = 0;              // Among the operands, or among the immediates.
    bool lazy = false;
  };
  struct Commutation {
    Location location;
    unsigned left = 0;  // Indices of parameters.
    unsigned right = 0;
    std::vector<std::pair<unsigned, const Node*>> changes;  // Immediates after the swap.
  };

  TermId term;
  IrId ir;
  unsigned ordinal = 0;
  std::vector<TypeVariable> variables;
  std::vector<Parameter> parameters;
  std::vector<TypeReference> results;
  // The type that a node carries: its first result's, or else its first type parameter.
  std::optional<TypeReference> node_type;
  std::vector<const Node*> requirements;
  std::vector<const Node*> effects;  // Whole clauses, in order.
  const Node* means = nullptr;       // The clause, with one expression for each result.
  const Node* cost = nullptr;
  std::optional<Commutation> commutation;
  std::string text;  // Handed to the host as it is.
  bool is_opaque = false;
  bool is_variadic = false;
  bool is_skeleton = false;

  bool has_meaning() const { return !is_opaque && (means != nullptr || results.empty()); }
  bool has_effect(std::string_view clause) const;
  unsigned count(Parameter::Kind kind) const;
};

// What the compiler itself knows about a term.
enum class Role : std::uint8_t {
  None,
  Rewrite,    // Its result must refine its first argument.
  Subsume,    // The identity. Marks a result that replaces the left side.
  Typed,      // The identity on its second argument, whose type is the first.
  Sink,       // A pattern that may look inside a skeleton operand.
  Registers,  // The registers that hold a value.
  Result,     // One result of a node that has several.
  Results,    // Several values as the results of one node.
};

struct Term {
  Name name;
  std::vector<SortId> parameters;
  SortId result;
  bool is_pure = false;
  bool is_multi = false;
  bool is_partial = false;
  bool is_recursive = false;
  bool is_used = false;
  Role role = Role::None;

  // An enum's variant, or a struct.
  std::optional<unsigned> variant;
  std::vector<std::string_view> field_names;  // Empty if the fields have none.
  OperatorId op;

  bool has_rules = false;
  std::vector<RuleId> rules;
  std::optional<Name> extern_constructor;
  std::optional<Name> extern_extractor;
  bool is_infallible = false;
  const ExtractorSyntax* macro = nullptr;
  const FormSyntax* spec = nullptr;

  bool is_builtin() const { return role != Role::None && role != Role::Rewrite; }
  // Its constructor is a decision tree.
  bool is_internal() const { return has_rules || role == Role::Rewrite; }
  bool has_constructor() const {
    return variant || op || is_internal() || extern_constructor ||
           (is_builtin() && role != Role::Sink);
  }
  bool has_extractor() const {
    return variant || op || extern_extractor || macro != nullptr || role == Role::Typed ||
           role == Role::Sink;
  }
};

struct Pattern {
  enum class Kind : std::uint8_t {
    Wildcard,
    Bind,   // Names the value, and matches the one child against it.
    Equal,  // The value equals a variable that is already bound.
    Integer,
    Boolean,
    Constant,
    Class,  // The type is in a class, and matches the children.
    And,
    Term,
  };
  Kind kind = Kind::Wildcard;
  SortId sort;
  Location location;
  TermId term;
  // For an operator, the first of the hidden variables that hold its type variables.
  VariableId variable;
  ConstantId constant;
  ClassId type_class;
  Literal literal;
  std::vector<Pattern> children;
};

struct Expression {
  enum class Kind : std::uint8_t {
    Variable,
    Integer,
    Boolean,
    Constant,
    Site,
    Call,
    Let,  // Binds the variable to the first child, and yields the second.
  };
  Kind kind = Kind::Variable;
  SortId sort;
  Location location;
  TermId term;
  VariableId variable;
  ConstantId constant;
  SiteId site;
  Literal literal;
  std::vector<Expression> children;
};

// An expression whose code depends on the rule's types: a `where`, an `eval`, a literal that is as
// wide as a type, or `_` for a type.
struct Site {
  Location location;
  SortId sort;
  const Node* body = nullptr;  // Null for `_`.
  std::vector<VariableId> inputs;
  bool can_fail = false;  // It calls an operator, which may trap.
};

struct Variable {
  Name name;
  SortId sort;
  bool is_used = false;
  bool is_local = false;  // Bound by `let`, so unknown until the rule has matched.
  VariableId type;        // The hidden variable that holds this value's type, if the rule needs it.
};

struct Guard {
  Pattern pattern;
  Expression value;
};

// A rule with or-patterns is checked into one `Rule` for each alternative. They share their syntax.
struct Rule {
  const RuleSyntax* syntax = nullptr;
  std::string_view name;
  Location location;
  TermId term;
  std::int64_t priority = 0;
  std::vector<Pattern> arguments;
  std::vector<Guard> guards;
  Expression result;
  Store<VariableId, Variable> variables;
  Store<SiteId, Site> sites;
  // The variables that hold types. A choice of their values is an *instance* of the rule.
  std::vector<VariableId> slots;
};

// A test is checked as a rule with no pattern, in which an unbound name is a leaf.
struct Test {
  Rule input;
  std::optional<Expression> expected;
};

struct Program {
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Sources sources;
  std::set<FileId> imported;  // The files that were not named by the user.
  std::multimap<FileId, FileId> imports;
  Syntax syntax;
  std::deque<std::string> made_names;

  Store<SortId, Sort> sorts;
  Store<TermId, Term> terms;
  Store<RuleId, Rule> rules;
  Store<ConstantId, Constant> constants;
  Store<IrId, Ir> irs;
  Store<TypeId, Type> types;
  Store<ClassId, TypeClass> classes;
  Store<OperatorId, Operator> operators;
  std::vector<Test> tests;
  std::vector<const FormSyntax*> scratches;

  NameTable<SortId> sort_names;
  NameTable<TermId> term_names;
  NameTable<ConstantId> constant_names;
  NameTable<ClassId> class_names;
  NameTable<const FunctionSyntax*> functions;
  NameTable<const FunctionSyntax*> lemmas;
  NameTable<const FormSyntax*> macros;
  NameTable<const FormSyntax*> states;  // Scratch state too.

  // Set before loading, for proofs only: an extractor macro that has a spec is not expanded.
  bool trusts_macro_specs = false;

  SortId bool_sort;
  SortId bits_sort;

  const Sort& result_sort(TermId term) const { return sorts[terms[term].result]; }
  std::string_view name(OperatorId op) const { return terms[operators[op].term].name.text; }
  std::string_view keep(std::string name) { return made_names.emplace_back(std::move(name)); }
};

// Whether a call in a specification means an `fn` or a builtin, and not a term of the same name.
// The number of arguments decides: `(ctz k)` is the builtin, and `(ctz ty k)` is the operator.
bool resolves_to_helper(const Program& program, const Node& call);

// Calls `visit` on the tree and on everything in it, parents first.
template <class Tree, class Visit>
void walk(const Tree& tree, const Visit& visit) {
  visit(tree);
  for (const Tree& child : tree.children) walk(child, visit);
}

template <class Visit>
void walk_patterns(const Rule& rule, const Visit& visit) {
  for (const Pattern& argument : rule.arguments) walk(argument, visit);
  for (const Guard& guard : rule.guards) walk(guard.pattern, visit);
}

template <class Visit>
void walk_expressions(const Rule& rule, const Visit& visit) {
  for (const Guard& guard : rule.guards) walk(guard.value, visit);
  walk(rule.result, visit);
}

}  // namespace skerry::dsl
