// The syntax of one function. An instruction's comes from its operator's parameters.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "runtime/ir/draft.hpp"
#include "runtime/ir/spelling.hpp"
#include "support/diagnostics.hpp"

namespace skerry::ir {
namespace {

using Sugar = Draft::Sugar;
using Words = std::initializer_list<std::string_view>;

constexpr std::uint32_t max_slot_size = std::uint32_t{1} << 30;
constexpr std::uint32_t max_alignment = 1 << 16;
constexpr std::size_t max_results = 1 << 12;

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

struct Mnemonic {
  Opcode opcode{};
  Sugar sugar = Sugar::None;
};

const std::map<std::string, Mnemonic, std::less<>>& mnemonics() {
  static const auto table = [] {
    using enum Opcode;
    std::map<std::string, Mnemonic, std::less<>> all = {{"irsub_imm", {isub, Sugar::ConstantFirst}},
                                                        {"stack_load", {load, Sugar::InSlot}},
                                                        {"stack_store", {store, Sugar::InSlot}},
                                                        {"global_value", {symbol_value}}};
    for (std::size_t i = 0; i < clif::operators(Opcode{}).size(); ++i)
      all.emplace(info(static_cast<Opcode>(i)).name, Mnemonic{static_cast<Opcode>(i)});
    for (const Opcode opcode : {iadd, imul, udiv, sdiv, urem, srem, band, bor, bxor, rotl, rotr,
                                ishl, ushr, sshr, icmp}) {
      all[fmt::format("{}_imm", info(opcode).name)] = {opcode, Sugar::ConstantLast};
    }
    for (const Opcode opcode : {band, bor, bxor})
      all[fmt::format("{}_not", info(opcode).name)] = {opcode, Sugar::Complement};
    return all;
  }();
  return table;
}

// The rest of CLIF's operators name a vector type, or take a value of one.
bool is_lacking_operator(std::string_view name) {
  return name.starts_with("atomic_") || name.starts_with("return_call") ||
         name.starts_with("try_call") || name.starts_with("dynamic_stack_") ||
         is_among(name, {"f16const", "f128const", "fence", "debugtrap", "get_frame_pointer",
                         "get_stack_pointer", "get_return_address", "get_pinned_reg",
                         "set_pinned_reg", "stack_switch"});
}

class Reader {
 public:
  Reader(Scanner& in, Draft& draft) : in_(in), draft_(draft), function_(draft.function) {}

  void read() {
    const Location start = in_.here();
    function_.name = in_.symbol();
    function_.location = in_.since(start);
    function_.signature = signature();
    in_.expect("{");
    while (!in_.sees_numbered("block")) declaration();
    while (!in_.accept("}")) block();
  }

 private:
  // Reads `item`s with commas between them, and then `closer`.
  template <class Item>
  void list(std::string_view closer, const Item& item) {
    if (in_.accept(closer)) return;
    do item();
    while (in_.accept(","));
    if (!in_.accept(closer)) in_.expected(fmt::format("',' or '{}'", closer));
  }

  std::uint32_t size(std::string_view what, std::uint32_t most) {
    const Location start = in_.here();
    const U128 value = in_.literal(Type::I64);
    if (value > most)
      throw Mistake{in_.since(start), fmt::format("{} must be from 0 to {}", what, most)};
    return static_cast<std::uint32_t>(value);
  }

  AbiParameter parameter() {
    AbiParameter out = {in_.type()};
    while (true) {
      if (in_.accept("uext")) {
        out.extension = AbiParameter::Extension::Zero;
      } else if (in_.accept("sext")) {
        out.extension = AbiParameter::Extension::Sign;
      } else if (in_.accept("sret")) {
        out.is_struct_return = true;
      } else if (in_.accept("joined")) {
        out.is_joined = true;
      } else if (in_.accept("unnamed")) {
        out.is_unnamed = true;
      } else if (in_.accept("sarg")) {
        in_.expect("(");
        out.struct_size = size("a struct's size", max_slot_size);
        in_.expect(")");
      } else if (!in_.accept("vmctx")) {
        return out;
      }
    }
  }

