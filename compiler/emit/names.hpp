// The C++ name and type of everything in a program.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <set>
#include <string>
#include <vector>

#include "compiler/emit/writer.hpp"
#include "compiler/semantics/meaning.hpp"

namespace skerry::emit {

// Hands out identifiers that differ from each other, from an outer scope's, and from all that C++
// reserves. A name that is free is kept. Otherwise it gains `_`, or `_2`, `_3` and so on.
class Scope {
 public:
  explicit Scope(const Scope* outer = nullptr) : outer_(outer) {}
  std::string add(std::string_view name);
  bool contains(const std::string& name) const;

 private:
  const Scope* outer_;
  boost::unordered_flat_set<std::string> taken_;
  boost::unordered_flat_map<std::string, unsigned> suffixes_;
};

bool is_reserved(std::string_view name);

class Names {
 public:
  Names(const dsl::Program& program, const semantics::Meanings& meanings);

  // The names in the generated namespace. `detail` adds to it.
  Scope global;

  // Unqualified: for the host's types, the member of the context.
  const std::string& name(dsl::SortId sort) const { return sort_names_[sort]; }
  // As it is written where the context is `C`.
  const std::string& type(dsl::SortId sort) const { return sort_types_[sort]; }
  std::string parameter(dsl::SortId id, std::string_view name) const;
  bool is_hosted(dsl::SortId id) const;  // The context defines it.
  bool is_dependent(dsl::SortId sort) const { return is_dependent_[sort]; }
  bool is_plain_enum(dsl::SortId sort) const;
  // Enums and structs, each after those that it contains. Throws if one contains itself.
  const std::vector<dsl::SortId>& definition_order() const { return order_; }

  // A term's function, or the name of a variant or an opcode within its type.
  const std::string& name(dsl::TermId term) const { return term_names_[term]; }
  const std::string& field(dsl::TermId variant, std::size_t index) const {
    return fields_[variant][index];
  }
  const std::string& name(dsl::TypeId type) const { return type_names_[type]; }
  const std::string& opcode_type(dsl::IrId ir) const { return opcode_types_[ir]; }
  // A function or a constant of the context.
  const std::string& member(std::string_view name) const { return members_.at(name); }

  // Expressions.
  std::string type_value(dsl::IrId ir, unsigned ordinal) const;
  std::string type_value(dsl::TypeId type) const;
  std::string opcode(dsl::OperatorId id) const;
  std::string variant_type(dsl::TermId variant) const;
  std::string make(dsl::TermId variant, const std::vector<std::string>& fields) const;
  std::string literal(dsl::SortId id, const dsl::Literal& literal) const;
  std::string constant(dsl::ConstantId id) const;
  // Between a value of a scalar sort and its bits, zero-extended in the unsigned type `word`.
  std::string to_word(dsl::SortId id, std::string_view word, std::string_view value) const;
  std::string from_word(dsl::SortId sort, std::string_view value) const;

  // What a constructor returns; for a multi term, what it yields.
  std::string result_type(dsl::TermId id) const;
  // What an extern extractor gives when it succeeds.
  std::string parts_type(dsl::TermId id) const;

  // The names that are spelt as macros usually are.
  std::set<std::string> macro_like() const;

  unsigned immediate_width() const { return immediate_width_; }

 private:
  void order_definitions();
  void name_sorts();
  void name_variants(dsl::SortId id);
  void name_irs(const semantics::Meanings& meanings);
  void name_terms();

  const dsl::Program& program_;
  Scope context_;
  Store<dsl::SortId, std::string> sort_names_;
  Store<dsl::SortId, std::string> sort_types_;
  Store<dsl::SortId, bool> is_dependent_;
  std::vector<dsl::SortId> order_;
  Store<dsl::TermId, std::string> term_names_;
  Store<dsl::TermId, std::vector<std::string>> fields_;
  Store<dsl::TypeId, std::string> type_names_;
  Store<dsl::IrId, std::string> opcode_types_;
  dsl::NameTable<std::string> members_;
  unsigned immediate_width_ = 64;
};

// Any header may have made a macro of a name such as `EPERM`. Between these two, it is a name.
void hide_macros(const Names& names, Writer& out);
void restore_macros(const Names& names, Writer& out);

// An unsigned literal of up to 128 bits.
std::string number_text(U128 value);

}  // namespace skerry::emit
