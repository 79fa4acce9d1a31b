// An address has an origin if it is that of a slot or a global, plus indexes. It is taken to stay
// in that object. A difference of two 64-bit values is no index, since it may lead from one object
// to another. A slot escapes when such an address is put to any use but an access or a comparison.
#include "runtime/aegraph/aliases.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

namespace skerry::aegraph {
namespace {

using enum Opcode;

constexpr ObjectId difference{0xffff'fffe};  // An origin that is no object.
constexpr unsigned max_constant_terms = 4;   // In one address.

std::uint64_t offset_of(Immediate bits) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(bits)});
}

unsigned size_of(Opcode opcode, Type type) {
  switch (opcode) {
    case uload8:
    case sload8:
    case istore8: return 1;
    case uload16:
    case sload16:
    case istore16: return 2;
    case uload32:
    case sload32:
    case istore32: return 4;
    default: return clif::width_of(type) / 8;
  }
}

bool are_told_apart(const Place& a, const Place& b, Immediate mask) {
  return (a.flags & mask) != 0 && (b.flags & mask) != 0 && ((a.flags ^ b.flags) & mask) != 0;
}

}  // namespace

Aliases::Aliases(const Input& input, const Program& program)
    : input_(input),
      function_(input.function),
      program_(program),
      has_escaped_(function_.slots.size()),
      loops_(input.flow.loops.headers.size()) {
  name_globals();
  if (!function_.slots.empty() || !function_.globals.empty())
    origins_.resize(function_.value_count());
  for (const BlockId block : input.order.blocks()) read_block(block);
  if (loops_.size() == 1) return;
  // A loop's header comes after those of the loops round it.
  for (const BlockId block : input.order.blocks() | std::views::reverse) {
    if (!input.flow.loops.is_header(block)) continue;
    const LoopId loop = input.loop_of(block);
    append(loops_[input.flow.loops.parent(loop)], loops_[loop]);
  }
}

void Aliases::name_globals() {
  declarations_.resize(function_.globals.size());
  if (declarations_.size() < 2) return;
  boost::unordered_flat_map<std::string_view, ir::GlobalId> firsts(declarations_.size());
  for (const ir::GlobalId id : function_.globals.ids()) {
    const ir::Global& global = function_.globals[id];
    const ir::GlobalId first = firsts.try_emplace(global.symbol.name, id).first->second;
    const bool is_alike = function_.globals[first].is_thread_local == global.is_thread_local;
    declarations_[id.index()] = (is_alike ? first : id).index();
  }
}

void Aliases::read_block(BlockId block) {
  const ir::Block& code = function_.blocks[block];
  const LoopId loop = input_.loop_of(block);
  for (const ValueId instruction : code.instructions) {
    const Opcode opcode = function_[instruction].opcode;
    const Traits& traits = traits_of(opcode);
    access_count_ += traits.loads || traits.stores ? 1 : 0;
    loops_[loop].calls |= ir::is_call(opcode);
    if (traits.stores && loop != cfg::LoopForest::root) {
      const LinkId link = links_.add({instruction, LinkId()});
      append(loops_[loop], {link, link, 1});
    }
    if (!origins_.empty()) trace_addresses(instruction);
  }
  if (has_escaped_.empty()) return;
  for (const ir::Edge& edge : code.successors) {
    for (const ValueId argument : edge.arguments) escape(argument);
  }
}

void Aliases::append(Writes& writes, const Writes& more) {
  writes.calls |= more.calls;
  if (more.count == 0) return;
  (writes.count == 0 ? writes.first : links_[writes.last].next) = more.first;
  writes.last = more.last;
  writes.count += more.count;
}

void Aliases::trace_addresses(ValueId instruction) {
  const ir::Node& node = function_[instruction];
  std::span<const ValueId> operands = function_.operands(instruction);
  switch (node.opcode) {
    case stack_addr:
    case symbol_value:
    case tls_value: origins_[instruction] = object_named(node.opcode, node.immediates[0]); return;
    case icmp: return;
    case iadd: {
      const ObjectId left = origins_[operands[0]];
      const ObjectId right = origins_[operands[1]];
      origins_[instruction] = left && right ? difference : left ? left : right;
      if (!left || !right) return;
      break;
    }
    case isub:
    case ineg:
    case bnot: origins_[instruction] = difference; break;
    default:
      if (traits_of(node.opcode).stores ||
          (traits_of(node.opcode).loads && !is_constant_load(node)))
        operands = operands.first(operands.size() - 1);
  }
  if (has_escaped_.empty()) return;
  for (const ValueId operand : operands) escape(operand);
}

