#include "compiler/match/data.hpp"

#include <fmt/format.h>

namespace skerry::match {

using dsl::Role;
using Parameter = dsl::Operator::Parameter;

DatumId Data::add(Datum datum) {
  const auto [entry, added] = ids_.emplace(std::move(datum), data_.size());
  if (added) data_.add(&entry->first);
  return entry->second;
}

DatumId Data::number(dsl::SortId sort, U128 value, dsl::TypeId type) {
  return add({Datum::Kind::Number, sort, value, type});
}

DatumId Data::type(dsl::TypeId type) { return add({.kind = Datum::Kind::Type, .type = type}); }

DatumId Data::constant(dsl::ConstantId id) {
  if (const auto known = constants_.find(id); known != constants_.end()) return known->second;
  const dsl::Constant& constant = program_.constants[id];
  return constant.type ? type(constant.type)
                       : add({Datum::Kind::Constant, constant.sort, id.index()});
}

dsl::TypeId Data::type_in(const dsl::Operator& op, const std::vector<DatumId>& arguments,
                          const dsl::TypeReference& reference) const {
  for (std::size_t i = 0; i < arguments.size() && !reference.fixed; ++i) {
    if (op.parameters[i].type == reference && op.parameters[i].kind != Parameter::Kind::Immediate) {
      return (*this)[arguments[i]].type;
    }
  }
  return reference.fixed;
}

dsl::TypeId Data::result_type(DatumId id, std::size_t index) const {
  const Datum& node = (*this)[id];
  if (index == 0) return node.type;
  const dsl::Term& term = program_.terms[node.term];
  if (term.op)
    return type_in(program_.operators[term.op], node.arguments,
                   program_.operators[term.op].results[index]);
  if (term.role == Role::Results) return (*this)[node.arguments.at(index)].type;
  return program_.types[(*this)[node.arguments[0]].type].registers[index];
}

DatumId Data::apply(dsl::TermId id, std::vector<DatumId> arguments) {
  const dsl::Term& term = program_.terms[id];
  dsl::TypeId type;
  if (term.op) {
    const dsl::Operator& op = program_.operators[term.op];
    if (op.node_type) type = type_in(op, arguments, *op.node_type);
    // An immediate takes the type of its place, whatever node it came from.
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto& reference = op.parameters[i].type;
      if (op.parameters[i].kind != Parameter::Kind::Immediate || !reference) continue;
      arguments[i] = number(program_.bits_sort, (*this)[arguments[i]].number,
                            type_in(op, arguments, *reference));
    }
  } else if (term.role == Role::Registers) {
    type = program_.types[(*this)[arguments[0]].type].registers.at(0);
  } else if (term.role == Role::Result) {
    type = result_type(arguments[1], static_cast<std::size_t>((*this)[arguments[0]].number));
  } else if (term.role == Role::Results) {
    type = (*this)[arguments[0]].type;
  }
  return add({Datum::Kind::Apply, term.result, 0, type, id, {}, std::move(arguments)});
}

std::string Data::show(DatumId id) const {
  const Datum& datum = (*this)[id];
  switch (datum.kind) {
    case Datum::Kind::Type:
      return datum.type ? std::string(program_.types[datum.type].name.text) : "_";
    case Datum::Kind::Constant:
      return std::string(
          program_.constants[dsl::ConstantId(static_cast<std::size_t>(datum.number))].name.text);
    case Datum::Kind::Leaf: return std::string(datum.name);
    case Datum::Kind::Apply: {
      std::string out = fmt::format("({}", program_.terms[datum.term].name.text);
      for (const DatumId argument : datum.arguments) out += " " + show(argument);
      return out + ")";
    }
    case Datum::Kind::Number: break;
  }
  const dsl::Sort& sort = program_.sorts[datum.sort];
  if (sort.kind == dsl::Sort::Kind::Bool) return datum.number != 0 ? "true" : "false";
  if (sort.is_signed) return signed_decimal(datum.number, sort.width);
  return datum.number < 1024 ? fmt::to_string(datum.number) : fmt::format("{:#x}", datum.number);
}

}  // namespace skerry::match
