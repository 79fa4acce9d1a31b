#include "compiler/theory/machine.hpp"

#include <fmt/format.h>

#include "skerry/saturate/analysis.hpp"

namespace skerry::theory {
namespace {

using saturate::ClassId;
using saturate::Search;
using saturate::Value;
using Kind = Instruction::Kind;

constexpr std::size_t max_depth = 2000;
constexpr std::size_t max_calls = 1'000'000;

Cell cell_of(Value value) { return std::bit_cast<std::uint64_t>(value); }
Value value_in(Cell cell) { return std::bit_cast<Value>(static_cast<std::uint64_t>(cell)); }
const Search::Cursor& cursor_in(Cell cell) {
  return *reinterpret_cast<const Search::Cursor*>(static_cast<std::uintptr_t>(cell));
}

}  // namespace

// One call of a term.
struct Machine::Frame {
  const Routine& routine;
  Search& search;
  Cell* cells;
  Cells* results;  // Null at the root, whose results join its class.

  Cells read(const match::Few<Register>& registers) const {
    Cells values;
    for (const Register source : registers) values.push_back(cells[source]);
    return values;
  }
};

// A fact is the id of a record, or nothing at a type that the analysis does not cover.
struct Machine::Domain {
  using Fact = std::optional<std::uint32_t>;

  Fact unknown(ClassId id) {
    const auto [entry, added] = defaults.try_emplace(machine.graph_.type(id));
    if (added) entry->second = first(analysis.unknown, {cell_of({id})});
    return entry->second;
  }

  Fact transfer(const auto& /*facts*/, ClassId id, const saturate::Node& node) {
    Fact all = unknown(id);
    if (!all) return all;
    Search search(machine.graph_);
    const Cell value = cell_of(search.focus(id, node));
    for (const Cell found : machine.call(search, analysis.transfer, {&value, 1}))
      all = merge(id, all, static_cast<std::uint32_t>(found));
    return all;
  }

  Fact merge(ClassId id, Fact a, Fact b) {
    if (!a || !b || a == b) return a;
    const auto [entry, added] = merged.try_emplace({machine.graph_.type(id), *a, *b});
    if (added) entry->second = first(analysis.merge, {cell_of({id}), *a, *b}).value_or(*a);
    return entry->second;
  }

  Fact first(dsl::TermId term, std::initializer_list<Cell> arguments) {
    Search search(machine.graph_);
    const Cells results = machine.call(search, term, arguments);
    return results.empty() ? Fact() : static_cast<std::uint32_t>(results[0]);
  }

