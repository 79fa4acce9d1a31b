// Gives a draft's names their values, and its instructions their types.
#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/ir/draft.hpp"
#include "runtime/ir/spelling.hpp"
#include "runtime/ir/verifier.hpp"
#include "support/diagnostics.hpp"

namespace skerry::ir {
namespace {

using Sugar = Draft::Sugar;

// An instruction or an alias. It is built when all the values that it uses have been.
struct Statement {
  enum class State : std::uint8_t { New, Waiting, Built };

  const Draft::Instruction* instruction = nullptr;
  const Draft::Alias* alias = nullptr;
  BlockId block{};
  State state = State::New;
  Values made{};

  std::span<const Numbered> uses() const {
    if (alias != nullptr) return {&alias->original, 1};
    return {instruction->operands.data(), instruction->operands.size()};
  }
};

struct Definition {
  ValueId value;
  std::size_t statement = 0;  // What will give it the value.
};

bool extends_constant_by_sign(Opcode opcode) {
  using enum Opcode;
  return opcode == iadd || opcode == isub || opcode == imul || opcode == sdiv || opcode == srem ||
         opcode == icmp;
}

class Resolver {
 public:
  Resolver(const Draft& draft, bool is_big_endian)
      : draft_(draft), is_big_endian_(is_big_endian), function_(draft.function) {}

  Function resolve() {
    collect();
    for (std::size_t i = 0; i < statements_.size(); ++i) build_with_uses(i);
    for (const Statement& statement : statements_) {
      for (const ValueId id : statement.made)
        function_.blocks[statement.block].instructions.push_back(id);
    }
    for (const BlockId block : function_.blocks.ids()) connect(block);
    const std::vector<Remark> faults = verify(function_);
    if (!faults.empty()) throw Mistake{locate(faults[0]), faults[0].message};
    return std::move(function_);
  }

 private:
  void define(Numbered name, ValueId value) {
    if (!definitions_.emplace(name.number, Definition{value, statements_.size()}).second)
      throw Mistake{name.location, fmt::format("v{} is defined twice", name.number)};
  }

  const Definition& find(Numbered name) const {
    const auto found = definitions_.find(name.number);
    if (found == definitions_.end())
      throw Mistake{name.location, fmt::format("v{} is not defined", name.number)};
    return found->second;
  }

  void collect() {
    for (const Draft::Block& block : draft_.blocks) {
      const BlockId id = function_.add_block();
      function_.blocks[id].is_cold = block.is_cold;
      if (!blocks_.emplace(block.name.number, id).second) {
        throw Mistake{block.name.location,
                      fmt::format("block{} is defined twice", block.name.number)};
      }
      for (const auto& [name, type] : block.parameters)
        define(name, function_.add_parameter(id, type));
      for (const Draft::Instruction& instruction : block.instructions) {
        for (const Numbered& name : instruction.results) define(name, {});
        statements_.push_back({.instruction = &instruction, .block = id});
      }
    }
    for (const Draft::Alias& alias : draft_.aliases) {
      define(alias.name, {});
      statements_.push_back({.alias = &alias});
    }
  }

  void build_with_uses(std::size_t root) {
    for (stack_.push_back(root); !stack_.empty();) {
      Statement& statement = statements_[stack_.back()];
      if (statement.state != Statement::State::New) {
        if (statement.state == Statement::State::Waiting) build(statement);
        statement.state = Statement::State::Built;
        stack_.pop_back();
        continue;
      }
      statement.state = Statement::State::Waiting;
      for (const Numbered& use : statement.uses()) {
        const Definition& definition = find(use);
        if (definition.value) continue;
        if (statements_[definition.statement].state == Statement::State::Waiting)
          throw Mistake{use.location, fmt::format("v{} is defined in terms of itself", use.number)};
        stack_.push_back(definition.statement);
      }
    }
  }

  void build(Statement& statement) {
    Values operands;
    for (const Numbered& use : statement.uses()) operands.push_back(find(use).value);
    if (statement.alias != nullptr) {
      definitions_[statement.alias->name.number].value = operands[0];
      return;
    }
    const Draft::Instruction& written = *statement.instruction;
    std::array<Immediate, 2> immediates = written.immediates;
    expand(written, operands, immediates, statement.made);
    const bool is_access = info(written.opcode).loads || info(written.opcode).stores;
    if (is_big_endian_ && is_access && (immediates[0] & memory_flag::little) == 0)
      immediates[0] |= memory_flag::big;
    const std::span<const ValueId> inputs(operands.data(), operands.size());
    const Type type = choose_type(written, inputs);
    if (written.sugar == Sugar::None && !written.constant.empty())
      immediates[0] = constant(written, type);
    const ValueId id = function_.make(written.opcode, type, inputs, immediates);
    statement.made.push_back(id);
    if (function_[id].result_count != written.results.size()) {
      throw Mistake{written.location,
                    fmt::format("the number of results is {}, not {}", function_[id].result_count,
                                written.results.size())};
    }
    for (std::size_t i = 0; i < written.results.size(); ++i)
      definitions_[written.results[i].number].value = Function::result(id, i);
  }

