// Stack slots become SSA values.
//
// A slot qualifies if its address, plus constants, is only ever the address of a plain load or
// store. The edges of those accesses cut it into cells, and each cell is a variable: it gets a
// parameter at the iterated dominance frontier of its stores (Cytron and others, 1991). An access
// that covers several cells joins or splits them with shifts.
#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/cfg/constants.hpp"
#include "runtime/cfg/passes.hpp"

namespace skerry::cfg {
namespace {

using ir::Opcode;
using ir::SlotId;
using ir::Type;
using CellId = Id<struct CellTag>;

constexpr std::size_t max_cells = 64;  // Of one slot.
constexpr std::size_t steps_per_value = 16;

Type integer_of(std::int64_t bits) {
  for (const Type type : {Type::I8, Type::I16, Type::I32, Type::I64, Type::I128}) {
    if (clif::width_of(type) == bits) return type;
  }
  return Type::None;
}

// An address in a slot, or with no slot perhaps a constant.
struct Place {
  SlotId slot;
  std::int64_t offset = 0;
  bool is_constant = false;
};

struct Access {
  ValueId instruction;
  Place place;
  Type type = Type::None;
  bool is_big_endian = false;

  Type integer() const { return integer_of(clif::width_of(type)); }
  std::int64_t end() const { return place.offset + clif::width_of(type) / 8; }
};

struct Cell {
  std::int64_t offset = 0;
  Type type = Type::None;
  std::vector<BlockId> stores{};
  // Its values in blocks on a path down the dominator tree.
  std::vector<std::pair<BlockId, ValueId>> values{};
};

// The accesses to each slot that does not escape.
class Survey {
 public:
  explicit Survey(const Graph& graph)
      : accesses(graph.function().slots.size()),
        graph_(graph),
        function_(graph.function()),
        places_(function_.value_count()),
        escapes_(function_.slots.size()) {
    for (const BlockId block : graph.analysis().dominators.subtree(ir::Function::entry)) {
      for (const ValueId id : function_.blocks[block].instructions) visit(id);
      for (const ir::Edge& edge : graph.successors(block)) follow(edge);
    }
    for (const SlotId slot : function_.slots.ids()) {
      if (escapes_[slot] != 0) accesses[slot].clear();
    }
  }

  Store<SlotId, std::vector<Access>> accesses;

 private:
  void escape(ValueId value) {
    if (places_[value].slot) escapes_[places_[value].slot] = 1;
  }

  void follow(const ir::Edge& edge) {
    for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
      if (graph_.predecessors(edge.target).size() > 1) {
        escape(edge.arguments[i]);
      } else {
        places_[function_.blocks[edge.target].parameters[i]] = places_[edge.arguments[i]];
      }
    }
  }

  bool displaces(ValueId sum, ValueId address, ValueId distance) {
    if (!places_[address].slot || !places_[distance].is_constant) return false;
    const std::int64_t offset = places_[distance].offset;
    if (offset != static_cast<std::int32_t>(offset)) return false;
    places_[sum] = {places_[address].slot, places_[address].offset + offset};
    return true;
  }

  // The counter of a loop that has just been unrolled is a long chain of sums.
  bool folds(ValueId id, std::span<const ValueId> operands) {
    if (operands.empty() || operands.size() > 2 || function_.type(id) == Type::I128 ||
        !places_[operands.front()].is_constant || !places_[operands.back()].is_constant)
      return false;
    const std::array<U128, 2> known = {static_cast<std::uint64_t>(places_[operands.front()].offset),
                                       static_cast<std::uint64_t>(places_[operands.back()].offset)};
    if (const auto result = fold(function_, id, std::span(known).first(operands.size())))
      places_[id] = {SlotId(), static_cast<std::int64_t>(*result), true};
    return true;
  }

  void visit(ValueId id) {
    const ir::Node& node = function_[id];
    std::span<const ValueId> operands = function_.operands(id);
    const auto offset = static_cast<std::int32_t>(node.immediates[1]);
    if (folds(id, operands)) return;
    if (node.opcode == Opcode::iconst) {
      places_[id] = {SlotId(), static_cast<std::int64_t>(node.immediates[0]), true};
    } else if (node.opcode == Opcode::stack_addr) {
      places_[id] = {SlotId(node.immediates[0]), offset};
    } else if (node.opcode == Opcode::iadd) {
      if (displaces(id, operands[0], operands[1]) || displaces(id, operands[1], operands[0]))
        return;
    } else if ((node.opcode == Opcode::load || node.opcode == Opcode::store) &&
               places_[operands.back()].slot &&
               (node.immediates[0] & ir::memory_flag::is_volatile) == 0) {
      const Place place = places_[operands.back()];
      add({id,
           {place.slot, place.offset + offset},
           node.opcode == Opcode::load ? node.type : function_.type(operands[0]),
           (node.immediates[0] & ir::memory_flag::big) != 0});
      operands = operands.first(operands.size() - 1);
    }
    for (const ValueId operand : operands) escape(operand);
  }

