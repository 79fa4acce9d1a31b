// Enums, structs, and the tables that describe an IR's operators.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "compiler/emit/unit.hpp"

namespace skerry::emit {
namespace {

using dsl::Sort;
using Parameter = dsl::Operator::Parameter;

// Qualified, because a field or a variant may have the name of a type.
std::string field_type(const Unit& unit, dsl::SortId sort, std::string_view context) {
  const Names& names = unit.names;
  if (names.is_hosted(sort))
    return fmt::format("{}{}::{}", context == "C" ? "typename " : "", context, names.name(sort));
  if (names.name(sort).empty()) return names.type(sort);
  return fmt::format("::{}::{}{}", unit.options.name_space, names.name(sort),
                     names.is_dependent(sort) ? fmt::format("<{}>", context) : "");
}

void write_fields(const Unit& unit, dsl::TermId variant, std::string_view context, Writer& out) {
  const std::vector<dsl::SortId>& sorts = unit.program.terms[variant].parameters;
  for (std::size_t i = 0; i < sorts.size(); ++i) {
    out.line("{} {};", field_type(unit, sorts[i], context), unit.names.field(variant, i));
  }
}

void write_enum(std::string_view name, const std::vector<std::string>& members, Writer& out) {
  const unsigned width =
      std::max<unsigned>(8, std::bit_ceil<unsigned>(std::bit_width(members.size())));
  out.open("enum class {} : std::uint{}_t", name, width);
  for (const std::string& member : members) out.line("{},", member);
  out.close("};\n");
}

void write_ir_types(const Unit& unit, dsl::IrId id, Writer& out) {
  const dsl::Ir& ir = unit.program.irs[id];
  const Names& names = unit.names;
  const std::string& type = names.name(ir.type_sort);
  std::vector<std::string> members = {"None"};
  std::vector<unsigned> widths = {0};
  for (const dsl::TypeId member : ir.types) {
    members.push_back(names.name(member));
    const unsigned width = unit.model.meanings.shape(member).width;
    widths.push_back(semantics::is_exact(width) ? 0 : width);
  }
  write_enum(type, members, out);
  out.line("// 0 for a type that is not a bit-vector.");
  out.open("constexpr unsigned width_of({} type)", type);
  out.line("constexpr std::array<std::uint16_t, {}> widths = {{{}}};", widths.size(),
           fmt::join(widths, ", "));
  out.line("return widths[static_cast<std::size_t>(type)];");
  out.close("}\n");
  members.clear();
  for (const dsl::OperatorId op : ir.operators)
    members.push_back(names.name(unit.program.operators[op].term));
  write_enum(names.opcode_type(id), members, out);
}

bool is_inherited(const Unit& unit, const dsl::Ir& ir) {
  if (!unit.is_inherited(ir.opcode.location)) return false;
  const auto check = [&](const dsl::Name& name) {
    if (unit.is_inherited(name.location)) return;
    throw Mistake{name.location, "this adds to an IR whose C++ types come from the base header"};
  };
  for (const dsl::TypeId type : ir.types) check(unit.program.types[type].name);
  for (const dsl::OperatorId op : ir.operators)
    check(unit.program.terms[unit.program.operators[op].term].name);
  return true;
}

class TableWriter {
 public:
  TableWriter(const Unit& unit, dsl::IrId ir)
      : unit_(unit),
        program_(unit.program),
        ir_(ir),
        type_(unit.names.name(program_.irs[ir].type_sort)),
        prefix_(fmt::format("ir{}", ir.index())) {}

  void write(Writer& out) {
    std::vector<std::string> infos;
    for (const dsl::OperatorId op : program_.irs[ir_].operators) infos.push_back(describe(op));
    out.line("namespace detail::tables {{\nusing ParameterKind = skerry_1::ParameterInfo::Kind;");
    write_array(type_, "types", types_, out);
    write_array("skerry_1::ParameterInfo", "parameters", parameters_, out);
    write_array(fmt::format("skerry_1::Signature<{}>", type_), "signatures", signatures_, out);
    write_array(fmt::format("skerry_1::OperatorInfo<{}>", type_), "operators", infos, out);
    out.line("}}  // namespace detail::tables\n");
    const std::string& opcode = unit_.names.opcode_type(ir_);
    out.line("// Every operator of the opcode's IR, in the order of their opcodes.");
    out.line(
        "constexpr std::span<const skerry_1::OperatorInfo<{}>> operators({}) {{ return "
        "detail::tables::{}_operators; }}",
        type_, opcode, prefix_);
    out.open("constexpr const skerry_1::OperatorInfo<{}>& info({} opcode)", type_, opcode);
    out.line("return operators(opcode)[static_cast<std::size_t>(opcode)];");
    out.close("}\n");
  }

 private:
  void write_array(std::string_view type, std::string_view name,
                   const std::vector<std::string>& items, Writer& out) const {
    out.open("inline constexpr std::array<{}, {}> {}_{} = {{", type, items.size(), prefix_, name);
    for (const std::string& item : items) out.line("{},", item);
    out.close("} };");
  }

  std::string slice(std::string_view name, std::size_t first, std::size_t count) const {
    return count == 0 ? "{}"
                      : fmt::format("{{{}_{}.data() + {}, {}}}", prefix_, name, first, count);
  }

  std::string type_list(const std::vector<std::string>& list) {
    auto found = std::ranges::search(types_, list).begin();
    if (found == types_.end()) found = types_.insert(types_.end(), list.begin(), list.end());
    return slice("types", found - types_.begin(), list.size());
  }

