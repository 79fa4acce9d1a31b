// Clang describes a type as its name and then a type and an offset for each member, and a scalar's
// one member is its parent. A tag and a field are hashes of those names, so all functions agree on
// them, and a collision only loses a distinction.
#include "isa/llvm/import/promises.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/DJB.h>

namespace skerry::isa {
namespace {

namespace flag = ir::memory_flag;
using llvm::MDNode;

constexpr unsigned max_nesting = 32;

llvm::StringRef name_of(const MDNode* type) {
  if (type == nullptr || type->getNumOperands() == 0) return {};
  const auto* name = llvm::dyn_cast_or_null<llvm::MDString>(type->getOperand(0));
  return name != nullptr ? name->getString() : llvm::StringRef();
}

const MDNode* node_at(const MDNode* node, unsigned index) {
  if (node == nullptr || index >= node->getNumOperands()) return nullptr;
  return llvm::dyn_cast_or_null<MDNode>(node->getOperand(index));
}

std::uint64_t number_at(const MDNode* node, unsigned index) {
  if (index >= node->getNumOperands()) return 0;
  const auto* number =
      llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(index));
  return number != nullptr ? number->getLimitedValue() : 0;
}

// It is never 0.
ir::Immediate fitted(std::uint64_t hash, ir::Immediate mask, unsigned shift) {
  return (hash % (mask >> shift) + 1) << shift;
}

// The innermost struct on the way to the scalar, and the scalar's offset in it.
ir::Immediate field_of(const MDNode* type, std::uint64_t offset, const MDNode* scalar) {
  for (unsigned depth = 0; type != nullptr && type != scalar && depth < max_nesting; ++depth) {
    unsigned member = 1;
    while (member + 3 < type->getNumOperands() && number_at(type, member + 3) <= offset)
      member += 2;
    if (node_at(type, member) == scalar)
      return fitted(llvm::djbHash(name_of(type)) + offset, flag::field, flag::field_shift);
    offset -= number_at(type, member + 1);
    type = node_at(type, member);
  }
  return 0;
}

ir::Immediate kind_of(const MDNode* access) {
  const MDNode* scalar = node_at(access, 1);
  const MDNode* parent = node_at(scalar, 1);
  if (name_of(parent) != "omnipotent char" || name_of(node_at(parent, 1)) != "Simple C/C++ TBAA")
    return 0;
  return fitted(llvm::djbHash(name_of(scalar)), flag::tag, flag::tag_shift) |
         field_of(node_at(access, 0), number_at(access, 2), scalar);
}

ir::Immediate promises_of_address(const llvm::LoadInst& load) {
  const llvm::Value* address = load.getPointerOperand();
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(address->stripInBoundsOffsets());
  if (global == nullptr) return 0;
  const ir::Immediate constancy = global->isConstant() ? flag::readonly : 0;
  const llvm::DataLayout& layout = load.getModule()->getDataLayout();
  llvm::APInt offset(layout.getIndexTypeSizeInBits(address->getType()), 0);
  if (address->stripAndAccumulateConstantOffsets(layout, offset, false) != global ||
      global->hasExternalWeakLinkage() || !global->getValueType()->isSized()) {
    return constancy;
  }
  const std::uint64_t size = layout.getTypeAllocSize(global->getValueType());
  const std::uint64_t wanted = layout.getTypeStoreSize(load.getType());
  return constancy | (wanted <= size && offset.ule(size - wanted) ? flag::can_move : 0);
}

}  // namespace

ir::Immediate promises_of(const llvm::Instruction& access) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access);
  return kind_of(access.getMetadata(llvm::LLVMContext::MD_tbaa)) |
         (load != nullptr ? promises_of_address(*load) : 0);
}

}  // namespace skerry::isa