  void add(const Access& access) {
    accesses[access.place.slot].push_back(access);
    if (access.place.offset < 0 ||
        std::cmp_greater(access.end(), function_.slots[access.place.slot].size)) {
      escapes_[access.place.slot] = 1;
    }
  }

  const Graph& graph_;
  const ir::Function& function_;
  Store<ValueId, Place> places_;
  Store<SlotId, std::uint8_t> escapes_;
};

// Empty if the accesses cut the slot into too many cells, or into one of an odd size.
std::vector<Cell> cells_of(std::span<const Access> accesses) {
  std::vector<std::int64_t> cuts;
  for (const Access& access : accesses)
    cuts.insert(cuts.end(), {access.place.offset, access.end()});
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  if (cuts.size() > max_cells + 1) return {};
  std::vector<Cell> cells;
  for (const std::int64_t cut : cuts) cells.push_back({cut});
  for (const Access& access : accesses) {
    for (std::size_t i = std::ranges::lower_bound(cuts, access.place.offset) - cuts.begin();
         cuts[i] < access.end(); ++i) {
      const Type integer = integer_of(8 * (cuts[i + 1] - cuts[i]));
      if (integer == Type::None) return {};
      // A struct of floats is copied as integers, and is better kept as floats.
      if (integer == access.integer() && ir::is_float(access.type)) cells[i].type = access.type;
      if (cells[i].type == Type::None) cells[i].type = integer;
    }
  }
  std::erase_if(cells, [](const Cell& cell) { return cell.type == Type::None; });
  return cells;
}

class Promoter {
 public:
  explicit Promoter(const Graph& graph)
      : graph_(graph),
        order_(dominance_order(graph.function(), graph.analysis())),
        steps_(10'000 + steps_per_value * graph.function().value_count()) {}

  // Whether there is anything to promote, within the limit on work.
  bool plan(const Survey& survey) {
    for (const std::vector<Access>& accesses : survey.accesses) add_slot(accesses);
    return !cells_.empty() && find_frontiers() && place_parameters();
  }

  void rewrite(ir::Function& function) {
    function_ = &function;
    replacements_.resize(function.value_count());
    for (const BlockId block : order_.blocks()) {
      block_ = block;
      for (const CellId cell : parameters_[block])
        write(cell, function.add_parameter(block, cells_[cell].type));
      std::vector<ValueId> instructions = std::exchange(function.blocks[block].instructions, {});
      for (const ValueId id : std::span(instructions).first(instructions.size() - 1)) move(id);
      for (ir::Edge& edge : function.blocks[block].successors) {
        for (ValueId& argument : edge.arguments) rename(argument);
        for (const CellId cell : parameters_[edge.target]) edge.arguments.push_back(read(cell));
      }
      move(instructions.back());
    }
  }

 private:
  struct Cover {
    Access access;
    CellId first;
    CellId last;                 // One past.
    bool is_big_endian = false;  // The slot is, if any access to it is.
  };

  void add_slot(std::span<const Access> accesses) {
    const std::vector<Cell> cells = cells_of(accesses);
    if (cells.empty()) return;
    const std::size_t base = cells_.size();
    for (const Cell& cell : cells) cells_.add(cell);
    const auto at = [&](std::int64_t offset) {
      return CellId(base +
                    (std::ranges::lower_bound(cells, offset, {}, &Cell::offset) - cells.begin()));
    };
    const bool is_big_endian = std::ranges::any_of(accesses, &Access::is_big_endian);
    for (const Access& access : accesses) {
      const Cover cover = {access, at(access.place.offset), at(access.end()), is_big_endian};
      covers_.emplace(access.instruction, cover);
      if (!graph_.function()[access.instruction].is(Opcode::store)) continue;
      for (std::size_t i = cover.first.index(); i < cover.last.index(); ++i)
        cells_[CellId(i)].stores.push_back(graph_.home(access.instruction));
    }
  }

  bool step() { return steps_ > 0 && --steps_ > 0; }

  bool find_frontiers() {
    frontiers_.resize(graph_.function().blocks.size());
    for (const BlockId block : order_.blocks()) {
      for (const EdgeRef edge : graph_.predecessors(block)) {
        for (BlockId above = edge.source; above != graph_.dominator(block);
             above = graph_.dominator(above)) {
          if (!frontiers_[above].empty() && frontiers_[above].back() == block) break;
          if (!step()) return false;
          frontiers_[above].push_back(block);
        }
      }
    }
    return true;
  }

  bool place_parameters() {
    parameters_.resize(graph_.function().blocks.size());
    for (const CellId cell : cells_.ids()) {
      std::vector<BlockId>& pending = cells_[cell].stores;
      pending.erase(std::unique(pending.begin(), pending.end()), pending.end());
      for (std::size_t i = 0; i < pending.size(); ++i) {
        for (const BlockId merge : frontiers_[pending[i]]) {
          if (!step()) return false;
          if (!parameters_[merge].empty() && parameters_[merge].back() == cell) continue;
          parameters_[merge].push_back(cell);
          pending.push_back(merge);
        }
      }
    }
    return true;
  }

  void rename(ValueId& value) const {
    if (replacements_[value]) value = replacements_[value];
  }

  ValueId emit(Opcode opcode, Type type, std::initializer_list<ValueId> operands,
               std::initializer_list<ir::Immediate> immediates = {}) {
    return function_->append(block_, opcode, type, operands, immediates);
  }

  ValueId convert(ValueId value, Type to) {
    const Type from = function_->type(value);
    if (from == to) return value;
    const unsigned from_bits = clif::width_of(from);
    const unsigned to_bits = clif::width_of(to);
    if (from_bits == to_bits) return emit(Opcode::bitcast, to, {value});
    return convert(emit(from_bits < to_bits ? Opcode::uextend : Opcode::ireduce,
                        integer_of(to_bits), {convert(value, integer_of(from_bits))}),
                   to);
  }

  void write(CellId cell, ValueId value) { cells_[cell].values.emplace_back(block_, value); }

  // What was never stored may be anything, and is 0.
  ValueId read(CellId cell) {
    auto& values = cells_[cell].values;
    while (!values.empty() && !order_.dominates(values.back().first, block_)) values.pop_back();
    if (values.empty())
      write(cell, convert(emit(Opcode::iconst, Type::I8, {}, {0}), cells_[cell].type));
    return values.back().second;
  }

  ValueId shifted(Opcode shift, ValueId value, const Cover& cover, const Cell& cell) {
    const Access& access = cover.access;
    const std::int64_t bits = cover.is_big_endian
                                  ? 8 * (access.end() - cell.offset) - clif::width_of(cell.type)
                                  : 8 * (cell.offset - access.place.offset);
    if (bits == 0) return value;
    const ValueId amount = emit(Opcode::iconst, Type::I32, {}, {static_cast<ir::Immediate>(bits)});
    return emit(shift, access.integer(), {convert(value, access.integer()), amount});
  }

  ValueId reordered(ValueId value, const Cover& cover) {
    const Type type = cover.access.integer();
    if (cover.is_big_endian == cover.access.is_big_endian || type == Type::I8) return value;
    return emit(Opcode::bswap, type, {convert(value, type)});
  }

  void store(const Cover& cover, ValueId value) {
    value = reordered(value, cover);
    for (std::size_t i = cover.first.index(); i < cover.last.index(); ++i) {
      const Cell& cell = cells_[CellId(i)];
      write(CellId(i), convert(shifted(Opcode::ushr, value, cover, cell), cell.type));
    }
  }

  ValueId load(const Cover& cover) {
    const bool is_whole = cover.first.index() + 1 == cover.last.index();
    const Type type = is_whole ? cover.access.type : cover.access.integer();
    ValueId joined;
    for (std::size_t i = cover.first.index(); i < cover.last.index(); ++i) {
      const ValueId part =
          shifted(Opcode::ishl, convert(read(CellId(i)), type), cover, cells_[CellId(i)]);
      joined = joined ? emit(Opcode::bor, type, {joined, part}) : part;
    }
    return convert(reordered(joined, cover), cover.access.type);
  }

  void move(ValueId id) {
    for (ValueId& operand : function_->operands(id)) rename(operand);
    const auto cover = covers_.find(id);
    if (cover == covers_.end()) {
      function_->blocks[block_].instructions.push_back(id);
    } else if ((*function_)[id].is(Opcode::store)) {
      store(cover->second, function_->operands(id)[0]);
    } else {
      replacements_[id] = load(cover->second);
    }
  }

  const Graph& graph_;
  DominanceOrder order_;
  std::size_t steps_;  // That are left.
  Store<CellId, Cell> cells_;
  boost::unordered_flat_map<ValueId, Cover> covers_;
  Store<BlockId, boost::container::small_vector<BlockId, 2>> frontiers_;
  Store<BlockId, boost::container::small_vector<CellId, 2>> parameters_;
  ir::Function* function_ = nullptr;
  Store<ValueId, ValueId> replacements_;  // Of loads.
  BlockId block_;
};

}  // namespace

void promote_slots(Graph& graph, Budget& /*budget*/) {
  if (graph.function().slots.empty()) return;
  const Survey survey(graph);
  if (std::ranges::all_of(survey.accesses, &std::vector<Access>::empty)) return;
  Promoter promoter(graph);
  if (promoter.plan(survey))
    graph.edit_code([&](ir::Function& function) { promoter.rewrite(function); });
}

}  // namespace skerry::cfg