  std::string signature(const dsl::Operator& op, const semantics::Meaning& meaning) {
    const auto name = [&](const dsl::TypeReference& type) {
      return unit_.names.type_value(meaning.type(type));
    };
    std::vector<std::string> operands;
    for (const Parameter& parameter : op.parameters) {
      if (parameter.kind == Parameter::Kind::Operand && parameter.type)
        operands.push_back(name(*parameter.type));
    }
    std::vector<std::string> results;
    std::ranges::transform(op.results, std::back_inserter(results), name);
    std::string text = op.text;
    for (std::size_t i = 0; i < op.variables.size(); ++i) {
      boost::replace_all(text, fmt::format("{{{}}}", op.variables[i].name.text),
                         std::to_string(unit_.model.meanings.shape(meaning.types[i]).width));
    }
    const std::string operand_list = type_list(operands);
    return fmt::format("{{{}, {}, {}, {}, {}}}",
                       op.node_type ? name(*op.node_type) : unit_.names.type_value(ir_, 0),
                       operand_list, type_list(results), meaning.cost, string_literal(text));
  }

  std::string describe(dsl::OperatorId id) {
    const dsl::Operator& op = program_.operators[id];
    const std::string parameters = slice("parameters", parameters_.size(), op.parameters.size());
    for (std::size_t i = 0; i < op.parameters.size(); ++i) {
      constexpr std::array kinds = {"Type", "Operand", "Immediate"};
      const Parameter& parameter = op.parameters[i];
      const Sort& sort = program_.sorts[program_.terms[op.term].parameters[i]];
      parameters_.push_back(fmt::format(
          "{{{}, ParameterKind::{}, {}, {}, {}}}", string_literal(parameter.name.text),
          kinds[static_cast<std::size_t>(parameter.kind)],
          string_literal(parameter.type ? "" : sort.name.text), sort.width, sort.is_signed));
    }
    const auto meanings = unit_.model.meanings.of(id);
    const std::string signatures = slice("signatures", signatures_.size(), meanings.size());
    for (const semantics::Meaning& meaning : meanings)
      signatures_.push_back(signature(op, meaning));
    std::array<unsigned, 2> commutes = {};
    if (op.commutation && op.commutation->changes.empty()) {
      commutes = {op.parameters[op.commutation->left].position,
                  op.parameters[op.commutation->right].position};
    }
    return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {{{}}}}}",
                       string_literal(program_.name(id)), parameters, signatures, op.is_skeleton,
                       op.is_opaque, op.is_variadic, op.has_effect("traps"), op.has_effect("jumps"),
                       op.has_effect("loads"), op.has_effect("stores"), fmt::join(commutes, ", "));
  }

  const Unit& unit_;
  const dsl::Program& program_;
  dsl::IrId ir_;
  std::string type_;
  std::string prefix_;
  std::vector<std::string> types_;
  std::vector<std::string> parameters_;
  std::vector<std::string> signatures_;
};

}  // namespace

void write_sort(const Unit& unit, dsl::SortId id, std::string_view context, Writer& out) {
  const Sort& sort = unit.program.sorts[id];
  const Names& names = unit.names;
  std::vector<std::string> variants;
  variants.reserve(sort.variants.size());
  for (const dsl::TermId variant : sort.variants) variants.push_back(names.name(variant));
  if (names.is_plain_enum(id)) {
    write_enum(names.name(id), variants, out);
    return;
  }
  const auto close = [&](std::string_view name, std::string_view closer) {
    out.line("bool operator==(const {}&) const = default;", name);
    out.close(closer);
  };
  if (names.is_dependent(id) && !sort.is_extern) out.line("template <class C>");
  out.open("struct {}", names.name(id));
  if (sort.kind == Sort::Kind::Struct) {
    write_fields(unit, sort.variants[0], context, out);
  } else {
    for (const dsl::TermId variant : sort.variants) {
      out.open("struct {}", names.name(variant));
      write_fields(unit, variant, context, out);
      close(names.name(variant), "};");
    }
    out.line("std::variant<{}> value;", comma_list(variants));
  }
  close(names.name(id), "};\n");
}

void write_types(const Unit& unit, Writer& out) {
  const auto inherit = [&](std::string_view name) {
    out.line("using ::{}::{};", unit.options.base_namespace, name);
  };
  for (const dsl::IrId id : unit.program.irs.ids()) {
    const dsl::Ir& ir = unit.program.irs[id];
    if (!is_inherited(unit, ir)) {
      write_ir_types(unit, id, out);
      continue;
    }
    for (const std::string_view name :
         {unit.names.name(ir.type_sort).c_str(), unit.names.opcode_type(id).c_str(), "width_of",
          "operators", "info"}) {
      inherit(name);
    }
  }
  for (const dsl::SortId id : unit.names.definition_order()) {
    const Sort& sort = unit.program.sorts[id];
    if (sort.is_extern) continue;
    if (unit.is_inherited(sort.name.location)) {
      inherit(unit.names.name(id));
    } else {
      write_sort(unit, id, "C", out);
    }
  }
}

void write_operator_tables(const Unit& unit, Writer& out) {
  for (const dsl::IrId id : unit.program.irs.ids()) {
    if (!is_inherited(unit, unit.program.irs[id])) TableWriter(unit, id).write(out);
  }
}

}  // namespace skerry::emit
