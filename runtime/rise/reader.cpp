#include "runtime/rise/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "dsl/outline.hpp"
#include "runtime/rise/inference.hpp"
#include "support/integer.hpp"

namespace skerry::rise {
namespace {

using dsl::Form;

constexpr std::size_t max_parts = 20'000;

[[noreturn]] void fail(const Form& form, std::string message) {
  throw Mistake{form.location, std::move(message)};
}

bool is_number(const Form& form) {
  return !form.is_list() && form.word[0] >= '0' && form.word[0] <= '9';
}

void expect_parts(const Form& form, std::size_t count, std::string_view usage) {
  if (form.parts.size() != count) fail(form, fmt::format("expected {}", usage));
}

std::string_view name_in(const Form& form) {
  if (form.is_list() || is_number(form)) fail(form, "expected a name");
  return form.word;
}

std::uint32_t number_in(const Form& form, std::uint32_t least) {
  constexpr std::uint32_t most = 1U << 24;  // An f32 holds every whole number up to here.
  const std::optional<U128> value = parse_digits(form.word, 10);
  if (form.is_list() || !value || *value < least || *value > most)
    fail(form, fmt::format("expected a whole number from {} to {}", least, most));
  return static_cast<std::uint32_t>(*value);
}

// A definition sees only those before it, so expansion ends.
class Macros {
 public:
  void define(const Form& form) {
    expect_parts(form, 3, "(define NAME FORM) or (define (NAME PARAMETER...) FORM)");
    const Form& header = form.parts[1];
    Macro macro;
    Arguments unchanged;
    for (const Form& part : header.rest()) {
      macro.parameters.push_back(name_in(part));
      unchanged[part.word] = nullptr;
    }
    const Form& name = header.parts.empty() ? header : header.parts[0];
    parts_ = 0;
    macro.body = copy(form.parts[2], unchanged, true);
    if (!macros_.emplace(name_in(name), std::move(macro)).second)
      fail(name, fmt::format("'{}' is defined twice", name.word));
  }

  Form expand(const Form& form) {
    parts_ = 0;
    return copy(form, {}, true);
  }

 private:
  struct Macro {
    std::vector<std::string_view> parameters;
    Form body;
  };
  using Arguments = std::map<std::string_view, const Form*>;

  Form copy(const Form& form, const Arguments& arguments, bool expands) {
    if (++parts_ > max_parts)
      fail(form, fmt::format("a definition may have {} parts after macros", max_parts));
    if (form.kind == dsl::Token::Kind::String) fail(form, "a string has no meaning here");
    const auto macro_named = [&](std::string_view name) -> const Macro* {
      const auto found = macros_.find(name);
      return expands && found != macros_.end() && !arguments.contains(name) ? &found->second
                                                                            : nullptr;
    };
    if (const auto given = arguments.find(form.word); given != arguments.end())
      return given->second == nullptr ? form : copy(*given->second, {}, false);
    if (const Macro* macro = macro_named(form.word)) return call(*macro, form, {});
    const Macro* macro = macro_named(form.head());
    const bool is_call = macro != nullptr && !macro->parameters.empty();
    Form out = {form.word, form.location, form.kind};
    for (const Form& part : is_call ? form.rest() : form.parts)
      out.parts.push_back(copy(part, arguments, expands));
    return is_call ? call(*macro, form.parts[0], out.parts) : out;
  }

  Form call(const Macro& macro, const Form& name, std::span<const Form> given) {
    if (given.size() != macro.parameters.size()) {
      fail(name, fmt::format("expected ({} {})", name.word, fmt::join(macro.parameters, " ")));
    }
    Arguments arguments;
    for (std::size_t i = 0; i < given.size(); ++i) arguments[macro.parameters[i]] = &given[i];
    return copy(macro.body, arguments, false);
  }

  std::map<std::string_view, Macro> macros_;
  std::size_t parts_ = 0;
};

class Reader {
 public:
  Reader(std::span<const language::RuleInfo> rules, Terms& terms) : rules_(rules), terms_(terms) {}

  Goal goal(const Form& form) {
    if (form.parts.size() < 3) fail(form, "expected (goal NAME PROGRAM STAGE...)");
    Goal out = {std::string(name_in(form.parts[1])), form.location, {}, {}};
    const Inferred inferred = infer(terms_, drafts_, program(form.parts[2]), {});
    if (!inferred.term) throw Mistake{locations_[inferred.fault], inferred.message};
    out.program = inferred.term;
    is_sketch_ = true;
    for (const Form& part : form.rest().subspan(2)) {
      expect_parts(part, part.head() == "stage" ? 4 : max_parts, "(stage NAME (RULE...) SKETCH)");
      Stage stage = {std::string(name_in(part.parts[1])), part.location, {}, sketch(part.parts[3])};
      add_rules({"beta", part.location}, stage.rules);
      add_rules({"eta", part.location}, stage.rules);
      add_rules(part.parts[2], stage.rules);
      out.stages.push_back(std::move(stage));
    }
    return out;
  }

