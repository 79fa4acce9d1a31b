// New rules are written out and read back with the user's files, so the checker, the matcher and
// the gate judge the very text that the user gets.
#include "compiler/synth/rulebook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "compiler/match/interpreter.hpp"
#include "compiler/match/loops.hpp"
#include "compiler/synth/constants.hpp"
#include "dsl/loader.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::synth {
namespace {

using match::Datum;
using match::DatumId;
using Typing = std::map<TypeId, TypeId>;  // What stands for each type of the finding.

constexpr std::size_t max_derived_terms = 48;
constexpr unsigned max_unknown_typings = 2;

Scheme most_general(const Term& left) {
  Scheme scheme;
  std::vector<TypeId> types = types_in(left);
  for (const TypeId type : types)
    scheme.names[type] = type == types[0] ? "ty" : fmt::format("ty{}", scheme.names.size() + 1);
  scheme.names_all = true;
  return scheme;
}

// Reads "ty = $I8, ty2 = $I16".
Typing typing_of(const Language& language, const Scheme& scheme, const std::string& text) {
  Typing typing;
  const std::string padded = ", " + text + ",";
  for (const auto& [type, name] : scheme.names) {
    typing[type] = type;
    for (const TypeId other : language.program.irs[language.program.types[type].ir].types) {
      if (padded.find(fmt::format(", {} = {},", name, language.name(other))) != std::string::npos)
        typing[type] = other;
    }
  }
  return typing;
}

// Something that can be asked of a rule's types.
struct Limit {
  std::function<bool(const Typing&)> holds;
  TypeId type;
  std::string type_class{};  // With neither this nor a guard, the type is fixed.
  std::string guard{};
};

std::vector<Limit> limits_for(const Language& language, const Scheme& scheme) {
  std::vector<Limit> limits;
  const auto width = [&language](const Typing& t, TypeId type) {
    return language.bits(t.at(type));
  };
  for (const TypeId type : scheme.names | std::views::keys) {
    for (const dsl::TypeClass& group : language.program.classes) {
      limits.push_back({[&group, type](const Typing& t) {
                          return std::ranges::count(group.members, t.at(type)) != 0;
                        },
                        type, std::string(group.name.text)});
    }
  }
  for (const TypeId type : scheme.names | std::views::keys) {
    const auto add = [&](const std::string& bound, auto value) {
      const auto text = [&](std::string_view order) {
        return fmt::format("({} (widthof {}) {})", order, language.name(type), bound);
      };
      limits.push_back(
          {[=](const Typing& t) { return width(t, type) <= value(t); }, type, "", text("<=")});
      limits.push_back(
          {[=](const Typing& t) { return width(t, type) < value(t); }, type, "", text("<")});
      limits.push_back(
          {[=](const Typing& t) { return width(t, type) > value(t); }, type, "", text(">")});
    };
    for (const TypeId other : scheme.names | std::views::keys) {
      add(fmt::format("(widthof {})", language.name(other)),
          [=](const Typing& t) { return width(t, other); });
    }
    for (const TypeId other : language.program.irs[language.program.types[type].ir].types)
      add(fmt::to_string(language.bits(other)),
          [bits = language.bits(other)](const Typing&) { return bits; });
  }
  for (const TypeId type : scheme.names | std::views::keys)
    limits.push_back({[type](const Typing& t) { return t.at(type) == type; }, type});
  return limits;
}

// A short description of some good typings, the original among them, and of no bad one.
Scheme describe(const Language& language, Scheme scheme, std::map<Typing, bool> is_good) {
  Typing original;
  for (const TypeId type : scheme.names | std::views::keys) original[type] = type;
  if (!is_good[original]) return {};
  const auto count = [&](bool wanted, const auto& test) {
    return std::ranges::count_if(is_good,
                                 [&](auto& e) { return e.second == wanted && test(e.first); });
  };
  const auto always = [](const Typing&) { return true; };
  const auto apply = [&](const Limit& limit) {
    std::erase_if(is_good, [&](const auto& entry) { return !limit.holds(entry.first); });
    if (!limit.guard.empty()) {
      scheme.guards.push_back(limit.guard);
    } else if (limit.type_class.empty()) {
      scheme.names.erase(limit.type);
    } else if (!scheme.classes.emplace(limit.type, limit.type_class).second) {
      scheme.guards.push_back(fmt::format("({} {})", limit.type_class, language.name(limit.type)));
    }
  };
  std::vector<Limit> limits = limits_for(language, scheme);
  std::erase_if(limits, [&](const Limit& limit) { return !limit.holds(original); });
  for (const Limit& limit : limits) {
    const bool fixes = limit.guard.empty() && limit.type_class.empty();
    if (fixes && count(true, limit.holds) == count(true, always)) apply(limit);
  }
  while (const auto bad = count(false, always)) {
    apply(*std::ranges::max_element(limits, {}, [&](const Limit& limit) {
      const auto removed = bad - count(false, limit.holds);
      const auto kept = count(true, limit.holds);
      return std::pair(removed > 0 && kept == count(true, always), removed * kept * kept);
    }));
  }
  if (scheme.names.empty()) return {};
  // One variable that is left may as well have the plain name.
  unsigned number = 0;
  std::map<std::string, TypeId> ordered;
  for (const auto& [type, name] : scheme.names) ordered[name] = type;
  for (const TypeId type : ordered | std::views::values)
    scheme.names[type] = ++number == 1 ? "ty" : fmt::format("ty{}", number);
  scheme.names_all = false;
  return scheme;
}

std::map<Typing, bool> try_typings(const Language& language, const Scheme& scheme,
                                   semantics::Expansion& expansion, const Project& project,
                                   bool is_lowering) {
  std::map<Typing, bool> is_good;
  verify::Prover prover(expansion.graph, trial_budget(project.gate));
  unsigned unknown = 0;
  for (const semantics::Obligation& obligation : expansion.obligations) {
    const Typing typing = typing_of(language, scheme, obligation.types);
    const bool is_original =
        std::ranges::all_of(typing, [](auto& e) { return e.first == e.second; });
    // Truth values have lowerings of their own, which no other may overlap.
    const auto is_narrow = [&](auto& e) {
      return language.bits(e.second) <= project.widest &&
             (!is_lowering || (language.bits(e.first) == 1) == (language.bits(e.second) == 1));
    };
    bool& good = is_good.emplace(typing, true).first->second;
    good =
        good && !obligation.ill_typed && !obligation.meaningless &&
        (is_original || (unknown < max_unknown_typings && std::ranges::all_of(typing, is_narrow)));
    for (const semantics::Query* query : obligation.queries()) {
      if (!good) break;
      const verify::Verdict::Kind kind = prover.prove(*query, obligation).kind;
      unknown += kind == verify::Verdict::Kind::Unknown ? 1 : 0;
      good = kind == verify::Verdict::Kind::Holds;
    }
  }
  return is_good;
}

}  // namespace

