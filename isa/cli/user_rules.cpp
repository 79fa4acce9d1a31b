#include "isa/cli/user_rules.hpp"

#include <fmt/format.h>

#include "compiler/driver/compilation.hpp"
#include "compiler/match/interpreter.hpp"
#include "compiler/verify/gate.hpp"
#include "isa/cli/tools.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace skerry::cc {
namespace {

namespace fs = std::filesystem;
using aegraph::NodeId;
using match::Datum;
using match::DatumId;
using Parameter = dsl::Operator::Parameter;

struct ProvedRules {
  explicit ProvedRules(std::span<const fs::path> files)
      : compilation(files, driver::library_directory(), {}), program(compilation.program) {
    stop_at_errors();
    simplify = dsl::find(program.term_names, "simplify");
    if (!simplify || program.terms[simplify].rules.empty()) {
      throw Rejection(fmt::format("{}: error: there are no rules for 'simplify' here\n",
                                  files.back().string()));
    }
    link();
    stop_at_errors();
    verify::Report report = verify::run_gate(program, *compilation.model,
                                             {.threads = available_cores(),
                                              .cache = driver::default_cache(),
                                              .only = {},
                                              .progress = {}},
                                             compilation.diagnostics);
    for (const verify::Outcome& rule : report.rules) {
      if (rule.state == verify::State::Assumed)
        compilation.diagnostics.warning(rule.location, "this rule is assumed: " + rule.reason);
    }
    stop_at_errors();
    write_error(compilation.diagnostics.render(program.sources));
    is_refinement = std::move(report.is_refinement);
    is_refinement.resize(program.rules.size());
  }

  void stop_at_errors() const {
    if (compilation.diagnostics.has_errors())
      throw Rejection(compilation.diagnostics.render(program.sources));
  }

  // A proof about another `iadd` than ours would say nothing of our code.
  bool is_shipped(const dsl::Name& name, const char* library) {
    std::error_code ignored;
    if (fs::equivalent(fs::path(program.sources.path(name.location.file)).parent_path(),
                       driver::library_directory() / library, ignored))
      return true;
    compilation.diagnostics.error(
        name.location, fmt::format("the mid-end knows only what (import clif) declares, and not "
                                   "this '{}'",
                                   name.text));
    return false;
  }

  void link() {
    if (!is_shipped(program.terms[simplify].name, "core")) return;
    for (const dsl::TypeId id : program.types.ids()) {
      if (!is_shipped(program.types[id].name, "core")) return;
      types[static_cast<ir::Type>(program.types[id].ordinal)] = id;
    }
    const auto known = clif::operators(ir::Opcode{});
    for (const dsl::Operator& op : program.operators) {
      const dsl::Name& name = program.terms[op.term].name;
      if (!is_shipped(name, "clif")) return;
      const auto opcode = static_cast<ir::Opcode>(
          std::ranges::find(known, name.text, [](const auto& info) { return info.name; }) -
          known.begin());
      terms[opcode] = op.term;
      opcodes[op.term] = opcode;
    }
  }

  driver::Compilation compilation;
  const dsl::Program& program;
  dsl::TermId simplify;
  Store<dsl::RuleId, bool> is_refinement;
  std::map<ir::Type, dsl::TypeId> types;
  std::map<ir::Opcode, dsl::TermId> terms;
  std::map<dsl::TermId, ir::Opcode> opcodes;
};

// One run of `simplify`. To the interpreter a class is a leaf, whose nodes it asks for.
class Matching {
 public:
  Matching(const ProvedRules& rules, aegraph::Rewriter& graph)
      : rules_(rules), program_(rules.program), graph_(graph), data_(program_) {}

  bool run(NodeId root, skerry_1::Yield<aegraph::Rewrite> yield) {
    const driver::Compilation& compilation = rules_.compilation;
    match::Interpreter interpreter(program_, *compilation.model, compilation.forest, data_);
    interpreter.nodes_of = [&](DatumId leaf) { return nodes_of(leaf); };
    for (const auto& [value, id, effects] :
         interpreter.call(rules_.simplify, std::array{leaf(root)})) {
      // Only a `multi` helper makes two of these, one for each of its results.
      if (std::ranges::count_if(effects, [&](DatumId made) { return !only_traps(made); }) > 1)
        continue;
      const dsl::Rule& rule = program_.rules[id];
      const Position position = program_.sources.position(rule.location);
      graph_.on_rule(
          {id.index(), rule.name, program_.sources.path(rule.location.file), position.line});
      const auto& expansion = compilation.model->expansions[id];
      made_.clear();
      for (const DatumId effect : effects) make(effect);
      if (!yield({make(value), rules_.is_refinement[id] || !expansion || expansion->replaces}))
        return false;
    }
    return true;
  }