 private:
  void add_rules(const Form& form, std::vector<std::size_t>& out) const {
    for (const Form& part : form.parts) add_rules(part, out);
    if (form.is_list()) return;
    const std::size_t before = out.size();
    Suggestion suggestion(form.word);
    for (const language::RuleInfo& rule : rules_) {
      if (rule.name.find('@') != std::string_view::npos) continue;  // A helper's.
      const std::string_view family = rule.name.substr(0, rule.name.find('.'));
      if (rule.name == form.word || family == form.word) out.push_back(rule.index);
      suggestion.offer(family);
    }
    if (out.size() == before)
      fail(form, fmt::format("there is no rule '{}'{}", form.word, suggestion.text()));
  }

  Length length(const Form& form) {
    if (is_number(form)) return {number_in(form, 1)};
    if (!form.is_list()) return symbol(form);
    if ((form.head() != "*" && form.head() != "/") || form.parts.size() < 3)
      fail(form, "expected a length: a number, a name, (* A B) or (/ A B)");
    std::optional<Length> value = length(form.parts[1]);
    for (const Form& part : form.rest().subspan(1)) {
      value = form.head() == "*" ? value->times(length(part)) : value->over(length(part));
      if (!value) fail(form, "this length is too large");
    }
    if (value->is_constant() && value->denominator != 1) fail(form, "this is no whole number");
    return *value;
  }

  Length symbol(const Form& form) {
    const std::size_t place = std::ranges::find(terms_.symbols, form.word) - terms_.symbols.begin();
    if (place == terms_.symbols.size()) {
      if (is_sketch_ || form.word == "_")
        fail(form, fmt::format("no program has the size '{}'", form.word));
      if (place == max_symbols) fail(form, fmt::format("a file may name {} sizes", max_symbols));
      terms_.symbols.emplace_back(form.word);
    }
    Length out;
    out.powers[place] = 1;
    return out;
  }

  TypeId length_type(const Form& form) {
    return is_sketch_ && form.word == "_" ? terms_.add_type({}) : terms_.add_length(length(form));
  }

  TypeId data_type(const Form& form) {
    const TypeId id = type(form);
    if (!terms_.is_data(id)) fail(form, "an array or a pair cannot hold a function");
    return id;
  }

  TypeId type(const Form& form) {
    using enum Type::Kind;
    const std::string_view head = form.head();
    const std::size_t count = form.parts.size();
    if (form.word == "f32") return terms_.add_type({F32});
    if (form.word == "_" && is_sketch_) return terms_.add_type({});
    if (head == "index" && count == 2) return terms_.add_type({Index, length_type(form.parts[1])});
    if (head == "pair" && count == 3)
      return terms_.add_type({Pair, data_type(form.parts[1]), data_type(form.parts[2])});
    if ((head == "array" || head == "vector") && count == 3) {
      return terms_.add_type(
          {head == "array" ? Array : Vector, length_type(form.parts[1]), data_type(form.parts[2])});
    }
    if (head != "fn" || count < 3) {
      fail(form,
           "expected a type: f32, (array N T), (vector N T), (pair S T), (index N) or "
           "(fn S... T)");
    }
    TypeId result = type(form.parts.back());
    for (std::size_t i = count - 2; i > 0; --i)
      result = terms_.add_type({Function, type(form.parts[i]), result});
    return result;
  }

  struct Primitive {
    Opcode opcode;
    std::uint32_t immediate = 0;
  };

  bool is_bound(std::string_view name) const { return std::ranges::count(binders_, name) > 0; }
  bool takes_number(const Form& form) const {
    return (form.word == "split" || form.word == "as_vector") && !is_bound(form.word);
  }

  // Reads the first of `forms`, and the number after it if it takes one.
  Primitive take_primitive(std::span<const Form>& forms) const {
    const Form& form = forms.front();
    const bool has_number = takes_number(form);
    if (has_number && forms.size() < 2) fail(form, fmt::format("expected ({} N)", form.word));
    const std::uint32_t immediate = has_number ? number_in(forms[1], 1) : 0;
    forms = forms.subspan(has_number ? 2 : 1);
    if (is_number(form)) return {Opcode::lit, number_in(form, 0)};
    Suggestion suggestion(form.word);
    for (const std::string_view name : binders_) suggestion.offer(name);
    const auto table = operators(Opcode());
    for (auto i = static_cast<std::size_t>(Opcode::lit) + 1; i < table.size(); ++i) {
      if (table[i].name == form.word) return {static_cast<Opcode>(i), immediate};
      suggestion.offer(table[i].name);
    }
    fail(form, fmt::format("'{}' is no variable or primitive{}", form.word, suggestion.text()));
  }

