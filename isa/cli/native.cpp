// Each call is a record in a file, which a small C harness maps. The harness hands each record to a
// trampoline in our IR, which loads the arguments, calls the function and stores its results.
//
// A record is marked before and after its call. So a call may end the harness in any way at all:
// the marks show which call it was, and a new harness goes on from the next.
#include "isa/cli/native.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "isa/cli/pipeline.hpp"
#include "isa/cli/tools.hpp"
#include "runtime/ir/verifier.hpp"
#include "support/files.hpp"

namespace skerry::cc {
namespace {

using ir::Opcode;
using ir::Type;

// A record is cells of little-endian numbers. The first has the mark, the signal that ended the
// call, and the function's number. The others have the arguments, and afterwards the results.
constexpr std::size_t cell_size = 16;
constexpr std::size_t signal_offset = 1;
constexpr std::size_t number_offset = 4;
constexpr char started = 1;
constexpr char finished = 2;
constexpr unsigned seconds_per_call = 10;

constexpr std::string_view harness = R"(
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void skerry_trampoline(volatile char *record);

static volatile char *volatile record;

/* An emulator would print a line of its own if the signal ended the program. */
static void leave(int signal) {
  if (record) record[SIGNAL_OFFSET] = signal;
  _exit(1);
}

int main(int count, char **words) {
  static char spare[1 << 16];
  const stack_t stack = {.ss_sp = spare, .ss_size = sizeof spare};
  const struct sigaction action = {.sa_handler = leave, .sa_flags = SA_ONSTACK};
  const int signals[] = {SIGILL, SIGTRAP, SIGFPE, SIGSEGV, SIGBUS, SIGALRM};
  sigaltstack(&stack, 0);
  for (int i = 0; i < sizeof signals / sizeof *signals; ++i) sigaction(signals[i], &action, 0);
  const struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  char *records = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, open(words[1], O_RDWR), 0);
  if (records == MAP_FAILED) return 1;
  for (record = records; record < records + SIZE; record += STRIDE) {
    if (*record) continue;
    *record = STARTED;
    alarm(SECONDS);
    skerry_trampoline(record);
    *record = FINISHED;
  }
  record = 0;
  return 0;
}
)";

ir::Function make_trampoline(const Program& program) {
  constexpr ir::Immediate flags = ir::memory_flag::little;
  ir::Function out;
  out.name = "skerry_trampoline";
  out.signature.parameters = {{Type::I64}};
  const ir::ValueId record = out.add_parameter(out.add_block(), Type::I64);
  const ir::BlockId nowhere = out.add_block();
  out.append(nowhere, Opcode::trap, Type::None, {}, {1});
  std::vector<ir::Edge> table(program.functions.size() + 1, {nowhere});
  for (const ir::RunLine& line : program.runs) {
    ir::BlockId& block = table[line.function + 1].target;
    if (block != nowhere) continue;
    block = out.add_block();
    const ir::Function& callee = program.functions[line.function];
    std::vector<ir::ValueId> arguments;
    for (const ir::AbiParameter& parameter : callee.signature.parameters) {
      arguments.push_back(out.append(block, Opcode::load, parameter.type, {record},
                                     {flags, cell_size * (arguments.size() + 1)}));
    }
    const ir::Immediate reference =
        out.callees.add({{callee.name, true}, out.signatures.add(callee.signature)}).index();
    const ir::ValueId call = out.make(Opcode::call, Type::None, arguments, {&reference, 1});
    out.blocks[block].instructions.push_back(call);
    for (std::size_t i = 0; i < callee.signature.results.size(); ++i) {
      out.append(block, Opcode::store, Type::None, {ir::Function::result(call, i), record},
                 {flags, cell_size * (i + 1)});
    }
    out.append(block, Opcode::return_, Type::None, {});
  }
  const ir::ValueId number =
      out.append(ir::Function::entry, Opcode::load, Type::I32, {record}, {flags, number_offset});
  out.append(ir::Function::entry, Opcode::br_table, Type::None, {number}, {table.size() - 1});
  out.blocks[ir::Function::entry].successors = std::move(table);
  ir::expect_valid(out, "the trampoline");
  return out;
}

