// Constants, and the forms that give an IR its types: `irtype`, `class` and `represent`.
#include <fmt/format.h>

#include <algorithm>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"
#include "support/choices.hpp"

namespace skerry::dsl {
namespace {

using Kind = Node::Kind;

// Generated code tests a type against a set with one 64-bit mask, in which bit 0 is "no type".
constexpr std::size_t max_types = 63;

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

// An `irtype` with parameters stands for forms that could be written out: a type for each choice of
// their values, a class of those types, and a function from the class to each parameter.
class Family {
 public:
  Family(Checker& checker, const FormSyntax& form)
      : checker_(checker), program_(checker.program), form_(form), name_(form.words[0]) {}

  // The types' models are in the forms that are added to `made`, which must be kept.
  void add(std::vector<FormSyntax>& made) {
    if (name_.text.starts_with('$')) {
      throw Mistake{name_.location, "a type with parameters is a class, so its name has no '$'"};
    }
    for (const Node& clause : std::span(form_.parts).first(form_.parts.size() - 1))
      add_parameter(clause);
    FormSyntax members = {form_.keyword, {name_}, {}};
    Choices choices;
    do {
      made.push_back(member(choices));
      add_type(checker_, made.back());
      members.words.push_back(made.back().words[0]);
    } while (choices.advance());
    add_class(checker_, members);
    for (Parameter& parameter : parameters_)
      program_.syntax.functions.push_back(std::move(parameter.getter));
  }

 private:
  struct Parameter {
    std::string_view name;
    std::vector<Node> values;
    FunctionSyntax getter;
  };

  void add_parameter(const Node& clause) {
    expect_arguments(clause, 1, any_number);
    const Name name = head_of(clause, program_.sources);
    const auto twin = std::ranges::find(parameters_, name.text, &Parameter::name);
    if (twin != parameters_.end())
      checker_.duplicate(name, "the parameter", twin->getter.name.location);
    const auto word = [&](std::string_view text) {
      return Node{Kind::Name, name.location, text, {}};
    };
    Parameter& parameter = parameters_.emplace_back();
    parameter.name = name.text;
    parameter.getter = {{program_.keep(fmt::format("{}.{}", name_.text, name.text)), name.location},
                        {{Kind::Binding, name.location, "ty", {word(name_.text)}}},
                        word("_"),
                        {Kind::Switch, name.location, "switch", {word("ty")}}};
    for (const Node& value : clause.children) add_values(value, parameter.values);
  }

  void add_values(const Node& node, std::vector<Node>& values) const {
    if (node.kind == Kind::Name) {
      const ClassId id = checker_.lookup(program_.class_names, name_of(node), "class");
      for (const TypeId type : program_.classes[id].members)
        values.push_back({Kind::Constant, node.location, program_.types[type].name.text, {}});
      return;
    }
    if (node.kind == Kind::Constant) {
      checker_.type(name_of(node));
    } else if (node.kind != Kind::Integer || integer_of(node).negative) {
      throw Mistake{node.location, "expected a natural number, a type or a class"};
    }
    values.push_back(node);
  }

  FormSyntax member(Choices& choices) {
    std::string name = fmt::format("${}", name_.text);
    Node model = form_.parts.back();
    std::vector<const Node*> chosen;
    for (const Parameter& parameter : parameters_) {
      const Node& value = parameter.values[choices.choose(parameter.values.size())];
      name += value.kind == Kind::Integer ? fmt::format(".{}", integer_of(value).magnitude)
                                          : fmt::format(".{}", value.text.substr(1));
      substitute(model, parameter.name, value);
      chosen.push_back(&value);
    }
    const Name member = {program_.keep(std::move(name)), name_.location};
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      std::vector<Node>& cases = parameters_[i].getter.body.children;
      cases.push_back({Kind::Constant, member.location, member.text, {}});
      cases.push_back(*chosen[i]);
    }
    return {form_.keyword, {member, form_.words[1]}, {std::move(model)}};
  }

  static void substitute(Node& node, std::string_view name, const Node& value) {
    if (node.is(name)) node = {value.kind, node.location, value.text, {}};
    for (Node& child : node.children) substitute(child, name, value);
  }

  Checker& checker_;
  Program& program_;
  const FormSyntax& form_;
  Name name_;
  std::vector<Parameter> parameters_;
};

bool is_family(const FormSyntax& form) {
  return form.keyword.text == "irtype" && form.parts.size() > 1;
}

void add_extern_constant(Checker& checker, const FormSyntax& form) {
  expect_words(form, 3, 3, "(extern const $NAME TYPE)");
  const SortId sort = checker.sort(form.words[2]);
  if (checker.program.sorts[sort].ir) {
    throw Mistake{form.words[2].location, "an IR's types come from 'irtype', not the host"};
  }
  add_constant(checker, form.words[1], sort);
}

}  // namespace

void check_types(Checker& checker) {
  std::vector<FormSyntax>& forms = checker.program.syntax.forms;
  for (const FormSyntax& form : forms) {
    if (form.keyword.text == "irtype" && !is_family(form)) {
      checker.define(form.words[0], [&] { add_type(checker, form); });
    } else if (form.keyword.text == "extern" && form.words[0].text == "const") {
      checker.define(form.words[form.words.size() > 1 ? 1 : 0],
                     [&] { add_extern_constant(checker, form); });
    }
  }
  // Each of these may use those before it.
  std::vector<FormSyntax> members;
  for (const FormSyntax& form : forms) {
    if (is_family(form)) {
      checker.define(form.words[0], [&] { Family(checker, form).add(members); });
    } else if (form.keyword.text == "class") {
      checker.define(form.words[0], [&] { add_class(checker, form); });
    }
  }
  std::ranges::move(members, std::back_inserter(forms));
  checker.for_each_form("represent",
                        [&](const FormSyntax& form) { add_representation(checker, form); });
}

}  // namespace skerry::dsl