  static std::span<const Form> application(const Form& form) {
    if (form.is_list() && form.parts.empty()) fail(form, "this list is empty");
    return form.is_list() ? std::span(form.parts) : std::span(&form, 1);
  }

  DraftId add(const Form& form, const Draft& draft) {
    locations_.add(form.location);
    return drafts_.add(draft);
  }

  DraftId lambda(const Form& form) {
    expect_parts(form, 3, "(lam NAME BODY) or (lam (NAME TYPE) BODY)");
    const Form& binder = form.parts[1];
    if (binder.is_list()) expect_parts(binder, 2, "(NAME TYPE)");
    const TypeId parameter = binder.is_list() ? type(binder.parts[1]) : TypeId();
    binders_.push_back(name_in(binder.is_list() ? binder.parts[0] : binder));
    const DraftId body = program(form.parts[2]);
    binders_.pop_back();
    return add(form, {.opcode = Opcode::lam, .operands = {body}, .parameter = parameter});
  }

  DraftId take_callee(std::span<const Form>& forms) {
    const Form& form = forms.front();
    if (!form.is_list() && !is_bound(form.word)) {
      const auto [opcode, immediate] = take_primitive(forms);
      return add(form, {{}, opcode, immediate});
    }
    forms = forms.subspan(1);
    if (form.is_list()) return program(form);
    const auto index = std::find(binders_.rbegin(), binders_.rend(), form.word) - binders_.rbegin();
    return add(form, {{}, Opcode::var, static_cast<std::uint32_t>(index)});
  }

  DraftId program(const Form& form) {
    if (form.head() == "lam") return lambda(form);
    std::span<const Form> forms = application(form);
    DraftId out = take_callee(forms);
    for (const Form& argument : forms)
      out = add(form, {.opcode = Opcode::app, .operands = {out, program(argument)}});
    return out;
  }

  Sketch sketch(const Form& form) {
    using enum Sketch::Kind;
    const std::string_view head = form.head();
    if (form.word == "_" || form.word == "?") return {};
    if (head == "typed") {
      expect_parts(form, 3, "(typed TYPE SKETCH)");
      return {.kind = Typed, .parts = {sketch(form.parts[2])}, .type = type(form.parts[1])};
    }
    if (head == "contains" || head == "lam" || head == "or") {
      if (head != "or") expect_parts(form, 2, fmt::format("({} SKETCH)", head));
      Sketch out = {head == "or" ? Either : head == "lam" ? Node : Contains, {}, Opcode::lam};
      for (const Form& part : form.rest()) out.parts.push_back(sketch(part));
      return out;
    }
    std::span<const Form> forms = application(form);
    Sketch out;
    if (forms[0].is_list() || forms[0].word == "_" || forms[0].word == "?") {
      out = sketch(forms[0]);
      forms = forms.subspan(1);
    } else {
      const auto [opcode, immediate] = take_primitive(forms);
      out = {Node, {}, opcode, immediate};
    }
    for (const Form& argument : forms)
      out = {Node, {std::move(out), sketch(argument)}, Opcode::app};
    return out;
  }

  std::span<const language::RuleInfo> rules_;
  Terms& terms_;
  Drafts drafts_;
  Store<DraftId, Location> locations_;
  std::vector<std::string_view> binders_;
  bool is_sketch_ = false;
};

}  // namespace

std::vector<Goal> read_goals(const Sources& sources, FileId file,
                             std::span<const language::RuleInfo> rules, Terms& terms,
                             Diagnostics& diagnostics) {
  std::vector<Goal> goals;
  Macros macros;
  dsl::Lexer lexer(sources, file, diagnostics);
  for (auto tokens = lexer.next_definition(); !tokens.empty(); tokens = lexer.next_definition()) {
    try {
      const Form form = dsl::form_of(tokens);
      if (form.head() == "define") {
        macros.define(form);
        continue;
      }
      if (form.head() != "goal") fail(form, "expected (define ...) or (goal ...)");
      Goal goal = Reader(rules, terms).goal(macros.expand(form));
      if (std::ranges::count(goals, goal.name, &Goal::name) > 0)
        fail(form.parts[1], fmt::format("the goal '{}' is defined twice", goal.name));
      goals.push_back(std::move(goal));
    } catch (const Mistake& mistake) {
      diagnostics.report(mistake);
    }
  }
  return goals;
}

}  // namespace skerry::rise
