#include "runtime/ir/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/ir/spelling.hpp"

namespace skerry::ir {
namespace {

std::string parameter_list(std::span<const AbiParameter> parameters) {
  std::string out;
  for (const AbiParameter& parameter : parameters) {
    if (!out.empty()) out += ", ";
    out += type_name(parameter.type);
    if (parameter.extension == AbiParameter::Extension::Zero) out += " uext";
    if (parameter.extension == AbiParameter::Extension::Sign) out += " sext";
    if (parameter.struct_size != 0) out += fmt::format(" sarg({})", parameter.struct_size);
    if (parameter.is_struct_return) out += " sret";
    if (parameter.is_joined) out += " joined";
    if (parameter.is_unnamed) out += " unnamed";
  }
  return out;
}

class Printer {
 public:
  Printer(const Function& function, std::span<const Remark> remarks)
      : function_(function), numbers_(function.value_count()) {
    for (const Remark& remark : remarks)
      comments_[{remark.block, remark.instruction}] += "  ; " + remark.message;
    std::size_t next = 0;
    for (const Block& block : function.blocks) {
      for (const ValueId id : block.parameters) {
        if (exists(id)) numbers_[id] = next++;
      }
      for (const ValueId id : block.instructions) {
        for (unsigned i = 0; exists(id) && i < function[id].result_count; ++i)
          numbers_[Function::result(id, i)] = next++;
      }
    }
  }

  std::string print() {
    write("function {}{} {{", symbol_text(function_.name), ir::print(function_.signature));
    end_line({}, {});
    const std::size_t header_size = out_.size();
    declarations();
    for (const BlockId id : function_.blocks.ids()) {
      if (out_.size() > header_size) out_ += '\n';
      block(id);
    }
    return out_ + "}\n";
  }

 private:
  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Arguments>(arguments)...);
  }

  void end_line(BlockId block, ValueId instruction) {
    if (const auto found = comments_.find({block, instruction}); found != comments_.end())
      out_ += found->second;
    out_ += '\n';
  }

  bool exists(ValueId id) const { return id.index() < function_.value_count(); }

  std::string value(ValueId id) const {
    return exists(id) && numbers_[id] ? fmt::format("v{}", *numbers_[id]) : "v?";
  }

  template <class Range>
  std::string values(const Range& ids) const {
    std::string text;
    for (const ValueId id : ids) text += (text.empty() ? "" : ", ") + value(id);
    return text;
  }

  void declarations() {
    const auto reach = [](const Symbol& symbol) { return symbol.is_colocated ? "colocated " : ""; };
    for (const SlotId id : function_.slots.ids()) {
      const StackSlot& slot = function_.slots[id];
      write("    ss{} = explicit_slot {}", id.index(), slot.size);
      if (slot.alignment != default_slot_alignment) write(", align = {}", slot.alignment);
      out_ += '\n';
    }
    for (const GlobalId id : function_.globals.ids()) {
      const Global& global = function_.globals[id];
      write("    gv{} = symbol {}{}{}{}\n", id.index(), reach(global.symbol),
            global.is_thread_local ? "tls " : "", global.is_alias ? "alias " : "",
            symbol_text(global.symbol.name));
    }
    for (const SignatureId id : function_.signatures.ids())
      write("    sig{} = {}\n", id.index(), ir::print(function_.signatures[id]));
    for (const CalleeId id : function_.callees.ids()) {
      const Callee& callee = function_.callees[id];
      write("    fn{} = {}{} sig{}\n", id.index(), reach(callee.symbol),
            symbol_text(callee.symbol.name), callee.signature.index());
    }
  }

  void block(BlockId id) {
    const Block& block = function_.blocks[id];
    std::vector<std::string> parameters;
    for (const ValueId parameter : block.parameters) {
      const Type type = exists(parameter) ? function_.type(parameter) : Type::None;
      parameters.push_back(fmt::format("{}: {}", value(parameter), type_name(type)));
    }
    write("block{}", id.index());
    if (!parameters.empty()) write("({})", fmt::join(parameters, ", "));
    out_ += block.is_cold ? " cold:" : ":";
    end_line(id, {});
    for (const ValueId instruction : block.instructions) {
      out_ += "    ";
      if (exists(instruction) && function_[instruction].kind == Node::Kind::Instruction) {
        statement(block, instruction);
      } else {
        out_ += '?';
      }
      end_line(id, instruction);
    }
  }

