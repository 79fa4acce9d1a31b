// `type`, and the forms that describe an IR: `ir`, `irtype`, `class` and `represent`.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/checker.hpp"

namespace skerry::dsl {
namespace {

// Generated code tests a type against a set with one 64-bit mask, in which bit 0 is "no type".
constexpr std::size_t max_types = 63;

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

void expect_words(const FormSyntax& form, std::size_t least, std::size_t most,
                  std::string_view shape) {
  if (form.words.size() < least || form.words.size() > most) {
    throw Mistake{form.keyword.location, fmt::format("expected {}", shape)};
  }
}

void add_ir(Checker& checker, const FormSyntax& form) {
  expect_words(form, 3, 3, "(ir TYPE VALUE OPCODE), with a name for each");
  Program& program = checker.program;
  const SortId type = add_sort(checker, form.words[0], Sort::Kind::Type);
  const SortId value = add_sort(checker, form.words[1], Sort::Kind::Value);
  program.sorts[type].ir = program.sorts[value].ir =
      program.irs.add({type, value, form.words[2], {}, {}});
}

ConstantId add_constant(Checker& checker, const Name& name, SortId sort) {
  if (!name.text.starts_with('$')) throw Mistake{name.location, "this name must start with '$'"};
  Program& program = checker.program;
  if (const ConstantId twin = find(program.constant_names, name.text)) {
    // ISLE lets an extern constant be declared again.
    Constant& constant = program.constants[twin];
    if (constant.type || program.sorts[sort].kind == Sort::Kind::Type) {
      checker.duplicate(name, "the constant", constant.name.location);
    }
    constant.sort = sort;
    return twin;
  }
  return program.constant_names[name.text] = program.constants.add({name, sort, {}, nullptr});
}

void add_type(Checker& checker, const FormSyntax& form) {
  Program& program = checker.program;
  const SortId sort = checker.sort(form.words[1]);
  if (program.sorts[sort].kind != Sort::Kind::Type) {
    throw Mistake{form.words[1].location, "expected the first name of an 'ir' form, such as Type"};
  }
  const IrId ir = program.sorts[sort].ir;
  std::vector<TypeId>& types = program.irs[ir].types;
  if (types.size() == max_types) {
    throw Mistake{form.words[0].location, fmt::format("an IR has at most {} types", max_types)};
  }
  const ConstantId constant = add_constant(checker, form.words[0], sort);
  const auto ordinal = static_cast<unsigned>(types.size() + 1);
  types.push_back(program.types.add({form.words[0], ir, ordinal, form.parts.data(), {}}));
  program.constants[constant].type = types.back();
}

void add_class(Checker& checker, const FormSyntax& form) {
  expect_words(form, 2, SIZE_MAX, "(class NAME MEMBER...), where a member is a type or a class");
  Program& program = checker.program;
  std::set<TypeId> members;
  for (const Name& word : std::span(form.words).subspan(1)) {
    if (word.text.starts_with('$')) {
      members.insert(checker.type(word));
    } else {
      const TypeClass& other = program.classes[checker.lookup(program.class_names, word, "class")];
      members.insert(other.members.begin(), other.members.end());
    }
    const IrId ir = program.types[*members.begin()].ir;
    if (std::ranges::any_of(members, [&](TypeId type) { return program.types[type].ir != ir; })) {
      throw Mistake{word.location, "the members of a class must be types of one IR"};
    }
  }
  const Name& name = form.words[0];
  const auto [entry, added] = program.class_names.emplace(name.text, program.classes.size());
  if (!added) checker.duplicate(name, "the class", program.classes[entry->second].name.location);
  program.classes.add({name, program.types[*members.begin()].ir, {members.begin(), members.end()}});
}

void add_representation(Checker& checker, const FormSyntax& form) {
  expect_words(form, 2, SIZE_MAX, "(represent TYPE REGISTER...)");
  std::vector<TypeId>& registers = checker.program.types[checker.type(form.words[0])].registers;
  if (!registers.empty()) {
    throw Mistake{form.words[0].location, "this type already has a representation"};
  }
  for (const Name& word : std::span(form.words).subspan(1)) registers.push_back(checker.type(word));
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

void check_types(Checker& checker) {
  for (const FormSyntax& form : checker.program.syntax.forms) {
    if (form.keyword.text == "irtype") {
      checker.define(form.words[0], [&] { add_type(checker, form); });
    } else if (form.keyword.text == "extern" && form.words[0].text == "const") {
      checker.define(form.words[form.words.size() > 1 ? 1 : 0], [&] {
        expect_words(form, 3, 3, "(extern const $NAME TYPE)");
        const SortId sort = checker.sort(form.words[2]);
        if (checker.program.sorts[sort].ir) {
          throw Mistake{form.words[2].location, "an IR's types come from 'irtype', not the host"};
        }
        add_constant(checker, form.words[1], sort);
      });
    }
  }
  checker.for_each_form("class", [&](const FormSyntax& form) {
    checker.define(form.words[0], [&] { add_class(checker, form); });
  });
  checker.for_each_form("represent",
                        [&](const FormSyntax& form) { add_representation(checker, form); });
}

}  // namespace skerry::dsl