  static Immediate constant(const Draft::Instruction& written, Type type) {
    return static_cast<Immediate>(parse_literal(written.constant, type, written.constant_location));
  }

  // Makes the instructions that shorthand leaves out.
  void expand(const Draft::Instruction& written, Values& operands,
              std::array<Immediate, 2>& immediates, Values& made) {
    const auto make = [&](Opcode opcode, Type type, std::initializer_list<ValueId> inputs,
                          std::initializer_list<Immediate> constants = {}) {
      return made.emplace_back(function_.make(opcode, type, inputs, constants));
    };
    if (written.sugar == Sugar::Complement) {
      operands[1] = make(Opcode::bnot, function_.type(operands[1]), {operands[1]});
    } else if (written.sugar == Sugar::InSlot) {
      operands.push_back(make(Opcode::stack_addr, Type::I64, {}, {written.slot.index(), 0}));
      immediates[0] |= memory_flag::notrap;
    } else if (written.sugar != Sugar::None) {
      const Type type = function_.type(operands[0]);
      if (is_float(type)) throw Mistake{written.location, "this takes an integer, not a float"};
      const Type word = type == Type::I128 ? Type::I64 : type;
      const auto bits =
          static_cast<Immediate>(low_bits(constant(written, Type::I64), clif::width_of(word)));
      ValueId value = make(Opcode::iconst, word, {}, {bits});
      if (word != type) {
        value = make(extends_constant_by_sign(written.opcode) ? Opcode::sextend : Opcode::uextend,
                     type, {value});
      }
      operands.insert(written.sugar == Sugar::ConstantFirst ? operands.begin() : operands.end(),
                      value);
    }
  }

  // The operands decide the type if they can. A suffix then repeats its type, or an operand's.
  Type choose_type(const Draft::Instruction& written, std::span<const ValueId> operands) {
    const auto& op = info(written.opcode);
    types_.clear();
    for (const ValueId id : operands) types_.push_back(function_.type(id));
    const auto fixed = op.is_variadic ? std::span(types_).first(op.signatures[0].operands.size())
                                      : std::span(types_);
    boost::container::small_vector<Type, 8> choices;
    for (const auto& signature : op.signatures) {
      if (std::ranges::equal(signature.operands, fixed)) choices.push_back(signature.type);
    }
    if (choices.empty())
      throw Mistake{written.location, fmt::format("{} cannot take {}", op.name, type_list(fixed))};
    if (!written.suffix) {
      if (choices.size() == 1) return choices[0];
      throw Mistake{written.location, fmt::format("{0} needs a type, as in {0}.{1}", op.name,
                                                  type_name(choices.back()))};
    }
    if (std::ranges::count(choices, *written.suffix) > 0) return *written.suffix;
    const bool is_conversion = written.opcode == Opcode::uextend ||
                               written.opcode == Opcode::sextend ||
                               written.opcode == Opcode::ireduce;
    if (choices.size() == 1 && !is_conversion && !op.loads &&
        std::ranges::count(op.stores ? fixed.first(1) : fixed, *written.suffix) > 0) {
      return choices[0];
    }
    throw Mistake{written.location, fmt::format("there is no {}.{} that takes {}", op.name,
                                                type_name(*written.suffix), type_list(fixed))};
  }

  void connect(BlockId block) {
    for (const Draft::Edge& written : draft_.blocks[block.index()].successors) {
      const auto target = blocks_.find(written.target.number);
      if (target == blocks_.end()) {
        throw Mistake{written.target.location,
                      fmt::format("block{} is not defined", written.target.number)};
      }
      Edge edge = {target->second};
      for (const Numbered& name : written.arguments) edge.arguments.push_back(find(name).value);
      function_.blocks[block].successors.push_back(std::move(edge));
    }
  }

  Location locate(const Remark& fault) const {
    for (const Statement& statement : statements_) {
      if (std::ranges::count(statement.made, fault.instruction) > 0)
        return statement.instruction->location;
    }
    return fault.block ? draft_.blocks[fault.block.index()].name.location : function_.location;
  }

  const Draft& draft_;
  bool is_big_endian_;
  Function function_;
  std::vector<Statement> statements_;
  boost::unordered_flat_map<std::uint32_t, Definition> definitions_;
  boost::unordered_flat_map<std::uint32_t, BlockId> blocks_;
  std::vector<std::size_t> stack_;
  std::vector<Type> types_;
};

}  // namespace

Function resolve(const Draft& draft, bool is_big_endian) {
  return Resolver(draft, is_big_endian).resolve();
}

}  // namespace skerry::ir
