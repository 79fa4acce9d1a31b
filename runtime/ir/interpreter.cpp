// Only what has no meaning in the rules is written here: calls, returns and addresses.
#include "runtime/ir/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "generated/clif_meanings.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/spelling.hpp"

namespace skerry::ir {
namespace {

// Ends the run, from any depth.
struct Halt {
  Execution::Kind kind;
  std::string reason;
};

[[noreturn]] void trap(std::string reason) {
  throw Halt{Execution::Kind::Trapped, std::move(reason)};
}
[[noreturn]] void stop(std::string reason) {
  throw Halt{Execution::Kind::Stopped, std::move(reason)};
}

// Each slot has 2^32 addresses to itself, so an access cannot stray from one into the next.
class Stack {
 public:
  static std::uint64_t address(std::size_t slot) { return std::uint64_t{slot + 1} << 32; }

  std::size_t size() const { return slots_.size(); }
  void push(std::uint64_t bytes) { slots_.emplace_back(bytes); }
  void truncate(std::size_t size) { slots_.resize(size); }

  // Null unless all the bytes are in one slot.
  std::uint8_t* find(U128 address, U128 bytes) {
    const U128 slot = (address >> 32) - 1;
    const auto offset = static_cast<std::uint32_t>(address);
    if (slot >= slots_.size()) return nullptr;
    std::vector<std::uint8_t>& contents = slots_[static_cast<std::size_t>(slot)];
    return offset + bytes <= contents.size() ? contents.data() + offset : nullptr;
  }

  bool load(U128 address, unsigned bits, U128& value) {
    const std::uint8_t* bytes = find(address, bits / 8);
    value = 0;
    for (unsigned i = 0; bytes != nullptr && i < bits / 8; ++i) value |= U128{bytes[i]} << 8 * i;
    return bytes != nullptr;
  }

  bool store(U128 address, unsigned bits, U128 value) {
    std::uint8_t* bytes = find(address, bits / 8);
    for (unsigned i = 0; bytes != nullptr && i < bits / 8; ++i)
      bytes[i] = static_cast<std::uint8_t>(value >> 8 * i);
    return bytes != nullptr;
  }

 private:
  std::vector<std::vector<std::uint8_t>> slots_;
};

bool have_same_types(const Signature& a, const Signature& b) {
  const auto same = [](const auto& x, const auto& y) {
    return std::ranges::equal(x, y, {}, &AbiParameter::type, &AbiParameter::type);
  };
  return same(a.parameters, b.parameters) && same(a.results, b.results);
}

Signature signature_of(const Libcall& libcall) {
  if (libcall.opcode != Opcode::nop) {
    const std::size_t count = info(libcall.opcode).signatures[0].operands.size();
    return {std::vector<AbiParameter>(count, {libcall.type}), {{libcall.type}}};
  }
  return {{{Type::I64}, {libcall.symbol == "memset" ? Type::I32 : Type::I64}, {Type::I64}},
          {{libcall.symbol == "memcmp" ? Type::I32 : Type::I64}}};
}

class Machine {
 public:
  Machine(const Function& first, std::span<const Function> program, const Limits& limits)
      : first_(first), program_(program), limits_(limits) {}

  std::vector<U128> run(std::span<const U128> arguments) {
    const std::vector<AbiParameter>& parameters = first_.signature.parameters;
    if (arguments.size() != parameters.size()) stop("the number of arguments is wrong");
    for (std::size_t i = 0; i < arguments.size(); ++i)
      passed_.push_back(low_bits(arguments[i], clif::width_of(parameters[i].type)));
    enter(first_);
    for (std::uint64_t steps = 0; !frames_.empty(); ++steps) {
      if (steps == limits_.steps) stop(fmt::format("it ran for more than {} steps", limits_.steps));
      step(frames_.back());
    }
    return passed_;
  }

 private:
  using Outcome = skerry_1::Outcome;