 private:
  dsl::TypeId type_of(ir::Type type) const {
    return type == ir::Type::None ? dsl::TypeId() : rules_.types.at(type);
  }

  DatumId leaf(NodeId value) {
    const auto known =
        std::ranges::find_if(leaves_, [&](NodeId other) { return graph_.same(other, value); });
    const std::size_t number = known - leaves_.begin();
    if (known == leaves_.end()) leaves_.push_back(value);
    return data_.add({Datum::Kind::Leaf, program_.terms[rules_.simplify].result, number,
                      type_of(graph_.type(value))});
  }

  DatumId immediate(dsl::SortId id, ir::Immediate bits) {
    const dsl::Sort& sort = program_.sorts[id];
    if (sort.kind == dsl::Sort::Kind::Enum) return data_.apply(sort.variants.at(bits), {});
    return data_.number(id, sort.is_signed ? bits::sign_ext(U128{bits}, sort.width, 128) : bits);
  }

  std::vector<DatumId> nodes_of(DatumId value) {
    std::vector<DatumId> nodes;
    for (const NodeId node : graph_.nodes(leaves_[static_cast<std::size_t>(data_[value].number)])) {
      const auto known = rules_.terms.find(graph_.opcode(node));
      if (known == rules_.terms.end()) continue;
      const dsl::Term& term = program_.terms[known->second];
      if (program_.operators[term.op].is_variadic) continue;
      std::vector<DatumId> arguments;
      for (const Parameter& parameter : program_.operators[term.op].parameters) {
        if (parameter.kind == Parameter::Kind::Type) {
          arguments.push_back(data_.type(type_of(graph_.type(node))));
        } else if (parameter.kind == Parameter::Kind::Operand) {
          arguments.push_back(leaf(graph_.operand(node, parameter.position)));
        } else {
          arguments.push_back(immediate(term.parameters[arguments.size()],
                                        graph_.immediate(node, parameter.position)));
        }
      }
      nodes.push_back(data_.apply(known->second, std::move(arguments)));
    }
    return nodes;
  }

  ir::Immediate bits_of(const Datum& datum) const {
    if (datum.term) return program_.terms[datum.term].variant.value_or(0);
    const unsigned width = datum.type ? rules_.compilation.model->meanings.shape(datum.type).width
                                      : program_.sorts[datum.sort].width;
    return static_cast<ir::Immediate>(width == 0 ? datum.number : low_bits(datum.number, width));
  }

  bool only_traps(DatumId effect) const {
    const auto& op = info(rules_.opcodes.at(data_[effect].term));
    return !op.loads && !op.stores && !op.jumps;
  }

  NodeId make(DatumId id) {
    const Datum& datum = data_[id];
    if (datum.kind == Datum::Kind::Leaf) return leaves_[static_cast<std::size_t>(datum.number)];
    if (const auto known = made_.find(id); known != made_.end()) return known->second;
    const dsl::Term& term = program_.terms[datum.term];
    std::vector<NodeId> operands;
    std::vector<ir::Immediate> immediates;
    for (const DatumId argument : datum.arguments) {
      if (data_[argument].kind == Datum::Kind::Type) continue;
      if (data_[argument].sort == program_.terms[rules_.simplify].result) {
        operands.push_back(make(argument));
      } else {
        immediates.push_back(bits_of(data_[argument]));
      }
    }
    if (term.role == dsl::Role::Result) return graph_.result(operands[0], immediates[0]);
    if (term.role == dsl::Role::Results) return graph_.results(operands);
    const auto type = static_cast<ir::Type>(datum.type ? program_.types[datum.type].ordinal : 0);
    return made_[id] = graph_.make(rules_.opcodes.at(datum.term), type, operands, immediates);
  }

  const ProvedRules& rules_;
  const dsl::Program& program_;
  aegraph::Rewriter& graph_;
  match::Data data_;
  std::vector<NodeId> leaves_;
  std::map<DatumId, NodeId> made_;
};

}  // namespace

decltype(aegraph::Options::extra_rules) load_rules(std::span<const fs::path> files) {
  return [rules = std::make_shared<ProvedRules>(files)](aegraph::Rewriter& graph, NodeId root,
                                                        skerry_1::Yield<aegraph::Rewrite> yield) {
    try {
      return Matching(*rules, graph).run(root, yield);
    } catch (const Mistake& mistake) {
      Diagnostics diagnostics;
      diagnostics.report(mistake);
      throw Rejection(diagnostics.render(rules->program.sources));
    }
  };
}

}  // namespace skerry::cc
