#include "compiler/theory/language.hpp"

#include <fmt/format.h>

#include <variant>

namespace skerry::theory {

using Parameter = dsl::Operator::Parameter;

const dsl::Operator* Language::operator_of(const Symbol& symbol) const {
  if (symbol.opcode == saturate::leaf_opcode) return nullptr;
  return &program.operators[dsl::OperatorId(symbol.opcode)];
}

std::vector<dsl::TypeId> Language::variables(
    const Symbol& symbol, const std::function<dsl::TypeId(std::size_t)>& operand) const {
  const dsl::Operator& op = *operator_of(symbol);
  std::vector<dsl::TypeId> types(op.variables.size(), type_of(symbol.type));
  for (const Parameter& parameter : op.parameters) {
    if (parameter.kind == Parameter::Kind::Operand && parameter.type && !parameter.type->fixed)
      types[parameter.type->variable] = operand(parameter.position);
  }
  return types;
}

std::vector<dsl::TypeId> Language::variables(TermId term) const {
  return variables(head(term), [&](std::size_t i) { return type(terms.operands(term)[i]); });
}

std::string Language::immediate(const Symbol& symbol, std::size_t parameter) const {
  const dsl::Operator& op = *operator_of(symbol);
  const dsl::Sort& sort = program.sorts[program.terms[op.term].parameters[parameter]];
  const auto& reference = op.parameters[parameter].type;
  const U128 bits = symbol.immediates[op.parameters[parameter].position];
  if (sort.kind == dsl::Sort::Kind::Bool) return bits != 0 ? "true" : "false";
  if (sort.kind == dsl::Sort::Kind::Enum)
    return fmt::format("({})", program.terms[sort.variants[std::size_t(bits)]].name.text);
  if (sort.is_signed) return signed_decimal(bits, sort.width);
  constexpr U128 small = 1 << 20;
  if (reference && reference == op.node_type) {
    const unsigned width = model.meanings.shape(type_of(symbol.type)).width;
    if (width > 1 && low_bits(-bits, width) < small) return signed_decimal(bits, width);
  }
  return bits < small ? fmt::to_string(bits) : fmt::format("{:#x}", bits);
}

std::string Language::label(const Symbol& symbol) const {
  const dsl::Operator* op = operator_of(symbol);
  if (op == nullptr) return symbol.name;
  std::string text(program.terms[op->term].name.text);
  for (std::size_t i = 0; i < op->parameters.size(); ++i) {
    if (op->parameters[i].kind == Parameter::Kind::Immediate) text += " " + immediate(symbol, i);
  }
  return text;
}

std::string Language::show(TermId term) const {
  if (terms.size(term) > max_shown_size)
    return fmt::format("(; a term of {:.0f} nodes ;)", terms.size(term));
  const auto name = [&](dsl::TypeId id) { return std::string(program.types[id].name.text); };
  std::string text;
  for (std::vector<std::variant<TermId, std::string>> open = {term}; !open.empty();) {
    const auto next = std::move(open.back());
    open.pop_back();
    const TermId* id = std::get_if<TermId>(&next);
    const dsl::Operator* op = id != nullptr ? operator_of(head(*id)) : nullptr;
    if (op == nullptr) {
      text += id != nullptr ? head(*id).name : std::get<std::string>(next);
      continue;
    }
    text += fmt::format("({}", program.terms[op->term].name.text);
    open.emplace_back(")");
    for (std::size_t i = op->parameters.size(); i-- > 0; open.emplace_back(" ")) {
      const Parameter& parameter = op->parameters[i];
      const dsl::TypeReference reference = parameter.type.value_or(dsl::TypeReference());
      if (parameter.kind == Parameter::Kind::Type) {
        open.emplace_back(name(variables(*id)[reference.variable]));
        continue;
      }
      if (parameter.kind == Parameter::Kind::Immediate) {
        open.emplace_back(immediate(head(*id), i));
        continue;
      }
      const TermId operand = terms.operands(*id)[parameter.position];
      const bool is_stated = std::ranges::any_of(op->parameters, [&](const Parameter& other) {
        return other.kind == Parameter::Kind::Type && other.type == reference;
      });
      if (reference.fixed || is_stated || operator_of(head(operand)) != nullptr) {
        open.emplace_back(operand);
      } else {
        open.emplace_back(fmt::format("(typed {} {})", name(type(operand)), head(operand).name));
      }
    }
  }
  return text;
}

}  // namespace skerry::theory