// The user's files and some rules of ours, as one program. Those come last and declare no operator
// or type, so a `Term` means here what it means in the user's program.
class Rulebook::Session {
 public:
  Session(const Project& project, const std::string& text, std::string_view term,
          bool wants_proofs) {
    const TemporaryDirectory folder;
    std::vector<std::filesystem::path> files = project.files;
    replace_file(files.emplace_back(folder.path() / "synthesised.rules"), text);
    dsl::load(files, project.libraries, program, diagnostics);
    if (diagnostics.has_errors()) throw Failure(fault());
    model = std::make_unique<semantics::Model>(
        program, semantics::Model::Options{wants_proofs, project.gate.threads}, diagnostics);
    term_ = find(program.term_names, term);
    for (std::size_t i = 0; i < program.sources.size(); ++i) {
      if (program.sources.path(FileId(i)) == files.back().string()) file_ = FileId(i);
    }
  }

  std::string fault() const {
    return "the synthesised rules do not check:\n" + diagnostics.render(program.sources);
  }

  const match::Forest& forest() {
    if (!forest_.empty()) return forest_;
    forest_.resize(program.terms.size());
    for (const dsl::TermId id : program.terms.ids()) {
      if (program.terms[id].is_internal())
        forest_[id] = match::build_tree(program, match::flatten(program, *model, id));
    }
    return forest_;
  }

  // The names of our rules that have errors.
  std::set<std::string> blamed() const {
    std::set<std::string> names;
    for (const Diagnostic& error : diagnostics.all()) {
      if (error.severity != Severity::Error) continue;
      std::string_view name;
      for (const dsl::Rule& rule : program.rules) {
        if (error.location.file == file_ && rule.location.file == file_ &&
            rule.location.offset <= error.location.offset) {
          name = rule.name;
        }
      }
      if (name.empty()) throw Failure(fault());
      names.emplace(name);
    }
    return names;
  }

