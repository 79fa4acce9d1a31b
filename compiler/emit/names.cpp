#include "compiler/emit/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "dsl/analysis.hpp"
#include "support/cycles.hpp"

namespace skerry::emit {
namespace {

using dsl::Sort;
using dsl::SortId;
using dsl::TermId;

// C++'s keywords, the likeliest macros of its library, and what generated code needs everywhere.
constexpr std::string_view reserved_words =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
    "char16_t char32_t class compl concept const consteval constexpr constinit const_cast "
    "continue co_await co_return co_yield decltype default delete do double dynamic_cast else "
    "enum explicit export extern false float for friend goto if inline int long mutable "
    "namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid "
    "typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "EOF NDEBUG NULL alloca assert assert_perror be16toh be32toh be64toh defined errno htobe16 "
    "htobe32 htobe64 htole16 htole32 htole64 i386 issubnormal le16toh le32toh le64toh linux "
    "math_errhandling offsetof pthread_cleanup_pop pthread_cleanup_pop_restore_np "
    "pthread_cleanup_push pthread_cleanup_push_defer_np sched_priority stderr stdin stdout "
    "strdupa strndupa unix va_arg va_copy va_end va_start "
    "C std skerry_1 ";

// What generated code declares in its namespace and its functions.
constexpr std::array generated_names = {
    "Context",  "Host",   "Immediate", "Rewrite",       "RuleInfo",   "U128",
    "U64",      "Wide",   "Yield",     "bits",          "ctx",        "detail",
    "evaluate", "found",  "info",      "operators",     "rule_table", "width_of",
    "yield",    "Memory", "Outcome",   "ParameterKind", "tables"};

// What the context has for its IRs.
constexpr std::array context_names = {"immediate", "make",      "nodes",    "opcode",
                                      "operand",   "registers", "result",   "results",
                                      "same",      "sink",      "sinkable", "type"};

std::string identifier(std::string_view name) {
  if (name.starts_with('$')) name.remove_prefix(1);
  std::string out;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) {
      out += fmt::format("x{:x}", byte);
    } else {
      out += std::isalnum(byte) != 0 ? c : '_';
    }
  }
  // C++ keeps `_Name` and `__name` for its compilers, and matchers have locals such as `_v1`.
  const bool is_special =
      out.size() > 1 && out[0] == '_' &&
      (out[1] == '_' || std::isupper(out[1]) != 0 ||
       (out.size() > 2 && std::isalpha(out[1]) != 0 && std::isdigit(out[2]) != 0));
  return out.empty() || is_special || std::isdigit(out[0]) != 0 ? "x" + out : out;
}

std::string integer_type(unsigned width, bool is_signed) {
  if (width == 128) return is_signed ? "skerry_1::I128" : "skerry_1::U128";
  return fmt::format("std::{}int{}_t", is_signed ? "" : "u", width);
}

}  // namespace

bool is_reserved(std::string_view name) {
  static const boost::unordered_flat_set<std::string_view> words = [] {
    boost::unordered_flat_set<std::string_view> all;
    for (std::string_view rest = reserved_words; !rest.empty();
         rest.remove_prefix(rest.find(' ') + 1)) {
      all.insert(rest.substr(0, rest.find(' ')));
    }
    return all;
  }();
  return words.contains(name);
}

bool Scope::contains(const std::string& name) const {
  return taken_.contains(name) || (outer_ != nullptr && outer_->contains(name));
}

std::string Scope::add(std::string_view name) {
  const std::string base = identifier(name);
  std::string candidate = base;
  while (is_reserved(candidate) || contains(candidate)) {
    const unsigned suffix = ++suffixes_[base];
    candidate = suffix == 1 ? base + "_" : fmt::format("{}_{}", base, suffix);
  }
  taken_.insert(candidate);
  return candidate;
}