  Signature signature() {
    Signature out;
    in_.expect("(");
    list(")", [&] {
      if (out.is_variadic) in_.expected("')' after '...'");
      out.is_variadic = in_.accept("...");
      if (!out.is_variadic) out.parameters.push_back(parameter());
    });
    if (in_.accept("->")) {
      do {
        if (out.results.size() == max_results)
          in_.expected(fmt::format("at most {} results", max_results));
        out.results.push_back(parameter());
      } while (in_.accept(","));
    }
    if (is_among(in_.peek_word(), {"fast", "cold", "tail", "system_v", "windows_fastcall",
                                   "apple_aarch64", "probestack", "winch", "preserve_all"})) {
      in_.word("a calling convention");
    }
    return out;
  }

  void declare(Field field, Numbered name, std::optional<Immediate> index) {
    if (!declarations_.emplace(std::pair(field, name.number), index).second) {
      throw Mistake{name.location,
                    fmt::format("{}{} is declared twice", prefix(field), name.number)};
    }
    if (field == Field::Signature) next_signature_ = std::max(next_signature_, name.number + 1);
  }

  Immediate reference(Field field) {
    const Numbered name = in_.numbered(prefix(field));
    const auto found = declarations_.find({field, name.number});
    if (found == declarations_.end())
      throw Mistake{name.location, fmt::format("{}{} is not declared", prefix(field), name.number)};
    if (!found->second) throw Lacking{name.location, "it uses a global value that is no symbol"};
    return *found->second;
  }

  SlotId slot() {
    in_.expect("explicit_slot");
    StackSlot out = {size("a slot's size", max_slot_size), default_slot_alignment};
    while (in_.accept(",")) {
      const bool is_key = in_.accept("key");
      if (!is_key) in_.expect("align");
      in_.expect("=");
      const Location start = in_.here();
      if (is_key) {
        in_.number();
        continue;
      }
      out.alignment = size("an alignment", max_alignment);
      if (!std::has_single_bit(out.alignment))
        throw Mistake{start, "an alignment must be a power of two"};
    }
    return function_.slots.add(out);
  }

  CalleeId callee(Location location) {
    Callee out;
    out.symbol.is_colocated = in_.accept("colocated");
    out.symbol.name = in_.symbol();
    if (in_.sees("(")) {
      // A signature written in place takes the next number, by which it can be named.
      out.signature = function_.signatures.add(signature());
      declare(Field::Signature, {next_signature_, location}, out.signature.index());
    } else {
      out.signature = SignatureId(reference(Field::Signature));
    }
    return function_.callees.add(std::move(out));
  }

  std::optional<Immediate> global() {
    if (is_among(in_.peek_word(), {"vmctx", "load", "iadd_imm", "dyn_scale_target_const"})) {
      in_.skip_line();
      return std::nullopt;
    }
    in_.expect("symbol");
    Global out;
    out.symbol.is_colocated = in_.accept("colocated");
    out.is_thread_local = in_.accept("tls");
    out.is_alias = in_.accept("alias");
    out.symbol.name = in_.symbol();
    if (offset() != 0) return std::nullopt;
    return function_.globals.add(std::move(out)).index();
  }

  void declaration() {
    for (const Field field : {Field::Slot, Field::Signature, Field::Callee, Field::Global}) {
      if (!in_.sees_numbered(prefix(field))) continue;
      const Numbered name = in_.numbered(prefix(field));
      in_.expect("=");
      if (field == Field::Slot) declare(field, name, slot().index());
      if (field == Field::Callee) declare(field, name, callee(name.location).index());
      if (field == Field::Global) declare(field, name, global());
      if (field == Field::Signature)
        declare(field, name, function_.signatures.add(signature()).index());
      return;
    }
    if (in_.sees_numbered("const") || in_.sees_numbered("dt") || in_.sees_numbered("dss"))
      throw Lacking{in_.here(), "it declares vector data"};
    // A region is a promise about aliasing, and the system guards the stack.
    if (!in_.sees_numbered("region") && in_.peek_word() != "stack_limit")
      throw Mistake{in_.here(), "expected a declaration or a block"};
    in_.skip_line();
  }

