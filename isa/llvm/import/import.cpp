#include "isa/llvm/import/import.hpp"

#include <fmt/format.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils/Local.h>

#include "isa/llvm/guard.hpp"
#include "isa/llvm/import/translate.hpp"
#include "isa/llvm/import/widening.hpp"
#include "runtime/ir/verifier.hpp"
#include "support/diagnostics.hpp"
#include "support/files.hpp"

namespace skerry::isa {
namespace {

std::string data_layout(std::string_view triple) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw Failure(error);
  const std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, "", "", {}, std::nullopt));
  return machine->createDataLayout().getStringRepresentation();
}

class Importer {
 public:
  Importer(std::string path, std::string_view triple)
      : path_(std::move(path)), triple_(triple), layout_(data_layout(triple)) {}

  Import run(std::string contents) {
    const LlvmGuard guard(path_, "LLVM crashed on this file, which may be damaged or too deep");
    const auto context = std::make_shared<llvm::LLVMContext>();
    const auto* bytes = reinterpret_cast<const unsigned char*>(contents.data());
    const bool is_bitcode =
        path_.ends_with(".bc") ||
        (contents.size() >= 4 && llvm::isBitcode(bytes, bytes + contents.size()));
    std::unique_ptr<llvm::Module> module =
        is_bitcode ? read_bitcode(contents, *context) : read_text(std::move(contents), *context);
    check(*module);
    prepare(*module);
    Import out;
    for (const llvm::Function& function : *module) {
      if (!function.isDeclaration()) add(function, out);
    }
    // Our functions have no line tables, and those that LLVM compiles should be alike.
    llvm::StripDebugInfo(*module);
    out.module = {module.release(), [context](llvm::Module* owned) { delete owned; }};
    return out;
  }

 private:
  [[noreturn]] void reject(std::string_view message) const {
    while (message.ends_with('\n')) message.remove_suffix(1);
    throw InvalidModule(fmt::format("{}: error: {}\n", path_, message));
  }

  std::unique_ptr<llvm::Module> read_bitcode(const std::string& contents,
                                             llvm::LLVMContext& context) const {
    auto module = llvm::parseBitcodeFile({contents, path_}, context);
    if (!module) reject("this is not LLVM's bitcode: " + llvm::toString(module.takeError()));
    return std::move(*module);
  }