Names::Names(const dsl::Program& program, const semantics::Meanings& meanings)
    : program_(program),
      sort_names_(program.sorts.size()),
      sort_types_(program.sorts.size()),
      is_dependent_(program.sorts.size(), false),
      term_names_(program.terms.size()),
      fields_(program.terms.size()),
      type_names_(program.types.size()),
      opcode_types_(program.irs.size()) {
  for (const char* name : generated_names) global.add(name);
  for (const char* name : {"Host", "no_rule", "on_rule"}) context_.add(name);
  if (!program.irs.empty()) {
    for (const char* name : context_names) context_.add(name);
  }
  order_definitions();
  name_sorts();
  name_irs(meanings);
  name_terms();
}

bool Names::is_hosted(SortId id) const {
  const Sort& sort = program_.sorts[id];
  return sort.is_extern || sort.kind == Sort::Kind::Value ||
         (sort.kind == Sort::Kind::Primitive && sort.width == 0 && sort.host != "bool");
}

bool Names::is_plain_enum(SortId sort) const {
  return program_.sorts[sort].kind == Sort::Kind::Enum && !program_.sorts[sort].has_fields;
}

void Names::order_definitions() {
  std::vector<std::vector<std::uint32_t>> contains(program_.sorts.size());
  for (const SortId id : program_.sorts.ids()) {
    for (const TermId variant : program_.sorts[id].variants) {
      for (const SortId field : program_.terms[variant].parameters)
        contains[id.index()].push_back(field.index());
    }
  }
  const Components components = find_cycles(contains);
  for (const SortId id : program_.sorts.ids()) {
    const Sort& sort = program_.sorts[id];
    if (components.is_on_cycle[id.index()]) {
      throw Mistake{
          sort.name.location,
          fmt::format("'{}' contains itself, so it has no size; refer to it through a primitive",
                      sort.name.text)};
    }
    is_dependent_[id] = is_hosted(id);
    if (sort.kind == Sort::Kind::Enum || sort.kind == Sort::Kind::Struct) order_.push_back(id);
  }
  std::ranges::sort(order_, {}, [&](SortId id) { return components.of[id.index()]; });
  for (const SortId id : order_) {
    for (const std::uint32_t field : contains[id.index()]) {
      if (is_dependent_[SortId(field)]) is_dependent_[id] = true;
    }
  }
}

void Names::name_sorts() {
  dsl::NameTable<std::string> host_types;
  for (const SortId id : program_.sorts.ids()) {
    const Sort& sort = program_.sorts[id];
    std::string& name = sort_names_[id];
    if (is_hosted(id)) {
      const std::string_view host = sort.host.empty() ? sort.name.text : sort.host;
      if (!host_types.contains(host)) host_types[host] = context_.add(host);
      name = host_types[host];
      sort_types_[id] = "typename C::" + name;
    } else if (sort.width != 0) {
      sort_types_[id] = integer_type(sort.width, sort.is_signed);
    } else if (sort.kind == Sort::Kind::Bits) {
      sort_types_[id] = "Immediate";
    } else if (sort.kind == Sort::Kind::Bool || sort.kind == Sort::Kind::Primitive) {
      sort_types_[id] = "bool";
    } else {
      name = global.add(sort.name.text);
      sort_types_[id] = is_dependent_[id] ? name + "<C>" : name;
    }
    name_variants(id);
  }
}

void Names::name_variants(SortId id) {
  const Sort& sort = program_.sorts[id];
  Scope variants;
  if (sort.has_fields) {
    variants.add(sort_names_[id]);
    variants.add("value");
  }
  for (const TermId variant : sort.variants) {
    const dsl::Term& term = program_.terms[variant];
    const bool is_struct = sort.kind == Sort::Kind::Struct;
    term_names_[variant] = is_struct
                               ? sort_names_[id]
                               : variants.add(term.name.text.substr(sort.name.text.size() + 1));
    Scope fields;
    fields.add(term_names_[variant]);
    for (std::size_t i = 0; i < term.parameters.size(); ++i) {
      fields_[variant].push_back(fields.add(
          term.field_names.empty() ? fmt::format("_{}", i) : std::string(term.field_names[i])));
    }
  }
}

