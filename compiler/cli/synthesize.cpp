// `skerry synth` and `skerry superopt`.
#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>

#include "compiler/cli/commands.hpp"
#include "compiler/cli/progress.hpp"
#include "compiler/synth/lowering.hpp"
#include "compiler/synth/mining.hpp"
#include "compiler/synth/rewrites.hpp"

namespace skerry::cli {
namespace {

namespace json = boost::json;
using dsl::OperatorId;
using dsl::TypeId;
using synth::Term;

std::vector<std::string> split(std::string_view list) {
  std::vector<std::string> words;
  for (std::size_t at = 0; at < list.size();) {
    const std::size_t end = std::min(list.find_first_of(", ", at), list.size());
    if (end != at) words.emplace_back(list.substr(at, end - at));
    at = end + 1;
  }
  return words;
}

// Words as a comment whose lines fit.
std::string comment(std::string_view text, std::string_view start = ";; ") {
  std::string out;
  while (start.size() + text.size() > 100) {
    const std::size_t end = std::min(text.rfind(' ', 100 - start.size()), text.size());
    if (end == text.size()) break;
    out += fmt::format("{}{}\n", start, text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return fmt::format("{}{}{}\n", out, start, text);
}

class Command {
 public:
  Command(const Arguments& arguments, Compilation& compilation);

  std::string rewrites();
  std::string lowering();
  std::string superopt();
  std::string mine();

 private:
  std::set<OperatorId> operators_named(std::string_view list) const;
  bool allows(OperatorId id) const {
    const bool is_constant = program_.operators[id].count(synth::Parameter::Kind::Operand) == 0;
    return (allowed_.empty() || allowed_.contains(id) || is_constant) && !forbidden_.contains(id);
  }
  std::vector<dsl::IrId> irs_with_operators() const;
  std::vector<TypeId> named_types() const;
  std::vector<TypeId> chosen_types(dsl::IrId ir) const;
  std::function<std::vector<U128>(unsigned)> constants(bool is_sparing) const;
  synth::Effort effort(unsigned size) const;
  std::string heading(const synth::Host& host, std::string_view what) const;
  std::string book_summary(const synth::Rulebook& book, json::object& report) const;
  std::string finish(const std::string& rules, const std::string& summary,
                     const json::object& report);

  const Arguments& arguments_;
  const SynthesisArguments& given_;
  Compilation& compilation_;
  dsl::Program& program_;
  synth::Language language_;
  synth::Workshop workshop_;
  synth::Project project_;
  std::set<OperatorId> allowed_;
  std::set<OperatorId> forbidden_;
};

Command::Command(const Arguments& arguments, Compilation& compilation)
    : arguments_(arguments),
      given_(arguments.synthesis),
      compilation_(compilation),
      program_(compilation.program),
      language_{program_, compilation.model->meanings},
      workshop_(language_),
      project_{arguments.files, driver::library_directory(),
               arguments.gate,  given_.generalises || given_.task == "mine",
               given_.widest,   Progress()},
      allowed_(operators_named(given_.operators)),
      forbidden_(operators_named(given_.without)) {
  project_.prefix = given_.task == "mine" ? "mined_" : given_.task == "lowering" ? "lower_" : "";
  const auto ir_of = [&](OperatorId id) { return program_.operators[id].ir; };
  if (std::ranges::any_of(allowed_,
                          [&](OperatorId id) { return ir_of(id) != ir_of(*allowed_.begin()); }))
    throw Failure("--ops must be of one IR");
  if (program_.operators.empty()) throw Failure("these files declare no 'op' to synthesise with");
  // A long search should not be lost to a misspelt folder.
  if (const auto folder = arguments.output.parent_path(); !folder.empty() && !is_directory(folder))
    throw Failure(
        fmt::format("cannot write '{}': there is no such folder", arguments.output.string()));
  std::vector<std::string> inputs = given_.corpus;
  for (std::size_t i = 0; i < program_.sources.size(); ++i)
    inputs.push_back(program_.sources.path(FileId(i)));
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, arguments.output, ignored))
      throw Failure(fmt::format("'{}' is an input; it will not be overwritten", input));
  }
}

std::set<OperatorId> Command::operators_named(std::string_view list) const {
  std::set<OperatorId> found;
  for (const std::string& name : split(list)) {
    const dsl::TermId id = find(program_.term_names, name);
    if (!id || !program_.terms[id].op) {
      Suggestion suggestion(name);
      for (const OperatorId op : program_.operators.ids()) suggestion.offer(program_.name(op));
      throw Failure(fmt::format("no operator is named '{}'{}", name, suggestion.text()));
    }
    found.insert(program_.terms[id].op);
  }
  return found;
}

std::vector<dsl::IrId> Command::irs_with_operators() const {
  std::vector<dsl::IrId> irs;
  std::ranges::copy_if(program_.irs.ids(), std::back_inserter(irs),
                       [&](dsl::IrId ir) { return !program_.irs[ir].operators.empty(); });
  return irs;
}

std::vector<TypeId> Command::named_types() const {
  std::vector<TypeId> types;
  for (const std::string& word : split(given_.types)) {
    const dsl::ConstantId id = find(program_.constant_names, word[0] == '$' ? word : "$" + word);
    const TypeId type = id ? program_.constants[id].type : TypeId();
    if (!type) throw Failure(fmt::format("no type is named '{}'", word));
    if (language_.bits(type) == 0)
      throw Failure(fmt::format("'{}' has more than {} bits", word, synth::max_lane_bits));
    if (!types.empty() && program_.types[type].ir != program_.types[types[0]].ir)
      throw Failure("--types must be of one IR");
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  return types;
}

// Those named, or else the first of the given width, or the narrowest that is no truth value.
std::vector<TypeId> Command::chosen_types(dsl::IrId ir) const {
  if (std::vector<TypeId> named = named_types(); !named.empty()) return named;
  std::set<unsigned> widths;
  for (const TypeId type : program_.irs[ir].types) widths.insert(language_.bits(type));
  widths.erase(0);
  if (widths.empty())
    throw Failure(fmt::format("synthesis needs a type of at most {} bits", synth::max_lane_bits));
  if (given_.width != 0 && !widths.contains(given_.width)) {
    throw Failure(fmt::format("no type has {} bits; the widths are {}", given_.width,
                              fmt::join(widths, ", ")));
  }
  if (widths.size() > 1) widths.erase(1);
  const unsigned width = given_.width != 0 ? given_.width : *widths.begin();
  return {*std::ranges::find(program_.irs[ir].types, width,
                             [&](TypeId t) { return language_.bits(t); })};
}

std::function<std::vector<U128>(unsigned)> Command::constants(bool is_sparing) const {
  if (!given_.constants && !is_sparing) return synth::usual_constants;
  std::vector<U128> numbers;
  for (const std::string& word : split(given_.constants.value_or("0,1"))) {
    const bool is_negative = word[0] == '-';
    const std::string_view digits = std::string_view(word).substr(is_negative ? 1 : 0);
    const auto value =
        digits.starts_with("0x") ? parse_digits(digits.substr(2), 16) : parse_digits(digits, 10);
    if (!value) throw Failure(fmt::format("--constants needs integers, not '{}'", word));
    numbers.push_back(is_negative ? -*value : *value);
  }
  return [numbers](unsigned) { return numbers; };
}

synth::Effort Command::effort(unsigned size) const {
  return {given_.size.value_or(size), arguments_.gate.budget / 10 + 1, arguments_.gate.threads,
          true, project_.progress};
}

std::string Command::heading(const synth::Host& host, std::string_view what) const {
  const std::filesystem::path folder = arguments_.output.parent_path();
  return fmt::format(
      "{};;\n{}\n{}{}{}", comment(what), comment(given_.command_line, ";;   "),
      synth::import_text(program_, project_.libraries, folder.empty() ? "." : folder),
      host.declarations.empty() ? "" : "\n", host.declarations);
}

std::string Command::book_summary(const synth::Rulebook& book, json::object& report) const {
  report["derived"] = book.derived;
  report["unproved"] = book.unproved;
  report["looping"] = book.looping;
  return fmt::format(
      "{} rules proved; left out: {} derived by others, {} not proved, {} that loop\n",
      book.rules().size(), book.derived, book.unproved, book.looping);
}

// The rules go to the file if there is one, and otherwise to standard output unless JSON does.
std::string Command::finish(const std::string& rules, const std::string& summary,
                            const json::object& report) {
  const bool has_file = !arguments_.output.empty() && arguments_.output != "-";
  if (has_file) replace_file(arguments_.output, rules);
  if (arguments_.json) return json::serialize(report) + "\n";
  if (has_file) return summary;
  compilation_.closing_remark += summary;
  return rules;
}

std::string Command::rewrites() {
  const dsl::IrId first =
      allowed_.empty() ? irs_with_operators().back() : program_.operators[*allowed_.begin()].ir;
  const synth::Alphabet alphabet = {with_companions(language_, chosen_types(first)),
                                    [this](const Term& term) { return allows(term.op); },
                                    constants(true)};
  const synth::Bounds bounds = {given_.size.value_or(2), given_.arguments,
                                arguments_.gate.threads, synth::trial_budget(arguments_.gate),
                                given_.journal,          project_.progress};
  synth::Rulebook book(language_, project_,
                       rewrite_host(language_, program_.types[alphabet.types[0]].ir));
  const synth::Host& host = book.host();
  const bool has_rules = host.declarations.empty() &&
                         !program_.terms[find(program_.term_names, host.term)].rules.empty();
  std::map<unsigned, std::vector<synth::Finding>> by_size;
  std::string rules;
  std::size_t count = 0;
  const synth::Census census = enumerate(workshop_, alphabet, bounds, [&](synth::Finding finding) {
    const unsigned cost = language_.tree_cost(finding.right[0]);
    if (given_.generalises) {
      by_size[tree_size(finding.left)].push_back(std::move(finding));
    } else if (has_rules && cost < language_.tree_cost(finding.left) &&
               book.derives(finding.left, cost)) {
      ++book.derived;
    } else {
      const std::string name =
          fmt::format(fmt::runtime(host.is_multi ? "found_{0}" : "found_{0} -{0}"), ++count);
      rules += rule_text(language_, host, name, {std::move(finding)});
    }
  });
  for (auto& [size, findings] : by_size) book.add(std::move(findings));
  for (const synth::Rulebook::Rule& rule : book.rules()) rules += "\n" + book.text(rule);

  json::object report = {{"behaviours", json::array()},   {"sizes", json::array()},
                         {"types", json::object()},       {"exhaustive", census.is_exhaustive},
                         {"undecided", census.undecided}, {"unwritten", census.unwritten},
                         {"resumed", census.resumed},     {"rules", count + book.rules().size()},
                         {"derived", book.derived}};
  std::string summary = "size  behaviours  candidates     skipped     retired       rules\n";
  for (const synth::Census::Level& level : census.levels) {
    report["behaviours"].as_array().emplace_back(level.behaviours);
    report["sizes"].as_array().push_back({{"candidates", level.candidates},
                                          {"skipped", level.skipped},
                                          {"retired", level.retired},
                                          {"rules", level.rules}});
    summary +=
        fmt::format("{:>4}{:>12}{:>12}{:>12}{:>12}{:>12}\n", &level - census.levels.data(),
                    level.behaviours, level.candidates, level.skipped, level.retired, level.rules);
  }
  for (const auto& [type, total] : census.by_type)
    report["types"].as_object()[language_.name(type)] = total;
  summary += census.is_exhaustive ? "grouped by every input\n"
                                  : "grouped by samples, and confirmed by the solver\n";
  for (const auto& [number, what] :
       {std::pair(census.undecided, "programs kept apart since the solver could not tell"),
        {census.unwritten, "equalities that no pattern can express"},
        {given_.generalises ? 0 : book.derived, "rules left out that the library derives"},
        {census.resumed, "candidates taken from the journal"}}) {
    if (number != 0) summary += fmt::format("{} {}\n", number, what);
  }
  if (given_.generalises) summary += book_summary(book, report);
  return finish(
      heading(host, "Synthesised rewrites, from") + (given_.generalises ? "" : "\n") + rules,
      summary, report);
}

std::string Command::lowering() {
  const std::vector<dsl::IrId> irs = irs_with_operators();
  const std::set<OperatorId> only = operators_named(given_.only);
  synth::LoweringTask task = {
      chosen_types(only.empty() ? irs.front() : program_.operators[*only.begin()].ir),
      {},
      {},
      constants(false)};
  if (given_.generalises && task.types.size() > 1)
    throw Failure("--generalise starts a lowering from one type, so that its rules do not overlap");
  const dsl::IrId source = program_.types[task.types[0]].ir;
  const dsl::IrId target = allowed_.empty() ? irs.back() : program_.operators[*allowed_.begin()].ir;
  // Within one IR, the target is the file that declares the last operator.
  const auto file_of = [&](OperatorId id) {
    return program_.terms[program_.operators[id].term].name.location.file;
  };
  const FileId last = file_of(program_.irs[target].operators.back());
  task.is_target = [&](OperatorId id) {
    return allows(id) && (source != target || !allowed_.empty() || file_of(id) == last);
  };
  task.is_source = [&](OperatorId id) {
    return only.empty() ? source != target || !task.is_target(id) : only.contains(id);
  };
  const synth::Bridge bridge = make_bridge(language_, source, target);
  const std::vector<synth::Lowering> all = find_lowerings(workshop_, bridge, task, effort(4));
  if (all.empty()) {
    throw Failure(
        "there is nothing to lower at these types; give the source's file and then the target's, "
        "or name their operators with --only and --ops");
  }
  synth::Rulebook book(language_, project_, bridge.host);
  std::vector<synth::Draft> drafts;
  for (const synth::Lowering& lowering : all) {
    if (lowering.draft) drafts.push_back(*lowering.draft);
  }
  book.add(std::move(drafts));
  std::string rules;
  for (const synth::Rulebook::Rule& rule : book.rules()) rules += "\n" + book.text(rule);
  json::array entries;
  std::string summary;
  std::size_t proved = 0;
  for (const synth::Lowering& lowering : all) {
    const std::string left = pattern(language_, bridge.host, lowering.source);
    const bool is_proved = lowering.draft && book.covers(lowering.source);
    json::object entry = {{"operator", program_.name(lowering.source.op)},
                          {"left", left},
                          {"state", is_proved        ? "proved"
                                    : lowering.draft ? "unproved"
                                                     : "none"},
                          {"complete_size", lowering.complete_size},
                          {"undecided", lowering.undecided}};
    if (lowering.draft) {
      entry["right"] = show(language_, bridge.host, lowering.draft->finding.right);
      entry["length"] = lowering.length;
      entry["cost"] = lowering.cost;
    }
    entries.push_back(std::move(entry));
    proved += is_proved ? 1 : 0;
    if (lowering.draft && !is_proved)
      summary += fmt::format("{}: what was found did not pass the gate\n", left);
    if (!lowering.draft)
      summary += fmt::format("{}: nothing up to size {}\n", left, lowering.complete_size);
    if (lowering.undecided != 0)
      summary += fmt::format("{}: {} candidates undecided\n", left, lowering.undecided);
  }
  summary += fmt::format("{} of {} lowerings found and proved\n", proved, all.size());
  return finish(heading(bridge.host, "Synthesised lowerings, from") + rules, summary,
                {{"lowerings", entries}});
}

std::string Command::superopt() {
  std::vector<synth::NamedTerm> terms;
  const FileId file = program_.sources.add("--term", given_.term);
  read_terms(language_, program_.sources, file, given_.width, compilation_.diagnostics,
             [&](synth::NamedTerm term, Location location) {
               if (!terms.empty())
                 throw Mistake{location, "expected one term, and this is a second"};
               terms.push_back(std::move(term));
             });
  if (compilation_.diagnostics.has_errors()) return "";
  if (terms.empty()) throw Failure("superopt needs --term TERM");
  const Term& term = terms[0].term;
  const dsl::IrId ir = program_.types[term.type].ir;
  std::vector<TypeId> types = named_types();
  if (!types.empty() && program_.types[types[0]].ir != ir)
    throw Failure("--types must be of the term's IR");
  std::vector<TypeId> needed = variable_types(term);
  needed.push_back(term.type);
  for (const TypeId type : needed) {
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  const synth::Alphabet alphabet = {with_companions(language_, types),
                                    [this](const Term& t) { return allows(t.op); },
                                    constants(false)};
  const synth::Answer answer = superoptimize(workshop_, alphabet, term, effort(3));
  synth::Rulebook book(language_, project_, rewrite_host(language_, ir));
  json::object report = {{"term", nullptr},
                         {"original_cost", language_.cost(term)},
                         {"complete_size", answer.complete_size},
                         {"undecided", answer.undecided},
                         {"candidates", answer.candidates}};
  std::string text = fmt::format("nothing found; the term costs {}\n", language_.cost(term));
  if (answer.term) {
    const std::string found = show(language_, book.host(), {&*answer.term, 1}, terms[0].names);
    report["term"] = found;
    report["cost"] = language_.cost(*answer.term);
    report["size"] = synth::dag_size(*answer.term);
    text = fmt::format("{}\nproved; cost {}, from {}\n", found, language_.cost(*answer.term),
                       language_.cost(term));
  }
  text += fmt::format("the search was complete up to size {}", answer.complete_size);
  text += answer.undecided == 0
              ? "\n"
              : fmt::format(", but for {} undecided candidates\n", answer.undecided);
  if (!given_.generalises) return arguments_.json ? json::serialize(report) + "\n" : text;
  if (answer.term && !language_.is_matchable(term))
    text += "no pattern can match this term: an operator with effects is below its root\n";
  if (answer.term && language_.is_matchable(term))
    book.add(std::vector<synth::Finding>{{term, {*answer.term}}});
  std::string rules = heading(book.host(), "A superoptimized term, from");
  for (const synth::Rulebook::Rule& rule : book.rules()) rules += "\n" + book.text(rule);
  text += book_summary(book, report);
  return finish(rules, text, report);
}

std::string Command::mine() {
  std::vector<Term> corpus;
  for (const std::string& path : given_.corpus) {
    const FileId file = program_.sources.add(path, read_file(path));
    read_terms(language_, program_.sources, file, given_.width, compilation_.diagnostics,
               [&](synth::NamedTerm named, Location location) {
                 if (!corpus.empty() && language_.op(named.term).ir != language_.op(corpus[0]).ir)
                   throw Mistake{location, "this term is of another IR than the first"};
                 corpus.push_back(std::move(named.term));
               });
  }
  if (compilation_.diagnostics.has_errors()) return "";
  if (corpus.empty()) throw Failure("synth mine needs --corpus FILE, with at least one term");
  const std::vector<TypeId> types = named_types();
  const auto is_wanted = [&](const Term& t) {
    return types.empty() || std::ranges::count(types, t.type) != 0;
  };
  const synth::Harvest harvest = {
      given_.size.value_or(3), given_.arguments, given_.limit,
      [&](const Term& t) { return is_wanted(t) && std::ranges::all_of(t.children, is_wanted); },
      [&](OperatorId id) { return allows(id); }};
  synth::Effort each = effort(3);

  each.budget = synth::trial_budget(arguments_.gate);
  synth::Rulebook book(language_, project_, rewrite_host(language_, language_.op(corpus[0]).ir));
  const synth::Yield yield = synth::mine(workshop_, corpus, harvest, each, book);
  std::vector<synth::Rulebook::Rule> ranked = book.rules();
  const auto firings = [&](const synth::Rulebook::Rule& rule) {
    return yield.firings.at(rule.name);
  };
  std::ranges::stable_sort(ranked, std::greater(), firings);
  const std::size_t rare =
      std::erase_if(ranked, [&](const auto& rule) { return firings(rule) < given_.least_firings; });
  std::string rules =
      heading(book.host(),
              "Mined rules, each with the number of places in the corpus where it fires. From");
  json::array entries;
  for (const synth::Rulebook::Rule& rule : ranked) {
    rules += fmt::format("\n;; {}\n{}", firings(rule), book.text(rule));
    entries.push_back({{"name", rule.name}, {"firings", firings(rule)}});
  }
  json::object report = {
      {"terms", corpus.size()},     {"parts", yield.parts}, {"searched", yield.searched},
      {"improved", yield.improved}, {"rare", rare},         {"rules", entries}};
  std::string summary = fmt::format("{} terms, {} distinct parts: {} searched, {} improved\n",
                                    corpus.size(), yield.parts, yield.searched, yield.improved);
  summary += book_summary(book, report);
  if (rare != 0) summary += fmt::format("{} of those rules fire too seldom to be written\n", rare);
  return finish(rules, summary, report);
}

}  // namespace

std::string synthesize(const Arguments& arguments, Compilation& compilation) {
  Command command(arguments, compilation);
  const std::string& task = arguments.synthesis.task;
  if (task == "rewrites") return command.rewrites();
  if (task == "lowering") return command.lowering();
  return task == "mine" ? command.mine() : command.superopt();
}

}  // namespace skerry::cli