void Aliases::escape(ValueId value) {
  if (is_slot(origins_[value])) has_escaped_[origins_[value].index()] = 1;
}

ObjectId Aliases::object_named(Opcode opcode, Immediate reference) const {
  if (opcode == stack_addr) return ObjectId(reference);
  if ((opcode != symbol_value && opcode != tls_value) ||
      function_.globals[ir::GlobalId(reference)].is_alias) {
    return {};
  }
  return ObjectId(function_.slots.size() + declarations_[reference]);
}

void Aliases::find_base(ValueId address, Place& place) const {
  const auto take_object = [&](const auto& node) {
    const ObjectId object = object_named(node.opcode, node.immediates[0]);
    if (!object) return false;
    place.object = object;
    place.offset += offset_of(node.immediates[1]);
    return place.is_direct = true;
  };
  // In a loop that the walk has not been through, the input must do.
  for (unsigned terms = 0; !program_.classes[address]; ++terms) {
    const ir::Node& node = function_[address];
    if (node.kind != ir::Node::Kind::Instruction || take_object(node)) return;
    if (node.opcode != iadd || terms == max_constant_terms) return;
    const ir::Node& term = function_[function_.operands(address)[1]];
    if (!term.is(iconst)) return;
    place.offset += term.immediates[0];
    address = function_.operands(address)[0];
  }
  const Graph& graph = program_.graph;
  NodeId base = program_.best(address);
  for (unsigned terms = 0; graph[base].opcode == iadd && terms < max_constant_terms; ++terms) {
    const Node& term = graph[graph[graph[base].operands[1]].best];
    if (term.opcode != iconst) break;
    place.offset += term.immediates[0];
    base = graph[graph[base].operands[0]].best;
  }
  if (take_object(graph[base])) return;
  place.base = base;
  place.is_argument =
      !place.object && graph[base].kind == Node::Kind::Parameter && graph[base].scope == 0;
}

Place Aliases::place_of(ValueId access) const {
  const ir::Node& node = function_[access];
  const std::span<const ValueId> operands = function_.operands(access);
  Place place = {.offset = offset_of(node.immediates[1]),
                 .flags = static_cast<std::uint32_t>(node.immediates[0])};
  place.size = size_of(node.opcode, node.opcode == store ? function_.type(operands[0]) : node.type);
  if (!origins_.empty() && origins_[operands.back()] != difference)
    place.object = origins_[operands.back()];
  find_base(operands.back(), place);
  place.is_private = is_slot(place.object) && has_escaped_[place.object.index()] == 0;
  return place;
}

bool Aliases::may_overlap(const Place& a, const Place& b) const {
  if (a.has_base_of(b)) return b.offset - a.offset < a.size || a.offset - b.offset < b.size;
  if (a.object != b.object) {
    if ((a.object && b.object) || a.is_private || b.is_private) return false;
    if ((a.is_argument && is_slot(b.object)) || (b.is_argument && is_slot(a.object))) return false;
  }
  return !are_told_apart(a, b, ir::memory_flag::tag) &&
         !are_told_apart(a, b, ir::memory_flag::field);
}

bool Aliases::is_within_slot(const Place& place) const {
  if (!place.is_direct || !is_slot(place.object)) return false;
  const std::uint64_t size = function_.slots[ir::SlotId(place.object.index())].size;
  return place.size <= size && place.offset <= size - place.size;
}

bool Aliases::may_write(LoopId loop, const Place& place, unsigned& steps) const {
  const Writes& writes = loops_[loop];
  if ((writes.calls && !place.is_private) || writes.count > steps) return true;
  steps -= writes.count;
  LinkId link = writes.first;
  for (std::uint32_t i = 0; i < writes.count; ++i, link = links_[link].next) {
    if (may_overlap(place_of(links_[link].store), place)) return true;
  }
  return false;
}

}  // namespace skerry::aegraph