std::string make_object(const Arguments& arguments, const Program& program,
                        const std::set<std::string>& left_out) {
  // A function may be called %main or %fma, which the harness or an instruction needs for itself.
  constexpr std::string_view prefix = "clif.";
  std::set<std::string_view> defined;
  for (const ir::Function& function : program.functions) defined.insert(function.name);
  const auto rename = [&](std::string& name) {
    if (defined.contains(name)) name.insert(0, prefix);
  };
  std::vector<isa::MachineFunction> lowered;
  const auto add = [&](ir::Function function) {
    for (ir::Callee& callee : function.callees) rename(callee.symbol.name);
    for (ir::Global& global : function.globals) rename(global.symbol.name);
    lowered.push_back(isa::lower(*arguments.target, function));
  };
  for (const ir::Function& function : program.functions) {
    if (left_out.contains(function.name)) continue;
    add(function);
    rename(lowered.back().name);
  }
  add(make_trampoline(program));
  return emit(arguments, program, lowered, /*verify=*/true);
}

std::size_t record_size(const Program& program) {
  std::size_t cells = 0;
  for (const ir::RunLine& line : program.runs) {
    const ir::Signature& signature = program.functions[line.function].signature;
    cells = std::max({cells, signature.parameters.size(), signature.results.size()});
  }
  return cell_size * (cells + 1);
}

std::string make_records(const Program& program, std::size_t stride) {
  std::string records(stride * program.runs.size(), '\0');
  const auto put = [&](std::size_t offset, U128 value) {
    for (; value != 0; value >>= 8) records[offset++] = static_cast<char>(value);
  };
  for (std::size_t i = 0; i < program.runs.size(); ++i) {
    const ir::RunLine& line = program.runs[i];
    put(i * stride + number_offset, line.function);
    for (std::size_t j = 0; j < line.arguments.size(); ++j)
      put(i * stride + cell_size * (j + 1), line.arguments[j]);
  }
  return records;
}

ir::Execution returned(std::string_view record, const ir::Signature& signature) {
  ir::Execution execution;
  for (const ir::AbiParameter& result : signature.results) {
    record.remove_prefix(cell_size);
    U128 value = 0;
    for (unsigned i = clif::width_of(result.type) / 8; i-- > 0;)
      value = value << 8 | static_cast<unsigned char>(record[i]);
    execution.results.push_back(value);
  }
  return execution;
}

ir::Execution interrupted(std::string_view record, Exit exit) {
  using Kind = ir::Execution::Kind;
  if (record[signal_offset] != 0) exit = {.signal = record[signal_offset]};
  if (exit.signal == SIGALRM)
    return {Kind::Stopped, {}, fmt::format("it ran for more than {} seconds", seconds_per_call)};
  return {exit.signal == 0 ? Kind::Stopped : Kind::Trapped, {}, "it " + exit.text()};
}

}  // namespace

std::vector<ir::Execution> run_natively(const Arguments& arguments, const Program& program,
                                        const std::set<std::string>& left_out) {
  const std::string object = make_object(arguments, program, left_out);
  const TemporaryDirectory scratch;
  const auto path = [&](const char* name) { return scratch.path() / name; };
  const std::size_t stride = record_size(program);
  const std::size_t count = program.runs.size();
  replace_file(path("functions.o"), object);
  replace_file(path("records"), make_records(program, stride));
  replace_file(path("harness.c"),
               fmt::format("enum {{ STRIDE = {}, SIZE = {}, STARTED = {:d}, FINISHED = {:d}, "
                           "SECONDS = {}, SIGNAL_OFFSET = {} }};{}",
                           stride, stride * count, started, finished, seconds_per_call,
                           signal_offset, harness));
  link(arguments, {path("harness.c"), path("functions.o")}, path("harness"));

  std::vector<ir::Execution> executions;
  while (executions.size() < count) {
    const Exit exit = execute_on(*arguments.target, {path("harness"), path("records")});
    std::ifstream records(path("records"), std::ios::binary);
    records.seekg(static_cast<std::streamoff>(executions.size() * stride));
    const std::size_t before = executions.size();
    std::string record(stride, '\0');
    while (records.read(record.data(), std::ssize(record)) && record[0] != 0) {
      const ir::Function& function = program.functions[program.runs[executions.size()].function];
      executions.push_back(record[0] == finished ? returned(record, function.signature)
                                                 : interrupted(record, exit));
    }
    if (executions.size() == before)
      throw Failure(fmt::format("the harness {} before it made a call", exit.text()));
  }
  return executions;
}

}  // namespace skerry::cc
