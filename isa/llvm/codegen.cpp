// LLVM's usual pipeline, with one pass of ours in front. That pass fills in each of our functions
// and marks it as selected, so SelectionDAG passes over it and compiles only the others.
#include "isa/llvm/codegen.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>
#include <optional>

#include "isa/llvm/handover.hpp"
#include "isa/llvm/setup.hpp"
#include "support/files.hpp"

namespace skerry::isa {
namespace {

using Selected = llvm::DenseMap<const llvm::Function*, const MachineFunction*>;

class HandoverPass : public llvm::MachineFunctionPass {
 public:
  HandoverPass(const Selected& selected, bool verify)
      : MachineFunctionPass(id), selected_(selected), verify_(verify) {}

  llvm::StringRef getPassName() const override { return "Skerry's selected instructions"; }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    const MachineFunction* ours = selected_.lookup(&function.getFunction());
    if (ours == nullptr) return false;
    if (!names_) names_.emplace(function.getSubtarget());
    hand_over(*ours, function, *names_);
    if (verify_) function.verify(nullptr, "as Skerry selected it");
    return true;
  }

 private:
  static inline char id = 0;
  const Selected& selected_;
  bool verify_;
  std::optional<Vocabulary> names_;
};

// Keeps LLVM's errors, at which its own handler would end the program.
class ErrorCollector : public llvm::DiagnosticHandler {
 public:
  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    if (diagnostic.getSeverity() != llvm::DS_Error) return false;
    llvm::raw_string_ostream out(errors);
    llvm::DiagnosticPrinterRawOStream printer(out);
    if (!errors.empty()) out << '\n';
    diagnostic.print(printer);
    return true;
  }

  std::string errors;
};

void check_name(std::string_view name) {
  if (name.starts_with("llvm."))
    throw Uncompilable(fmt::format("the name '{}' is reserved, as it starts with 'llvm.'", name));
}

llvm::Function* declare_function(llvm::Module& module, const std::string& name) {
  return llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false),
      llvm::GlobalValue::ExternalLinkage, name, module);
}

// LLVM wants a body for each function that it emits, though it takes no code from this one.
llvm::Function* make_stub(llvm::Module& module, const std::string& name, const Target& target) {
  check_name(name);
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr && module.getNamedValue(name) != nullptr)
    throw Uncompilable(fmt::format("'{}' is both a function and a variable", name));
  if (function == nullptr) {
    function = declare_function(module, name);
    function->setUWTableKind(llvm::UWTableKind::Default);
  }
  const llvm::GlobalValue::LinkageTypes linkage = function->getLinkage();
  function->deleteBody();
  function->setLinkage(linkage);
  llvm::LLVMContext& context = module.getContext();
  new llvm::UnreachableInst(context, llvm::BasicBlock::Create(context, "", function));

  function->addFnAttr("target-cpu", target.cpu);
  function->removeFnAttr("target-features");
  function->removeFnAttr(llvm::Attribute::OptimizeNone);
  return function;
}

std::string run_pipeline(llvm::LLVMTargetMachine& machine, llvm::Module& module,
                         const Selected& selected, const EmitOptions& options) {
  llvm::SmallString<0> bytes;
  {
    llvm::raw_svector_ostream out(bytes);
    llvm::legacy::PassManager passes;
    passes.add(new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
    llvm::TargetPassConfig* config = machine.createPassConfig(passes);
    config->setDisableVerify(!options.verify);
    auto* machine_module = new llvm::MachineModuleInfoWrapperPass(&machine);
    passes.add(config);
    passes.add(machine_module);
    passes.add(new HandoverPass(selected, options.verify));
    if (config->addISelPasses()) throw Failure("LLVM has no instruction selector for this target");
    config->addMachinePasses();
    config->setInitialized();
    if (machine.addAsmPrinter(passes, out, nullptr,
                              options.assembly ? llvm::CodeGenFileType::AssemblyFile
                                               : llvm::CodeGenFileType::ObjectFile,
                              machine_module->getMMI().getContext())) {
      throw Failure("LLVM cannot write this kind of file for this target");
    }
    passes.add(llvm::createFreeMachineFunctionPass());
    passes.run(module);
  }
  return std::string(bytes);
}

std::string emit_module(const Target& target, llvm::Module& module,
                        std::span<const MachineFunction> functions, const EmitOptions& options) {
  const std::unique_ptr<llvm::LLVMTargetMachine> machine = make_machine(target, options.optimise);
  module.setTargetTriple(target.triple);
  module.setDataLayout(machine->createDataLayout());
  Selected selected;
  for (const MachineFunction& function : functions) {
    if (!selected.try_emplace(make_stub(module, function.name, target), &function).second)
      throw Uncompilable(fmt::format("the function '{}' is defined twice", function.name));
  }
  for (const MachineFunction& function : functions) {
    for (const MachineSymbol& symbol : function.symbols) declare(module, symbol);
  }

  llvm::LLVMContext& context = module.getContext();
  std::unique_ptr<llvm::DiagnosticHandler> previous = context.getDiagnosticHandler();
  auto collector = std::make_unique<ErrorCollector>();
  const std::string& collected = collector->errors;
  context.setDiagnosticHandler(std::move(collector));
  std::string bytes = run_pipeline(*machine, module, selected, options);
  const std::string errors = llvm::StringRef(collected).rtrim().str();
  context.setDiagnosticHandler(std::move(previous));
  if (!errors.empty()) throw Uncompilable(errors);
  return bytes;
}

}  // namespace

std::unique_ptr<llvm::LLVMTargetMachine> make_machine(const Target& target, bool optimise) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
  std::string error;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(target.triple, error);
  if (found == nullptr) throw Failure(fmt::format("LLVM lacks {}: {}", target.triple, error));
  llvm::TargetOptions settings;
  settings.UseInitArray = true;
  settings.MCOptions.ABIName = target.abi;
  llvm::TargetMachine* machine = found->createTargetMachine(
      target.triple, target.cpu, target.llvm_features(), settings, llvm::Reloc::PIC_, std::nullopt,
      optimise ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None);
  machine->setGlobalISel(false);
  return std::unique_ptr<llvm::LLVMTargetMachine>(static_cast<llvm::LLVMTargetMachine*>(machine));
}

void declare(llvm::Module& module, const MachineSymbol& symbol) {
  check_name(symbol.name);
  if (llvm::GlobalValue* known = module.getNamedValue(symbol.name)) {
    // Some targets choose a relocation by the variable's model.
    if (known->isThreadLocal()) known->setThreadLocalMode(llvm::GlobalValue::InitialExecTLSModel);
    if (known->isThreadLocal() == symbol.is_thread_local) return;
    throw Uncompilable(fmt::format("'{}' is thread-local in only some places", symbol.name));
  }
  // An undefined symbol of ELF says only whether it is thread-local.
  auto* variable = llvm::cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(symbol.name, llvm::Type::getInt8Ty(module.getContext())));
  if (symbol.is_thread_local) variable->setThreadLocalMode(llvm::GlobalValue::InitialExecTLSModel);
}

std::string emit_object(const Target& target, llvm::Module* source,
                        std::span<const MachineFunction> functions, const EmitOptions& options) {
  if (source != nullptr) return emit_module(target, *source, functions, options);
  llvm::LLVMContext context;
  llvm::Module module("skerry", context);
  return emit_module(target, module, functions, options);
}

}  // namespace skerry::isa