  void block() {
    Draft::Block& out = draft_.blocks.emplace_back();
    out.name = in_.numbered("block");
    if (in_.accept("(")) {
      list(")", [&] {
        const Numbered name = in_.numbered("v");
        in_.expect(":");
        out.parameters.emplace_back(name, in_.type());
      });
    }
    out.is_cold = in_.accept("cold");
    in_.expect(":");
    while (!in_.sees("}") && !in_.sees_numbered("block")) {
      if (in_.at_end() || in_.peek_word() == "function") in_.expected("'}' to end the function");
      statement(out);
      if (in_.on_same_line() && !in_.sees("}")) in_.expected("the end of the line");
    }
  }

  void statement(Draft::Block& block) {
    if (in_.accept("@")) in_.word("a source position");
    Draft::Instruction out;
    if (in_.sees_numbered("v")) {
      do out.results.push_back(in_.numbered("v"));
      while (in_.accept(","));
      if (out.results.size() == 1 && in_.accept("->")) {
        draft_.aliases.push_back({out.results[0], in_.numbered("v")});
        return;
      }
      in_.expect("=");
    }
    const Location start = in_.here();
    mnemonic(out);
    arguments(out, block);
    out.location = in_.since(start);
    block.instructions.push_back(std::move(out));
  }

  void mnemonic(Draft::Instruction& out) {
    const Location location = in_.here();
    if (location.length == 0) throw Mistake{location, "expected an instruction"};
    const std::string_view name = in_.word("an instruction");
    if (in_.accept(".")) out.suffix = in_.type();
    if (const auto found = mnemonics().find(name); found != mnemonics().end()) {
      out.opcode = found->second.opcode;
      out.sugar = found->second.sugar;
      return;
    }
    if (is_lacking_operator(name)) throw Lacking{location, fmt::format("it uses {}", name)};
    Suggestion suggestion(name);
    for (const auto& known : mnemonics()) suggestion.offer(known.first);
    throw Mistake{location, fmt::format("unknown instruction '{}'{}", name, suggestion.text())};
  }

  void arguments(Draft::Instruction& out, Draft::Block& block) {
    std::vector<Field> syntax(fields(out.opcode).begin(), fields(out.opcode).end());
    if (out.sugar == Sugar::ConstantLast || out.sugar == Sugar::ConstantFirst)
      syntax.back() = Field::Constant;
    if (out.sugar == Sugar::InSlot) syntax.end()[-2] = Field::Slot;
    if (out.opcode == Opcode::bitcast) flags();  // A byte order matters only to vectors.
    std::size_t next = 0;
    for (std::size_t i = 0; i < syntax.size(); ++i) {
      if (i > 0 && is_separated(syntax[i - 1], syntax[i])) in_.expect(",");
      if (syntax[i] == Field::Operand) {
        out.operands.push_back(in_.numbered("v"));
      } else if (syntax[i] == Field::Constant) {
        const Location start = in_.here();
        out.constant = in_.number();
        out.constant_location = in_.since(start);
      } else if (syntax[i] == Field::Slot && out.sugar == Sugar::InSlot) {
        out.slot = SlotId(reference(Field::Slot));
      } else {
        out.immediates[next++] = immediate(syntax[i], block);
      }
    }
    if (info(out.opcode).is_variadic) further_operands(out);
  }