void Names::name_irs(const semantics::Meanings& meanings) {
  for (const dsl::IrId id : program_.irs.ids()) {
    const dsl::Ir& ir = program_.irs[id];
    opcode_types_[id] = global.add(ir.opcode.text);
    Scope types;
    types.add("None");
    for (const dsl::TypeId type : ir.types)
      type_names_[type] = types.add(program_.types[type].name.text);
    Scope opcodes;
    for (const dsl::OperatorId op : ir.operators) {
      term_names_[program_.operators[op].term] = opcodes.add(program_.name(op));
      for (const semantics::Meaning& meaning : meanings.of(op)) {
        for (const semantics::Value& argument : meaning.arguments) {
          if (argument.expr && !argument.poison && meaning.graph.width(argument.expr) > 64)
            immediate_width_ = 128;
        }
      }
    }
  }
}

void Names::name_terms() {
  const auto add_member = [&](std::string_view name) {
    if (!members_.contains(name)) members_[name] = context_.add(name);
  };
  for (const TermId id : program_.terms.ids()) {
    const dsl::Term& term = program_.terms[id];
    if (term.is_internal()) term_names_[id] = global.add(term.name.text);
    if (const auto analysis = analysis_of(program_, term.result); analysis && analysis->read == id)
      term_names_[id] = global.add(fmt::format("{}_analysis", analysis->name));
    if (term.extern_constructor) add_member(term.extern_constructor->text);
    if (term.extern_extractor) add_member(term.extern_extractor->text);
  }
  for (const dsl::Constant& constant : program_.constants) {
    if (!constant.type) add_member(constant.name.text);
  }
}

std::string Names::parameter(SortId id, std::string_view name) const {
  const Sort& sort = program_.sorts[id];
  const bool is_cheap = !is_dependent_[id] && !sort.has_fields;
  return fmt::format(fmt::runtime(is_cheap ? "{} {}" : "const {}& {}"), sort_types_[id], name);
}

std::string Names::type_value(dsl::IrId ir, unsigned ordinal) const {
  const dsl::Ir& types = program_.irs[ir];
  return fmt::format("{}::{}", sort_names_[types.type_sort],
                     ordinal == 0 ? "None" : type_names_[types.types[ordinal - 1]]);
}

std::string Names::type_value(dsl::TypeId type) const {
  return type_value(program_.types[type].ir, program_.types[type].ordinal);
}

std::string Names::opcode(dsl::OperatorId id) const {
  const dsl::Operator& op = program_.operators[id];
  return fmt::format("{}::{}", opcode_types_[op.ir], term_names_[op.term]);
}

std::string Names::variant_type(TermId variant) const {
  const SortId sort = program_.terms[variant].result;
  const bool needs_keyword = is_dependent_[sort] && !is_hosted(sort);
  return fmt::format("{}{}::{}", needs_keyword ? "typename " : "", sort_types_[sort],
                     term_names_[variant]);
}

std::string Names::make(TermId variant, const std::vector<std::string>& fields) const {
  const SortId sort = program_.terms[variant].result;
  if (is_plain_enum(sort))
    return fmt::format("{}{}::{}", is_hosted(sort) ? "C::" : "", sort_names_[sort],
                       term_names_[variant]);
  if (program_.sorts[sort].kind == Sort::Kind::Struct)
    return fmt::format("{}{{{}}}", sort_types_[sort], comma_list(fields));
  return fmt::format("{}{{{}{{{}}}}}", sort_types_[sort], variant_type(variant),
                     comma_list(fields));
}