  // The rules that fire at the root, and what they give.
  std::vector<std::pair<std::string_view, Term>> step(const Term& term) {
    std::vector<std::pair<std::string_view, Term>> found;
    if (term.is_variable() || program.terms[term_].rules.empty()) return found;
    const DatumId input = datum_of(term);
    try {
      match::Interpreter interpreter(program, *model, forest(), data_);
      for (const match::Interpreter::Result& result : interpreter.call(term_, {&input, 1})) {
        if (std::optional<Term> made = term_of(result.value))
          found.emplace_back(program.rules[result.rule].name, std::move(*made));
      }
    } catch (const Mistake&) {
      // A rule that needs the host derives nothing here.
    }
    return found;
  }

  // Breadth first, through all the rules but those `ignored`.
  bool derives(const Term& start, unsigned cost, const std::set<std::string_view>& ignored) {
    std::set<Term> seen = {start};
    for (std::deque<Term> queue = {start}; !queue.empty(); queue.pop_front()) {
      for (Term& next : neighbours(queue.front(), ignored)) {
        if (language().tree_cost(next) <= cost) return true;
        if (seen.size() < max_derived_terms && seen.insert(next).second)
          queue.push_back(std::move(next));
      }
    }
    return false;
  }

  dsl::Program program;
  Diagnostics diagnostics;
  std::unique_ptr<semantics::Model> model;

 private:
  Language language() const { return {program, model->meanings}; }

  std::vector<Term> neighbours(const Term& term, const std::set<std::string_view>& ignored) {
    auto known = steps_.find(term);
    if (known == steps_.end()) known = steps_.emplace(term, step(term)).first;
    std::vector<Term> found;
    for (const auto& [rule, result] : known->second) {
      if (!ignored.contains(rule)) found.push_back(result);
    }
    for (std::size_t i = 0; i < term.children.size(); ++i) {
      for (Term& child : neighbours(term.children[i], ignored))
        found.emplace_back(term).children[i] = std::move(child);
    }
    return found;
  }

  DatumId datum_of(const Term& term) {
    const dsl::SortId sort = program.irs[program.types[term.type].ir].value_sort;
    if (term.is_variable())
      return data_.add({Datum::Kind::Leaf, sort, term.index, term.type, {}, "x"});
    const dsl::Operator& op = program.operators[term.op];
    std::vector<DatumId> arguments;
    for (const Parameter& parameter : op.parameters) {
      const dsl::SortId own = program.terms[op.term].parameters[arguments.size()];
      if (parameter.kind == Parameter::Kind::Type) {
        arguments.push_back(data_.type(language().meaning(term).type(*parameter.type)));
      } else if (parameter.kind == Parameter::Kind::Operand) {
        arguments.push_back(datum_of(term.children[parameter.position]));
      } else {
        const U128 value = term.immediates[parameter.position];
        const std::vector<dsl::TermId>& variants = program.sorts[own].variants;
        arguments.push_back(variants.empty()
                                ? data_.number(own, value)
                                : data_.apply(variants[static_cast<std::size_t>(value)], {}));
      }
    }
    return data_.apply(op.term, std::move(arguments));
  }

  // Empty unless it is made of operators alone.
  std::optional<Term> term_of(DatumId id) const {
    const Datum& datum = data_[id];
    if (datum.kind == Datum::Kind::Leaf)
      return Term::variable(static_cast<unsigned>(datum.number), datum.type);
    if (!datum.term || !program.terms[datum.term].op || !datum.type) return std::nullopt;
    Term term = {program.terms[datum.term].op, 0, datum.type};
    const std::vector<Parameter>& parameters = program.operators[term.op].parameters;
    const std::span<const semantics::Meaning> meanings = model->meanings.of(term.op);
    const auto agrees = [&](const semantics::Meaning& meaning) {
      return std::ranges::equal(parameters, datum.arguments,
                                [&](const Parameter& p, DatumId given) {
                                  return !p.type || p.kind == Parameter::Kind::Immediate ||
                                         meaning.type(*p.type) == data_[given].type;
                                });
    };
    term.index = std::ranges::find_if(meanings, agrees) - meanings.begin();
    if (term.index == meanings.size()) return std::nullopt;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Datum& given = data_[datum.arguments[i]];
      if (parameters[i].kind == Parameter::Kind::Immediate)
        term.immediates.push_back(given.term ? program.terms[given.term].variant.value_or(0)
                                             : given.number);
      if (parameters[i].kind != Parameter::Kind::Operand) continue;
      std::optional<Term> child = term_of(datum.arguments[i]);
      if (!child) return std::nullopt;
      term.children.push_back(std::move(*child));
    }
    return term;
  }

  dsl::TermId term_;
  FileId file_;
  match::Forest forest_;
  match::Data data_{program};
  std::map<Term, std::vector<std::pair<std::string_view, Term>>> steps_;
};

