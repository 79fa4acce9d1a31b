// `type` and `ir`: the forms that declare sorts.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

SortId add_sort(Checker& checker, const Name& name, Sort::Kind kind) {
  Program& program = checker.program;
  const auto [entry, added] = program.sort_names.emplace(name.text, program.sorts.size());
  if (!added) checker.duplicate(name, "the type", program.sorts[entry->second].name.location);
  Sort sort;
  sort.name = name;
  sort.kind = kind;
  return program.sorts.add(std::move(sort));
}

void add_builtin_sorts(Checker& checker) {
  Program& program = checker.program;
  program.bool_sort = add_sort(checker, {"bool", {}}, Sort::Kind::Bool);
  program.bits_sort = add_sort(checker, {"(imm TYPE)", {}}, Sort::Kind::Bits);
  for (const char prefix : {'u', 'i'}) {
    for (const std::string_view suffix : {"8", "16", "32", "64", "128", "size"}) {
      const Name name = {program.keep(fmt::format("{}{}", prefix, suffix)), {}};
      Sort& sort = program.sorts[add_sort(checker, name, Sort::Kind::Integer)];
      sort.width = static_cast<unsigned>(parse_digits(suffix, 10).value_or(64));
      sort.is_signed = prefix == 'i';
      sort.host = name.text;
    }
  }
}

void apply_modifiers(const TypeSyntax& type, Sort& sort) {
  bool is_nodebug = false;
  for (const Name& modifier : type.modifiers) {
    if (modifier.text != "extern" && modifier.text != "nodebug") {
      throw Mistake{modifier.location, "a type may be marked only 'extern' or 'nodebug'"};
    }
    (modifier.text == "extern" ? sort.is_extern : is_nodebug) = true;
    if (type.kind == TypeSyntax::Kind::Primitive) {
      throw Mistake{modifier.location, fmt::format("a primitive cannot be '{}'", modifier.text)};
    }
    if (sort.is_extern && is_nodebug) {
      throw Mistake{modifier.location, "an extern type cannot be 'nodebug'"};
    }
  }
}

SortId declare_sort(Checker& checker, const TypeSyntax& type) {
  Program& program = checker.program;
  Sort::Kind kind = Sort::Kind::Primitive;
  if (type.kind == TypeSyntax::Kind::Enum) kind = Sort::Kind::Enum;
  if (type.kind == TypeSyntax::Kind::Struct) kind = Sort::Kind::Struct;
  const SortId id = add_sort(checker, type.name, kind);
  Sort& sort = program.sorts[id];
  sort.host = type.host.text;
  if (const SortId host = find(program.sort_names, sort.host);
      host && program.sorts[host].kind == Sort::Kind::Integer) {
    sort.width = program.sorts[host].width;
    sort.is_signed = program.sorts[host].is_signed;
  }
  checker.attempt([&] { apply_modifiers(type, sort); });
  return id;
}

void add_variant(Checker& checker, SortId id, const VariantSyntax& variant, const Name& name) {
  Term term;
  term.name = name;
  term.result = id;
  term.is_pure = true;
  term.variant = checker.program.sorts[id].variants.size();
  for (const FieldSyntax& field : variant.fields) {
    term.parameters.push_back(checker.sort(field.sort));
    if (!field.name) continue;
    const auto twin = std::ranges::find(term.field_names, field.name->text);
    if (twin != term.field_names.end()) {
      const FieldSyntax& first = variant.fields[twin - term.field_names.begin()];
      checker.duplicate(*field.name, "the field", first.name.value_or(name).location);
    }
    term.field_names.push_back(field.name->text);
  }
  Sort& sort = checker.program.sorts[id];
  sort.has_fields = sort.has_fields || !variant.fields.empty();
  sort.variants.push_back(checker.add_term(std::move(term)));
}

void add_ir(Checker& checker, const FormSyntax& form) {
  expect_words(form, 3, 3, "(ir TYPE VALUE OPCODE), with a name for each");
  Program& program = checker.program;
  // Neither sort is added unless both can be, since each needs its IR.
  for (const Name& name : std::span(form.words).first(2)) {
    const SortId twin = find(program.sort_names, name.text);
    if (!twin && form.words[0].text != form.words[1].text) continue;
    checker.broken_names.insert({form.words[0].text, form.words[1].text});
    checker.duplicate(twin ? name : form.words[1], "the type",
                      twin ? program.sorts[twin].name.location : name.location);
  }
  const SortId type = add_sort(checker, form.words[0], Sort::Kind::Type);
  const SortId value = add_sort(checker, form.words[1], Sort::Kind::Value);
  program.sorts[type].ir = program.sorts[value].ir =
      program.irs.add({type, value, form.words[2], {}, {}});
}

}  // namespace

void check_sorts(Checker& checker) {
  Program& program = checker.program;
  add_builtin_sorts(checker);
  checker.for_each_form("ir", [&](const FormSyntax& form) { add_ir(checker, form); });
  // A field may name a type that is defined later, so all names come first.
  std::vector<std::pair<SortId, const TypeSyntax*>> declared;
  for (const TypeSyntax& type : program.syntax.types) {
    checker.attempt([&] { declared.emplace_back(declare_sort(checker, type), &type); });
  }
  for (const auto& entry : declared) {
    const TypeSyntax& type = *entry.second;
    for (const VariantSyntax& variant : type.variants) {
      Name name = variant.name;
      if (type.kind == TypeSyntax::Kind::Enum) {
        name.text = program.keep(fmt::format("{}.{}", type.name.text, name.text));
      }
      checker.define(name, [&] { add_variant(checker, entry.first, variant, name); });
    }
  }
}

}  // namespace skerry::dsl