std::set<std::string> Names::macro_like() const {
  std::set<std::string> found;
  const auto consider = [&](std::string_view name) {
    if (name.starts_with('$')) name.remove_prefix(1);
    const bool is_capitals = name.size() > 1 &&
                             std::isupper(static_cast<unsigned char>(name[0])) != 0 &&
                             std::islower(static_cast<unsigned char>(name[1])) == 0;
    // The C library also has `isalpha_l` and its relatives.
    if (is_capitals || name.ends_with("_l")) found.insert(identifier(name));
  };
  std::ranges::for_each(sort_names_, consider);
  std::ranges::for_each(term_names_, consider);
  std::ranges::for_each(type_names_, consider);
  std::ranges::for_each(opcode_types_, consider);
  for (const auto& fields : fields_) std::ranges::for_each(fields, consider);
  for (const auto& member : members_) consider(member.second);
  for (const dsl::Rule& rule : program_.rules) {
    for (const dsl::Variable& variable : rule.variables) consider(variable.name.text);
  }
  for (const dsl::Operator& op : program_.operators) {
    for (const auto& variable : op.variables) consider(variable.name.text);
    for (const auto& parameter : op.parameters) consider(parameter.name.text);
  }
  return found;
}

void hide_macros(const Names& names, Writer& out) {
  for (const std::string& name : names.macro_like())
    out.line("#pragma push_macro(\"{0}\")\n#undef {0}", name);
}

void restore_macros(const Names& names, Writer& out) {
  for (const std::string& name : names.macro_like()) out.line("#pragma pop_macro(\"{}\")", name);
}

std::string number_text(U128 value) {
  const auto low = static_cast<std::uint64_t>(value);
  if (value != low)
    return fmt::format("skerry_1::u128({:#x}U, {:#x}U)", static_cast<std::uint64_t>(value >> 64),
                       low);
  return low < 1024 ? fmt::format("{}U", low) : fmt::format("{:#x}U", low);
}

std::string Names::literal(SortId id, const dsl::Literal& literal) const {
  const Sort& sort = program_.sorts[id];
  if (sort_types_[id] == "bool") return literal.magnitude != 0 ? "true" : "false";
  if (sort.is_signed && sort.width <= 32 && literal.magnitude != U128{1} << 31) {
    return fmt::format("{}{{{}}}", sort_types_[id], signed_decimal(literal.magnitude, sort.width));
  }
  if (sort.width != 0 || !is_hosted(id)) {
    return fmt::format("static_cast<{}>({})", sort_types_[id], number_text(literal.bits(128)));
  }
  // The braces refuse a number that the host's type cannot hold.
  const std::string number =
      literal.fits(63) ? fmt::format("{}{}", literal.negative ? "-" : "", literal.magnitude)
      : literal.negative
          ? fmt::format("static_cast<skerry_1::I128>({})", number_text(literal.bits(128)))
          : number_text(literal.magnitude);
  return fmt::format("{}{{{}}}", sort_types_[id], number);
}

std::string Names::constant(dsl::ConstantId id) const {
  const dsl::Constant& constant = program_.constants[id];
  return constant.type ? type_value(constant.type) : "C::" + member(constant.name.text);
}

std::string Names::to_word(SortId id, std::string_view word, std::string_view value) const {
  const Sort& sort = program_.sorts[id];
  if (sort_types_[id] == word) return std::string(value);
  if (!sort.is_signed) return fmt::format("static_cast<{}>({})", word, value);
  return fmt::format("{}{{static_cast<{}>({})}}", word, integer_type(sort.width, false), value);
}

std::string Names::from_word(SortId sort, std::string_view value) const {
  return fmt::format("static_cast<{}>({})", sort_types_[sort], value);
}

std::string Names::result_type(TermId id) const {
  const dsl::Term& term = program_.terms[id];
  const std::string& type = sort_types_[term.result];
  if (term.is_partial) return fmt::format("std::optional<{}>", type);
  return term.is_multi && term.role == dsl::Role::Rewrite ? fmt::format("Rewrite<{}>", type) : type;
}

std::string Names::parts_type(TermId id) const {
  std::vector<std::string> types;
  for (const SortId sort : program_.terms[id].parameters) types.push_back(sort_types_[sort]);
  return types.size() == 1 ? types[0] : fmt::format("std::tuple<{}>", comma_list(types));
}

}  // namespace skerry::emit