Rulebook::Rulebook(const Language& language, const Project& project, Host host)
    : language_(language), project_(project), host_(std::move(host)) {
  for (const dsl::Rule& rule : language.program.rules) {
    names_.emplace(rule.name);
    names_.emplace(rule.name.substr(0, rule.name.find('.')));
  }
  for (const dsl::Term& term : language.program.terms) names_.emplace(term.name.text);
}

Rulebook::~Rulebook() = default;

// From its operators, such as `iadd_of_imul`.
std::string Rulebook::name_for(const Term& left) {
  std::vector<std::string_view> words;
  dsl::walk(left, [&](const Term& part) {
    if (part.children.empty() && &part != &left) return;
    const std::string_view name = language_.program.name(part.op);
    words.push_back(name.substr(name.rfind('.') + 1));
  });
  const std::string stem = fmt::format("{}{}", project_.prefix, fmt::join(words, "_"));
  std::string name = stem;
  for (unsigned number = 2; !names_.insert(name).second; ++number)
    name = fmt::format("{}_{}", stem, number);
  return name;
}

std::string Rulebook::text(const Rule& rule) const {
  // The rules of a term that has one result must not overlap.
  const bool is_ranked = !host_.is_multi && !host_.is_lowering;
  const auto rank = std::distance(names_.begin(), names_.find(rule.name)) + 1;
  return rule_text(language_, host_, is_ranked ? fmt::format("{} -{}", rule.name, rank) : rule.name,
                   rule.draft, rule.scheme) +
         (host_.is_multi && !host_.is_lowering ? test_text(language_, host_, rule.draft.finding)
                                               : "");
}

std::unique_ptr<Rulebook::Session> Rulebook::load(std::span<const Rule> fresh,
                                                  bool wants_proofs) const {
  std::string all = host_.declarations;
  for (const Rule& rule : std::array{std::span(rules_), fresh} | std::views::join)
    all += text(rule);
  return std::make_unique<Session>(project_, all, host_.term, wants_proofs);
}

Rulebook::Session& Rulebook::current() {
  if (!session_) session_ = load({}, false);
  return *session_;
}

bool Rulebook::derives(const Term& term, unsigned cost) {
  return current().derives(term, cost, {});
}

bool Rulebook::covers(const Term& term) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.draft.finding.left == term || std::ranges::count(rule.twins, term) != 0;
  });
}

std::vector<std::string> Rulebook::firings(const Term& term) {
  std::set<std::string> names;
  for (const auto& [name, result] : current().step(term)) names.emplace(name);
  return {names.begin(), names.end()};
}

void Rulebook::drop_repeats(std::vector<Rule>& fresh) {
  std::map<std::string, std::size_t> places;
  std::vector<Rule> kept;
  for (Rule& rule : fresh) {
    const auto [entry, is_new] =
        places.emplace(rule_text(language_, host_, "", rule.draft, rule.scheme), kept.size());
    if (is_new) {
      kept.push_back(std::move(rule));
    } else {
      kept[entry->second].twins.push_back(rule.draft.finding.left);
    }
  }
  derived += fresh.size() - kept.size();
  fresh = std::move(kept);
}

void Rulebook::drop_derived(std::vector<Rule>& fresh) {
  drop_repeats(fresh);
  if (host_.is_lowering) return;
  std::unique_ptr<Session> session = load(fresh, false);
  while (session->diagnostics.has_errors()) {
    const std::set<std::string> blamed = session->blamed();
    if (std::erase_if(fresh, [&](const Rule& rule) { return blamed.contains(rule.name); }) == 0)
      throw Failure(session->fault());
    unproved += blamed.size();
    session = load(fresh, false);
  }
  std::set<std::string_view> ignored;
  for (const Rule& rule : fresh) ignored.insert(rule.name);
  std::vector<Rule> kept;
  for (const Rule& rule : fresh) {
    const Finding& finding = rule.draft.finding;
    if (session->derives(finding.left, language_.tree_cost(finding.right[0]), ignored)) continue;
    ignored.erase(rule.name);
    kept.push_back(rule);
  }
  derived += fresh.size() - kept.size();
  fresh = std::move(kept);
}