  void further_operands(Draft::Instruction& out) {
    const auto operand = [&] { out.operands.push_back(in_.numbered("v")); };
    if (is_call(out.opcode)) {
      in_.expect("(");
      list(")", operand);
      if (in_.sees(",")) throw Lacking{in_.here(), "it has a stack map"};
    } else if (in_.on_same_line() && !in_.sees("}")) {
      do operand();
      while (in_.accept(","));
    }
  }

  Immediate immediate(Field field, Draft::Block& block) {
    switch (field) {
      case Field::IntCondition:
      case Field::FloatCondition: return condition(field);
      case Field::Flags: return flags();
      case Field::Offset: return offset();
      case Field::TrapCode: return trap_code();
      case Field::Label: return edge(block);
      case Field::Table: {
        const Immediate first = edge(block);
        in_.expect(",");
        in_.expect("[");
        list("]", [&] { edge(block); });
        return block.successors.size() - first - 1;
      }
      default: return reference(field);
    }
  }

  Immediate condition(Field field) {
    const std::span<const std::string_view> names = keywords(field);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (in_.accept(names[i])) return i;
    }
    in_.expected(fmt::format("a condition: {}", fmt::join(names, ", ")));
  }

  // A number among the flags, such as `tag7`. False if something else is next.
  bool numbered_flag(std::string_view name, Immediate mask, unsigned shift, Immediate& bits) {
    if (!in_.sees_numbered(name)) return false;
    const Numbered given = in_.numbered(name);
    if (given.number > mask >> shift)
      throw Mistake{given.location, fmt::format("a {} is at most {}", name, mask >> shift)};
    bits = (bits & ~mask) | Immediate{given.number} << shift;
    return true;
  }

  Immediate flags() {
    using namespace memory_flag;
    const std::span<const std::string_view> names = keywords(Field::Flags);
    Immediate bits = 0;
    while (!in_.peek_word().empty() && !in_.sees_numbered("v") && !in_.sees_numbered("ss")) {
      if (numbered_flag("tag", tag, tag_shift, bits) ||
          numbered_flag("field", field, field_shift, bits)) {
        continue;
      }
      const std::string_view word = in_.peek_word();
      if (const auto found = std::ranges::find(names, word); found != names.end()) {
        bits |= Immediate{1} << (found - names.begin());
      } else if (!in_.sees_numbered("region") && !find_trap(word) &&
                 !is_among(word, {"heap", "table", "vmctx", "checked"})) {
        in_.expected(fmt::format("a value or a memory flag: {}", fmt::join(names, ", ")));
      }
      in_.word("a flag");
    }
    return bits;
  }

  Immediate offset() {
    if (!in_.sees("+") && !in_.sees("-")) return 0;
    const Location start = in_.here();
    const auto value = static_cast<std::int64_t>(in_.literal(Type::I64));
    if (!std::in_range<std::int32_t>(value))
      throw Mistake{in_.since(start), "an offset must fit 32 signed bits"};
    return static_cast<std::uint32_t>(value);
  }

  Immediate trap_code() {
    const std::optional<Immediate> code = find_trap(in_.peek_word());
    if (!code) in_.expected("a trap code, such as user1 or heap_oob");
    in_.word("a trap code");
    return *code;
  }

  Immediate edge(Draft::Block& block) {
    Draft::Edge& out = block.successors.emplace_back();
    out.target = in_.numbered("block");
    if (in_.accept("(")) list(")", [&] { out.arguments.push_back(in_.numbered("v")); });
    return block.successors.size() - 1;
  }

  Scanner& in_;
  Draft& draft_;
  Function& function_;
  // By the number in the text. Empty for a kind of global value that this IR lacks.
  std::map<std::pair<Field, std::uint32_t>, std::optional<Immediate>> declarations_;
  std::uint32_t next_signature_ = 0;
};

}  // namespace

void read_function(Scanner& in, Draft& draft) { Reader(in, draft).read(); }

}  // namespace skerry::ir