  std::unique_ptr<llvm::Module> read_text(std::string contents, llvm::LLVMContext& context) {
    const FileId file = sources_.add(path_, std::move(contents));
    const std::string_view text = sources_.text(file);
    llvm::SourceMgr buffers;
    buffers.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, path_), {});
    auto module = std::make_unique<llvm::Module>(path_, context);
    llvm::SMDiagnostic error;
    // The layout also sets the alignments that the text leaves out, so it is needed at once.
    const auto choose_layout = [&](llvm::StringRef, llvm::StringRef given) {
      return given.empty() ? std::optional(layout_) : std::nullopt;
    };
    if (llvm::LLParser(text, buffers, error, module.get(), nullptr, context)
            .Run(false, choose_layout)) {
      if (!error.getLoc().isValid()) reject(error.getMessage());
      Diagnostics diagnostics;
      diagnostics.error(
          {file, static_cast<std::uint32_t>(error.getLoc().getPointer() - text.data())},
          error.getMessage().str());
      throw InvalidModule(diagnostics.render(sources_));
    }
    for (std::size_t at = text.find("define "); at != std::string_view::npos;
         at = text.find("define ", at + 1)) {
      const std::size_t name = text.find('@', at);
      if (name == std::string_view::npos) break;
      if (at > 0 && text[at - 1] != '\n') continue;
      definitions_.emplace(text.substr(name + 1, text.find('(', name) - name - 1),
                           Location{file, static_cast<std::uint32_t>(name)});
    }
    return module;
  }

  void check(llvm::Module& module) const {
    if (module.getTargetTriple().empty()) module.setTargetTriple(triple_);
    if (module.getDataLayoutStr().empty()) module.setDataLayout(layout_);
    const llvm::Triple given(module.getTargetTriple());
    if (given.getArch() != llvm::Triple(triple_).getArch() || !given.isOSBinFormatELF())
      reject(fmt::format("this module is for {}, not for {}", given.str(), triple_));
    const llvm::DataLayout wanted(layout_);
    if (module.getDataLayout().getPointerSizeInBits() != wanted.getPointerSizeInBits() ||
        module.getDataLayout().isBigEndian() != wanted.isBigEndian()) {
      reject(fmt::format("this module's pointers or byte order are not those of {}", triple_));
    }
    // The data is emitted in the target's layout, so the code must take its offsets from that.
    module.setDataLayout(wanted);
    std::string faults;
    llvm::raw_string_ostream stream(faults);
    bool has_broken_debug_info = false;
    if (llvm::verifyModule(module, &stream, &has_broken_debug_info))
      reject("this module is not valid: " + faults);
    if (has_broken_debug_info) llvm::StripDebugInfo(module);
  }

  // An optimised module gives private functions a convention that only LLVM knows.
  static void restore_convention(llvm::Function& function) {
    if (function.getCallingConv() != llvm::CallingConv::Fast || !function.hasLocalLinkage() ||
        function.hasAddressTaken()) {
      return;
    }
    function.setCallingConv(llvm::CallingConv::C);
    for (llvm::User* user : function.users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(user))
        call->setCallingConv(llvm::CallingConv::C);
    }
  }

  // `__builtin_constant_p` is always 0 here. What it guards may be impossible to compile or link.
  static void skip_code_for_constants(llvm::Function& function) {
    for (llvm::BasicBlock& block : function) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
      if (branch == nullptr || branch->isUnconditional()) continue;
      const auto* test = llvm::dyn_cast<llvm::IntrinsicInst>(branch->getCondition());
      if (test == nullptr || test->getIntrinsicID() != llvm::Intrinsic::is_constant) continue;
      branch->setCondition(llvm::ConstantInt::getFalse(function.getContext()));
      llvm::ConstantFoldTerminator(&block);
    }
  }

  static void prepare(llvm::Module& module) {
    for (llvm::GlobalValue& global : module.global_values()) {
      if (!global.hasName()) global.setName("unnamed");
    }
    llvm::legacy::FunctionPassManager passes(&module);
    passes.add(llvm::createSROAPass());
    passes.doInitialization();
    for (llvm::Function& function : module) {
      // Such a body is there only to be inlined. One that must be may exist nowhere else.
      if (function.hasAvailableExternallyLinkage()) {
        if (function.hasFnAttribute(llvm::Attribute::AlwaysInline)) {
          function.setLinkage(llvm::GlobalValue::InternalLinkage);
        } else {
          function.deleteBody();
        }
      }
      if (function.isDeclaration()) continue;
      restore_convention(function);
      skip_code_for_constants(function);
      function.removeFnAttr(llvm::Attribute::OptimizeNone);
      passes.run(function);
      widen_indices(function);
    }
    passes.doFinalization();
  }

  std::string place(const llvm::Function& function, const llvm::Instruction* instruction) const {
    if (const auto found = definitions_.find(function.getName()); found != definitions_.end()) {
      const Position position = sources_.position(found->second);
      return fmt::format("{}:{}:{}", path_, position.line, position.column);
    }
    const llvm::DILocation* line =
        instruction != nullptr ? instruction->getDebugLoc().get() : nullptr;
    if (line != nullptr && line->getLine() != 0)
      return fmt::format("{}:{}:{}", line->getFilename().str(), line->getLine(), line->getColumn());
    if (const llvm::DISubprogram* definition = function.getSubprogram())
      return fmt::format("{}:{}:1", definition->getFilename().str(), definition->getLine());
    return path_;
  }

  void add(const llvm::Function& function, Import& out) const {
    try {
      out.functions.push_back(translate(function));
      ir::expect_valid(out.functions.back(), "the import from LLVM");
      out.places.emplace(function.getName(), place(function, nullptr));
    } catch (const Untranslatable& failure) {
      out.fallbacks.push_back(
          {function.getName().str(), place(function, failure.instruction), failure.reason});
    }
  }

  std::string path_;
  std::string triple_;
  std::string layout_;
  Sources sources_;
  std::map<std::string_view, Location> definitions_;  // In text.
};

}  // namespace

Import import_module(const std::string& path, std::string contents, std::string_view triple) {
  return Importer(path, triple).run(std::move(contents));
}

}  // namespace skerry::isa
