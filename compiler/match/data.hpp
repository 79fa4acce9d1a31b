// The terms that the interpreter works on. They are hash-consed, so equal terms have equal ids.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "dsl/program.hpp"

namespace skerry::match {

using DatumId = Id<struct DatumTag>;

struct Datum {
  enum class Kind : std::uint8_t {
    Number,  // Also a bool.
    Type,
    Constant,  // Of the host: `number` is its id.
    Leaf,      // A value of which only the name and the type are known.
    Apply,     // A variant, an operator, or a term with a role.
  };
  Kind kind = Kind::Number;
  dsl::SortId sort{};
  U128 number = 0;
  dsl::TypeId type{};  // The type itself, or that of a value or an immediate.
  dsl::TermId term{};
  std::string_view name{};
  std::vector<DatumId> arguments{};

  friend auto operator<=>(const Datum&, const Datum&) = default;
};

class Data {
 public:
  explicit Data(const dsl::Program& program) : program_(program) {}

  DatumId add(Datum datum);
  const Datum& operator[](DatumId id) const { return *data_[id]; }

  DatumId number(dsl::SortId sort, U128 value, dsl::TypeId type = {});
  DatumId type(dsl::TypeId type);
  // A constant of the host equals only itself, until it is given a value.
  DatumId constant(dsl::ConstantId id);
  void define(dsl::ConstantId id, DatumId value) { constants_[id] = value; }
  // Works out the type of the result.
  DatumId apply(dsl::TermId id, std::vector<DatumId> arguments);

  // In the syntax of rules.
  std::string show(DatumId id) const;

 private:
  dsl::TypeId type_in(const dsl::Operator& op, const std::vector<DatumId>& arguments,
                      const dsl::TypeReference& reference) const;
  dsl::TypeId result_type(DatumId id, std::size_t index) const;

  const dsl::Program& program_;
  std::map<Datum, DatumId> ids_;
  std::map<dsl::ConstantId, DatumId> constants_;
  Store<DatumId, const Datum*> data_;
};

}  // namespace skerry::match