  // Whether the operands leave the type open.
  bool needs_suffix(ValueId id) const {
    const auto type_of = [&](ValueId use) {
      return exists(use) ? function_.type(use) : Type::None;
    };
    const Node& node = function_[id];
    const auto& signatures = info(node.opcode).signatures;
    const auto fits = [&](const auto& signature) {
      return std::ranges::equal(signature.operands, function_.operands(id), {}, {}, type_of);
    };
    // CLIF writes these with a type even where only one is possible.
    constexpr std::array always = {Opcode::uextend,   Opcode::sextend,      Opcode::ireduce,
                                   Opcode::fpromote,  Opcode::fdemote,      Opcode::bitcast,
                                   Opcode::func_addr, Opcode::symbol_value, Opcode::stack_addr,
                                   Opcode::tls_value};
    return std::ranges::count(always, node.opcode) > 0 ||
           std::ranges::count_if(signatures, fits) > 1;
  }

  void statement(const Block& block, ValueId id) {
    const Node& node = function_[id];
    for (unsigned i = 0; i < node.result_count; ++i)
      write("{}{}", value(Function::result(id, i)), i + 1 < node.result_count ? ", " : " = ");
    out_ += info(node.opcode).name;
    if (needs_suffix(id)) write(".{}", type_name(node.type));
    std::span<const ValueId> operands = function_.operands(id);
    const std::span<const Field> syntax = fields(node.opcode);
    std::size_t next = 0;
    for (std::size_t i = 0; i < syntax.size(); ++i) {
      if (i > 0 && is_separated(syntax[i - 1], syntax[i])) out_ += ',';
      if (syntax[i] != Field::Operand) {
        immediate(block, node, syntax[i], node.immediates[next++]);
      } else if (!operands.empty()) {
        write(" {}", value(operands[0]));
        operands = operands.subspan(1);
      }
    }
    if (is_call(node.opcode)) {
      write("({})", values(operands));
    } else if (!operands.empty()) {
      write(" {}", values(operands));
    }
  }

  void flags(Immediate bits) {
    using namespace memory_flag;
    const std::span<const std::string_view> names = keywords(Field::Flags);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if ((bits >> i & 1) != 0) write(" {}", names[i]);
    }
    if ((bits & tag) != 0) write(" tag{}", (bits & tag) >> tag_shift);
    if ((bits & field) != 0) write(" field{}", (bits & field) >> field_shift);
  }

  void immediate(const Block& block, const Node& node, Field field, Immediate bits) {
    const std::span<const std::string_view> names = keywords(field);
    switch (field) {
      case Field::Constant: return write(" {}", literal_text(bits, node.type));
      case Field::IntCondition:
      case Field::FloatCondition: return write(" {}", bits < names.size() ? names[bits] : "?");
      case Field::Flags: return flags(bits);
      case Field::Offset:
        if (bits != 0) write("{:+}", static_cast<std::int32_t>(bits));
        return;
      case Field::TrapCode: return write(" {}", trap_name(bits));
      case Field::Label: return write(" {}", edge(block, bits));
      case Field::Table:
        write(" {}, [", edge(block, 0));
        for (std::size_t i = 1; i < block.successors.size(); ++i)
          write("{}{}", i > 1 ? ", " : "", edge(block, i));
        return write("]");
      default: return write(" {}{}", prefix(field), bits);
    }
  }

  std::string edge(const Block& block, Immediate label) const {
    if (label >= block.successors.size()) return "block?";
    const Edge& edge = block.successors[label];
    if (edge.arguments.empty()) return fmt::format("block{}", edge.target.index());
    return fmt::format("block{}({})", edge.target.index(), values(edge.arguments));
  }

  const Function& function_;
  Store<ValueId, std::optional<std::size_t>> numbers_;
  std::map<std::pair<BlockId, ValueId>, std::string> comments_;
  std::string out_;
};

}  // namespace

std::string print(const Function& function, std::span<const Remark> remarks) {
  return Printer(function, remarks).print();
}

std::string print(const Signature& signature) {
  std::string parameters = parameter_list(signature.parameters);
  if (signature.is_variadic) parameters += parameters.empty() ? "..." : ", ...";
  return fmt::format("({}){}{}", parameters, signature.results.empty() ? "" : " -> ",
                     parameter_list(signature.results));
}

}  // namespace skerry::ir
