// The rules of one term, flattened into tests on shared bindings.
//
// A *binding* is something that can be computed from the term's arguments, such as "operand 1 of a
// node of argument 0". Bindings and tests are hash-consed, so two rules that ask the same question
// have the same test, whatever they call it. A *row* is one way for a rule to match: a rule has
// several if it has commutative operators.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "compiler/semantics/model.hpp"

namespace skerry::match {

using BindingId = Id<struct BindingTag>;
using TestId = Id<struct TestTag>;
using RowId = Id<struct RowTag>;

template <class T>
using Few = boost::container::small_vector<T, 2>;

struct Binding {
  enum class Kind : std::uint8_t {
    Argument,   // `index`.
    Literal,    // `number`; `index` is 1 if it is negative.
    Constant,   // The host's constant `index`.
    Type,       // The type whose id is `index`.
    Field,      // Field `index` of the variant `term`.
    Make,       // The variant `term`, from its fields.
    Extract,    // What the extern extractor of `term` gives, once it has succeeded.
    Part,       // Part `index` of that, if it has several.
    Call,       // What the constructor of `term` gives, once it has succeeded.
    Node,       // A node that stands for a value.
    Opcode,     // Of a node.
    Operand,    // Parameter `index` of a node of the operator `term`.
    Immediate,  // Likewise.
    Swapped,    // Likewise, after a commutative swap. From the node's types and immediates.
    Signed,     // An immediate, sign-extended from a type.
    TypeOf,     // A value's type.
    Sinkable,   // Whether the host lets a value be sunk.
    Site,       // Site `index` of `rule`, from the slots that decide its code, and its inputs.
    Defined,    // Whether that site has a value.
  };

  Kind kind = Kind::Argument;
  dsl::SortId sort{};
  dsl::TermId term{};
  dsl::RuleId rule{};
  std::uint32_t index = 0;
  U128 number = 0;
  Few<BindingId> inputs{};

  friend bool operator==(const Binding&, const Binding&) = default;
};

struct Test {
  enum class Kind : std::uint8_t {
    Case,      // The binding is `value`: a number, or the ordinal of a variant, opcode or type.
    Constant,  // It equals the second binding, a constant of the host.
    Equal,     // It equals the second binding.
    Present,   // It has a value. In a multi term: for each value that it has.
    TypeIn,    // Its ordinal's bit is set in `value`.
    Types,     // The bindings' ordinals are one of `tuples`.
  };

  Kind kind = Kind::Case;
  Few<BindingId> bindings;
  U128 value = 0;
  std::vector<std::vector<unsigned>> tuples{};

  friend bool operator==(const Test&, const Test&) = default;
};

struct Row {
  dsl::RuleId rule;
  std::int64_t priority = 0;
  std::vector<TestId> tests;  // Each comes after those that make its bindings valid.
  Store<dsl::VariableId, BindingId> variables;
  std::vector<BindingId> sunk;
  std::vector<BindingId> opened;  // The structs that its patterns take apart.
};

struct Rows {
  struct Needs {
    Few<TestId> tests;         // These must have passed.
    bool is_computed = false;  // It calls a constructor or a site, so it keeps its place in a row.
  };

  dsl::TermId term;
  Store<BindingId, Binding> bindings;
  Store<TestId, Test> tests;
  Store<TestId, Needs> needs;
  Store<RowId, Row> rows;                  // By falling priority, then in source order.
  std::vector<dsl::RuleId> contradictory;  // Rules whose patterns ask for two things at once.
};

// The part of its rule that asks for each test of a row.
using Origins = std::map<TestId, Location>;

// Throws a `Mistake` if a rule has too many commutative operators.
Rows flatten(const dsl::Program& program, const semantics::Model& model, dsl::TermId term,
             Store<RowId, Origins>* origins = nullptr);

// The fewest slots of the rule that decide which code a site has, as positions in `Rule::slots`.
std::vector<std::size_t> deciding_slots(const semantics::Instances& instances, dsl::SiteId site);

// Whether an `Extract` or a `Call` must be tested for being present.
bool can_be_absent(const dsl::Program& program, const Binding& binding);

}  // namespace skerry::match