  struct Frame {
    const Function* function = nullptr;
    Store<ValueId, U128> values;
    std::size_t first_slot = 0;
    std::uint64_t bytes = 0;
    const Block* block = nullptr;
    std::size_t next = 0;
  };

  // Far above any slot.
  static constexpr std::uint64_t first_code_address = std::uint64_t{1} << 62;

  void charge(Frame& frame, std::uint64_t bytes) {
    if (bytes > limits_.stack_bytes - stack_bytes_)
      stop(fmt::format("it needs more than {} bytes of stack", limits_.stack_bytes));
    frame.bytes += bytes;
    stack_bytes_ += bytes;
  }

  void enter(const Function& function) {
    Frame frame;
    frame.function = &function;
    frame.first_slot = stack_.size();
    charge(frame, sizeof(Frame) + sizeof(U128) * function.value_count());
    frame.values.resize(function.value_count());
    for (const StackSlot& slot : function.slots) {
      charge(frame, slot.size + sizeof(std::vector<std::uint8_t>));
      stack_.push(slot.size);
    }
    for (std::size_t i = 0; i < passed_.size(); ++i) {
      const std::uint32_t size = function.signature.parameters[i].struct_size;
      if (size == 0) continue;
      charge(frame, size);
      stack_.push(size);
      const U128 copy = Stack::address(stack_.size() - 1);
      std::memcpy(bytes(copy, size), bytes(passed_[i], size), size);
      passed_[i] = copy;
    }
    arrive(frame, Function::entry);
    frames_.push_back(std::move(frame));
  }

  void leave() {
    stack_.truncate(frames_.back().first_slot);
    stack_bytes_ -= frames_.back().bytes;
    frames_.pop_back();
    if (!frames_.empty()) receive(frames_.back());
  }

  void arrive(Frame& frame, BlockId target) {
    frame.block = &frame.function->blocks[target];
    frame.next = 0;
    for (std::size_t i = 0; i < passed_.size(); ++i)
      frame.values[frame.block->parameters[i]] = passed_[i];
  }

  // Gives the call that the frame waits on its results.
  void receive(Frame& frame) {
    const ValueId call = frame.block->instructions[frame.next - 1];
    for (std::size_t i = 0; i < passed_.size(); ++i)
      frame.values[Function::result(call, i)] = passed_[i];
  }

  template <class Range>
  void pass(const Frame& frame, const Range& values) {
    passed_.clear();
    for (const ValueId id : values) passed_.push_back(frame.values[id]);
  }

  void step(Frame& frame) {
    const Function& function = *frame.function;
    const ValueId id = frame.block->instructions[frame.next++];
    const Node& node = function[id];
    const Immediate reference = node.immediates[0];
    pass(frame, function.operands(id));
    switch (node.opcode) {
      case Opcode::nop: return;
      case Opcode::return_: return leave();
      case Opcode::call:
        return call(function.callees[CalleeId(reference)].symbol.name,
                    function.call_signature(node.opcode, reference));
      case Opcode::call_indirect: {
        const U128 index = passed_[0] - first_code_address;
        if (index >= addressed_.size()) trap("call_indirect of an address that is no function");
        passed_.erase(passed_.begin());
        return call(addressed_[static_cast<std::size_t>(index)],
                    function.call_signature(node.opcode, reference));
      }
      case Opcode::func_addr:
        frame.values[id] = code_address(function.callees[CalleeId(reference)].symbol.name);
        return;
      case Opcode::stack_addr:
        frame.values[id] = Stack::address(frame.first_slot + reference) +
                           static_cast<std::int32_t>(node.immediates[1]);
        return;
      case Opcode::symbol_value:
      case Opcode::tls_value: {
        const std::string& name = function.globals[GlobalId(reference)].symbol.name;
        if (find(name) == nullptr) stop(fmt::format("there is no data {}", symbol_text(name)));
        frame.values[id] = code_address(name);
        return;
      }
      default: return operate(frame, id);
    }
  }