  Machine& machine;
  dsl::Analysis analysis;
  std::map<std::uint32_t, Fact> defaults{};
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> merged{};
};

Machine::Machine(Language& language, const match::Forest& forest, saturate::EGraph& graph)
    : language_(language), program_(language.program), forest_(forest), graph_(graph) {
  ordinals_.push_back(0);
  for (const dsl::Type& type : program_.types) ordinals_.push_back(type.ordinal);
  for (const dsl::Analysis& analysis : analyses_of(program_)) {
    const auto& facts = saturate::analyse(graph, Domain{*this, analysis});
    // The guard that tests a value's type may come after the one that reads its fact.
    const std::size_t fields =
        program_.terms[program_.sorts[analysis.fact].variants[0]].parameters.size();
    const Cell blank = record(std::vector<Cell>(fields + 1));
    facts_.emplace_back([&facts, blank](ClassId id) { return facts[id].value_or(blank); });
  }
}

Cell Machine::record(std::vector<Cell> cells) {
  const auto [entry, added] = record_ids_.emplace(std::move(cells), records_.size());
  if (added) records_.push_back(&entry->first);
  return entry->second;
}

Machine::Cells Machine::call(Search& search, dsl::TermId id, std::span<const Cell> arguments) {
  const dsl::Term& term = program_.terms[id];
  if (depth_ == 0) calls_ = 0;
  if (depth_ >= max_depth || ++calls_ > max_calls) {
    throw Mistake{term.name.location,
                  fmt::format("'{}' is still running after {} calls, or {} calls deep",
                              term.name.text, max_calls, max_depth)};
  }
  auto helper = helpers_.find(id);
  if (helper == helpers_.end())
    helper = helpers_.emplace(id, compile(language_, forest_[id], id, nullptr)).first;
  const Routine& routine = helper->second;
  boost::container::small_vector<Cell, 128> cells(routine.registers,
                                                  boost::container::default_init);
  std::ranges::copy(arguments, cells.begin());
  Cells results;
  Frame frame = {routine, search, cells.data(), &results};
  ++depth_;
  run(frame, 0, routine.code.size());
  --depth_;
  if (results.empty() && !term.is_multi && !term.is_partial)
    throw Mistake{term.name.location, fmt::format("no rule of '{}' matches", term.name.text)};
  return results;
}

inline SymbolId Machine::symbol(const Frame& frame, const Instruction& make) {
  const auto type =
      static_cast<std::uint32_t>(make.number != 0 ? make.number - 1 : frame.cells[make.first]);
  if (make.immediates.empty()) return language_.terms.symbol(make.index, type, make.inputs.size());
  const Cells immediates = frame.read(make.immediates);
  return language_.terms.symbol<Cell>(make.index, type, make.inputs.size(),
                                      {immediates.data(), immediates.size()});
}

inline Cell Machine::make_later(const Frame& frame, const Instruction& make) {
  const auto operand = [&](std::size_t i) {
    return i < make.inputs.size() ? value_in(frame.cells[make.inputs[i]]) : Value();
  };
  return cell_of(
      batch_.make(make.second, symbol(frame, make), make.inputs.size(), operand(0), operand(1)));
}

// Runs an instruction that is not a loop. Returns whether it passes.
bool Machine::run_rare(Frame& frame, const Instruction& instruction) {
  Cell& target = frame.cells[instruction.target];
  const Cell first = frame.cells[instruction.first];
  const Cell second = frame.cells[instruction.second];
  Cells inputs = frame.read(instruction.inputs);
  const std::span<const Cell> given(inputs.data(), inputs.size());
  const auto record_in = [&](Cell cell) -> auto& { return *records_[std::size_t(cell)]; };
  switch (instruction.kind) {
    case Kind::Immediate:
      target = language_.terms[cursor_in(first).node->symbol].immediates[instruction.index];
      return true;
    case Kind::Make: {
      boost::container::small_vector<Value, 4> operands;
      std::ranges::transform(given, std::back_inserter(operands), value_in);
      target =
          cell_of(frame.search.make(symbol(frame, instruction), {operands.data(), given.size()}));
      return true;
    }
    case Kind::Field: target = record_in(first)[instruction.index + 1]; return true;
    case Kind::Signed: {
      const unsigned width = language_.model.meanings.shape(type_of(std::uint32_t(second))).width;
      target = bits::sign_ext(first, width, 128);
      return true;
    }
    case Kind::Compute: {
      Computation& computation = *instruction.computation;
      const auto formula = computation.formulas.find(
          std::vector(given.begin(), given.begin() + std::ptrdiff_t(computation.types)));
      target = formula == computation.formulas.end() ? 0 : formula->second(given);
      return true;
    }
    case Kind::Record:
      inputs.insert(inputs.begin(), instruction.index);
      target = record({inputs.begin(), inputs.end()});
      return true;
    case Kind::Fact: target = facts_[instruction.index](value_in(first).id); return true;
    case Kind::IsVariant: return record_in(first)[0] == instruction.index;
    case Kind::AreEqual: return first == second;
    case Kind::Types: {
      std::vector<unsigned> tuple;
      for (const Cell type : given) tuple.push_back(ordinals_[std::size_t(type)]);
      return std::ranges::binary_search(instruction.test->tuples, tuple);
    }
    case Kind::Call: {
      const Cells results = call(frame.search, dsl::TermId(instruction.index), given);
      if (!results.empty()) target = results[0];
      return !results.empty();
    }
    default:
      throw Mistake{instruction.name->location,
                    fmt::format("'{}' is the host's, so only generated C++ can run it",
                                instruction.name->text)};
  }
}

// Returns false once the term is finished, or the search is.
bool Machine::run(Frame& frame, std::uint32_t from, std::uint32_t to) {
  Cell* const cells = frame.cells;
  Search& search = frame.search;
  const Instruction* const code = frame.routine.code.data();
  for (std::uint32_t at = from; at < to;) {
    const Instruction& now = code[at++];
    Cell& target = cells[now.target];
    const Cell& first = cells[now.first];
    bool passes = true;
    switch (now.kind) {
      case Kind::Literal: target = now.number; break;
      case Kind::Operand: target = cell_of(Search::operand(cursor_in(first), now.index)); break;
      case Kind::TypeOf: target = graph_.type(value_in(first).id); break;
      case Kind::MakeLater: target = make_later(frame, now); break;
      case Kind::YieldLater:
        if (!batch_.unite(search, value_in(cells[0]), value_in(first))) return false;
        break;
      case Kind::IsOpcode: passes = cursor_in(first).node->opcode == now.index; break;
      case Kind::IsNumber: passes = first == now.number; break;
      case Kind::AreSame: passes = value_in(first).id == value_in(cells[now.second]).id; break;
      case Kind::TypeIn:
        passes = ((std::uint64_t(now.number) >> ordinals_[std::size_t(first)]) & 1) != 0;
        break;
      case Kind::Admit: passes = search.admits(static_cast<saturate::RuleId>(now.index)); break;
      case Kind::EachNode:
        for (const Search::Cursor& cursor : search.nodes(value_in(first))) {
          target = reinterpret_cast<std::uintptr_t>(&cursor);
          if (!run(frame, at, now.end)) return false;
          if (!frame.routine.is_multi) break;
        }
        passes = false;
        break;
      case Kind::EachResult:
        if (!run_results(frame, now, at)) return false;
        passes = false;
        break;
      case Kind::Yield:
        if (frame.results != nullptr) frame.results->push_back(first);
        if (frame.results != nullptr ? !frame.routine.is_multi : !search.unite(value_in(first)))
          return false;
        break;
      default: passes = run_rare(frame, now);
    }
    if (!passes) at = now.end;
  }
  return true;
}

bool Machine::run_results(Frame& frame, const Instruction& instruction, std::uint32_t from) {
  const Cells inputs = frame.read(instruction.inputs);
  const Cells results =
      call(frame.search, dsl::TermId(instruction.index), {inputs.data(), inputs.size()});
  return std::ranges::all_of(results, [&](Cell result) {
    frame.cells[instruction.target] = result;
    return run(frame, from, instruction.end);
  });
}

saturate::Matcher Machine::matcher(const std::set<dsl::RuleId>& rules) {
  std::set<dsl::TermId> terms;
  for (const dsl::RuleId id : rules) terms.insert(program_.rules[id].term);
  saturate::Matcher made = {.depth = 1, .is_local = true};
  std::vector<Routine> routines;
  std::size_t registers = 1;
  for (const dsl::TermId term : terms) {
    Routine& routine = routines.emplace_back(compile(language_, forest_[term], term, &rules));
    // An explanation needs the loops that matched to be still open.
    if (!graph_.explains()) put_off_right_sides(routine);
    made.depth = std::max(made.depth, routine.depth);
    made.is_local = made.is_local && routine.is_local;
    registers = std::max(registers, routine.registers);
  }
  made.finish = [this](Search& search) { batch_.flush(search); };
  made.match = [this, routines, cells = std::vector<Cell>(registers)](Search& search,
                                                                      Value root) mutable {
    cells[0] = cell_of(root);
    for (const Routine& routine : routines) {
      Frame frame = {routine, search, cells.data(), nullptr};
      if (!run(frame, 0, routine.code.size())) return;
    }
  };
  return made;
}

std::optional<Cell> Machine::ask(dsl::TermId term, ClassId id, const saturate::Node& node) {
  const dsl::IrId ir = program_.sorts[program_.terms[term].parameters[0]].ir;
  if (program_.types[type_of(graph_.type(id))].ir != ir) return std::nullopt;
  Search search(graph_);
  const Cell value = cell_of(search.focus(id, node));
  const Cells results = call(search, term, {&value, 1});
  return results.empty() ? std::nullopt : std::optional(results[0]);
}

saturate::Cost Machine::cost(dsl::TermId term) {
  if (term) {
    return [this, term](ClassId id, const saturate::Node& node) {
      return static_cast<double>(ask(term, id, node).value_or(0));
    };
  }
  // Of each operator whose cost is the same at all its types.
  Store<dsl::OperatorId, std::optional<double>> fixed;
  for (const dsl::OperatorId op : program_.operators.ids()) {
    const auto [least, most] =
        std::ranges::minmax_element(language_.model.meanings.of(op), {}, &semantics::Meaning::cost);
    fixed.add(least->cost == most->cost ? std::optional<double>(least->cost) : std::nullopt);
  }
  dsl::TermId by_facts = find(program_.term_names, dsl::fact_cost_name);
  if (by_facts && !describes_node(program_, by_facts)) by_facts = {};
  return [this, fixed, by_facts](ClassId id, const saturate::Node& node) -> double {
    if (node.opcode == saturate::leaf_opcode) return 1;
    if (const std::optional<Cell> found = by_facts ? ask(by_facts, id, node) : std::nullopt)
      return static_cast<double>(*found);
    const dsl::OperatorId op(node.opcode);
    if (const std::optional<double> cost = fixed[op]) return *cost;
    const std::vector<dsl::TypeId> types = language_.variables(
        language_.terms[node.symbol],
        [&](std::size_t i) { return type_of(graph_.type(node.operands()[i])); });
    return language_.model.meanings.find(op, types)->cost;
  };
}

}  // namespace skerry::theory