// The most general form is tried at each choice of types, and then limited to those where it holds.
void Rulebook::generalise_types(std::vector<Rule>& fresh) {
  for (Rule& rule : fresh) rule.scheme = most_general(rule.draft.finding.left);
  if (!host_.is_lowering) drop_repeats(fresh);
  const std::unique_ptr<Session> session = load(fresh, true);
  std::map<std::string_view, dsl::RuleId> ids;
  for (const dsl::RuleId id : session->program.rules.ids())
    ids[session->program.rules[id].name] = id;
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(fresh.size(), project_.gate.threads, [&](std::size_t i) {
    semantics::Expansion& expansion = *session->model->expansions[ids.at(fresh[i].name)];
    Scheme& scheme = fresh[i].scheme;
    scheme = expansion.mistakes.empty()
                 ? describe(language_, scheme,
                            try_typings(language_, scheme, expansion, project_, host_.is_lowering))
                 : Scheme();
    const std::scoped_lock lock(mutex);
    if (project_.progress) project_.progress("rules tried at other types", ++done, fresh.size());
  });
}

void Rulebook::prove(std::vector<Rule>& fresh) {
  while (!fresh.empty()) {
    const std::unique_ptr<Session> session = load(fresh, true);
    verify::check_right_sides(session->program, *session->model, session->diagnostics);
    if (!session->diagnostics.has_errors()) {
      verify::Options options = project_.gate;
      for (const Rule& rule : fresh) options.only.push_back(rule.name);
      if (project_.progress) options.progress = std::bind_front(project_.progress, "proofs");
      run_gate(session->program, *session->model, options, session->diagnostics);
    }
    if (session->diagnostics.has_errors()) {
      const std::set<std::string> blamed = session->blamed();
      if (std::erase_if(fresh, [&](const Rule& rule) { return blamed.contains(rule.name); }) == 0)
        throw Failure(session->fault());
      unproved += blamed.size();
      continue;
    }
    // A library may rewrite toward a dearer form, and one of ours would then undo that.
    Diagnostics loops;
    match::warn_of_loops(session->program, *session->model, session->forest(), loops);
    looping += std::erase_if(fresh, [&](const Rule& rule) {
      return std::ranges::any_of(loops.all(), [&](const Diagnostic& warning) {
        return warning.detail.find("'" + rule.name + "' turns") != std::string::npos;
      });
    });
    return;
  }
}

void Rulebook::add(std::vector<Draft> drafts) {
  if (drafts.empty()) return;
  const std::set<std::string> taken = names_;
  std::vector<Rule> fresh;
  for (Draft& draft : drafts) {
    std::string name = name_for(draft.finding.left);
    fresh.push_back({std::move(name), std::move(draft), {}});
  }
  drop_derived(fresh);
  if (project_.generalises_types) {
    generalise_types(fresh);
    drop_derived(fresh);
  }
  prove(fresh);
  names_ = taken;
  for (Rule& rule : fresh) {
    rule.name = name_for(rule.draft.finding.left);
    rules_.push_back(std::move(rule));
  }
  session_.reset();
}

void Rulebook::add(std::vector<Finding> findings) {
  std::erase_if(findings, [&](const Finding& finding) {
    const unsigned cost = language_.tree_cost(finding.right[0]);
    if (cost >= language_.tree_cost(finding.left)) return true;
    const bool is_derived = derives(finding.left, cost);
    derived += is_derived ? 1 : 0;
    return is_derived;
  });
  std::vector<Draft> drafts(findings.size());
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(findings.size(), project_.gate.threads, [&](std::size_t i) {
    drafts[i] = generalise_constants(language_, findings[i], refinement(language_),
                                     trial_budget(project_.gate));
    const std::scoped_lock lock(mutex);
    if (project_.progress)
      project_.progress("rules tried at other constants", ++done, drafts.size());
  });
  add(std::move(drafts));
}

}  // namespace skerry::synth