  void operate(Frame& frame, ValueId id) {
    const Function& function = *frame.function;
    const Node& node = function[id];
    const std::size_t signature =
        function.find_signature(node.opcode, node.type, function.operands(id)).value();
    const Outcome outcome =
        clif_meanings::evaluate(node.opcode, signature, passed_, node.immediates,
                                {&frame.values[id], node.result_count}, stack_);
    if (outcome.kind == Outcome::Kind::Done) return;
    if (outcome.kind == Outcome::Kind::Jump) {
      const Edge& edge = frame.block->successors[outcome.label];
      pass(frame, edge.arguments);
      return arrive(frame, edge.target);
    }
    const std::string place =
        fmt::format("{} in {}", info(node.opcode).name, symbol_text(function.name));
    if (outcome.kind == Outcome::Kind::Trap) trap(place);
    stop(place + " has no defined result");
  }

  U128 code_address(std::string_view name) {
    auto found = std::ranges::find(addressed_, name);
    if (found == addressed_.end()) found = addressed_.insert(found, name);
    return first_code_address + (found - addressed_.begin());
  }

  const Function* find(std::string_view name) {
    if (functions_.empty()) {
      functions_.emplace(first_.name, &first_);
      for (const Function& function : program_) functions_.emplace(function.name, &function);
    }
    const auto found = functions_.find(name);
    return found == functions_.end() ? nullptr : found->second;
  }

  void call(std::string_view name, const Signature& signature) {
    const auto expect = [&](const Signature& actual) {
      if (have_same_types(signature, actual)) return;
      stop(fmt::format("{}{} is called as {}", symbol_text(name), print(actual), print(signature)));
    };
    if (const Function* callee = find(name)) {
      expect(callee->signature);
      return enter(*callee);
    }
    const auto libcall = std::ranges::find(libcalls(), name, &Libcall::symbol);
    if (libcall == libcalls().end())
      stop(fmt::format("there is no function {}", symbol_text(name)));
    Signature actual = signature_of(*libcall);
    if (signature.results.empty()) actual.results.clear();
    expect(actual);
    const U128 result = libcall->opcode == Opcode::nop ? on_memory(name) : on_floats(*libcall);
    passed_.assign(actual.results.size(), result);
    receive(frames_.back());
  }

  U128 on_floats(const Libcall& libcall) {
    const auto& signatures = info(libcall.opcode).signatures;
    std::size_t index = 0;
    while (signatures[index].type != libcall.type) ++index;
    U128 result = 0;
    clif_meanings::evaluate(libcall.opcode, index, passed_, {}, {&result, 1}, stack_);
    return result;
  }

  std::uint8_t* bytes(U128 address, U128 size) {
    std::uint8_t* found = stack_.find(address, size);
    if (found == nullptr) trap("a block of memory that is not within a slot");
    return found;
  }

  U128 on_memory(std::string_view name) {
    const auto size = static_cast<std::size_t>(passed_[2]);
    if (size == 0) return name == "memcmp" ? 0 : passed_[0];
    std::uint8_t* first = bytes(passed_[0], size);
    if (name == "memcmp")
      return static_cast<std::uint32_t>(std::memcmp(first, bytes(passed_[1], size), size));
    if (name == "memset") {
      std::memset(first, static_cast<std::uint8_t>(passed_[1]), size);
    } else {
      std::memmove(first, bytes(passed_[1], size), size);
    }
    return passed_[0];
  }

  const Function& first_;
  std::span<const Function> program_;
  Limits limits_;
  std::map<std::string_view, const Function*> functions_;
  std::vector<std::string_view> addressed_;
  std::vector<Frame> frames_;
  Stack stack_;
  std::uint64_t stack_bytes_ = 0;
  std::vector<U128> passed_;  // Operands, arguments or results, on their way.
};

}  // namespace

Execution interpret(const Function& function, std::span<const U128> arguments,
                    std::span<const Function> program, const Limits& limits) {
  try {
    return {.results = Machine(function, program, limits).run(arguments)};
  } catch (const Halt& halt) {
    return {.kind = halt.kind, .reason = halt.reason};
  }
}

}  // namespace skerry::ir
