// LLVM IR as the context of the generated matcher. It must agree with rules/llvm.rules.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <algorithm>

#include "peephole.rules.hpp"

namespace peephole {

struct Host {
  using Value = llvm::Value*;

  struct Node {
    Opcode opcode;
    llvm::User* user;
  };

  llvm::Instruction* root;  // New instructions go before it.
  std::string_view last_rule = {};

  static Type type(Value value) {
    for (const Type known : {Type::I1, Type::I8, Type::I16, Type::I32, Type::I64}) {
      if (value->getType()->isIntegerTy(width_of(known))) return known;
    }
    return Type::None;
  }

  // To the rules, a value that has no node is a leaf.
  static llvm::SmallVector<Node, 1> nodes(Value value) {
    if (type(value) == Type::None) return {};
    if (auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) return {{Opcode::lit, constant}};
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr) return {};
    const auto* found = std::ranges::find(spellings, instruction->getOpcode(), &Spelling::theirs);
    if (found == std::end(spellings) || type(instruction->getOperand(0)) == Type::None) return {};
    return {{found->ours, instruction}};
  }

  static Opcode opcode(Node node) { return node.opcode; }
  static Value operand(Node node, std::size_t i) { return node.user->getOperand(i); }
  static bool same(Value first, Value second) { return first == second; }

  static Immediate immediate(Node node, std::size_t i) {
    if (node.opcode == Opcode::lit) return llvm::cast<llvm::ConstantInt>(node.user)->getZExtValue();
    const auto* from = llvm::cast<llvm::Instruction>(node.user);
    switch (node.opcode) {
      case Opcode::icmp: return llvm::cast<llvm::ICmpInst>(from)->getPredicate() - first_predicate;
      case Opcode::bor: return llvm::cast<llvm::PossiblyDisjointInst>(from)->isDisjoint();
      case Opcode::zext: return from->hasNonNeg();
      case Opcode::udiv:
      case Opcode::sdiv:
      case Opcode::lshr:
      case Opcode::ashr: return from->isExact();
      default: return i == 0 ? from->hasNoUnsignedWrap() : from->hasNoSignedWrap();
    }
  }

  Value make(Opcode opcode, Type type, std::span<const Value> operands,
             std::span<const Immediate> immediates) const {
    auto* result = llvm::IntegerType::get(root->getContext(), width_of(type));
    if (opcode == Opcode::lit) return llvm::ConstantInt::get(result, immediates[0]);
    llvm::Instruction* made = create(opcode, result, operands, immediates);
    if (immediates.size() == 2) {
      made->setHasNoUnsignedWrap(immediates[0] != 0);
      made->setHasNoSignedWrap(immediates[1] != 0);
    }
    if (llvm::isa<llvm::PossiblyExactOperator>(made)) made->setIsExact(immediates[0] != 0);
    if (opcode == Opcode::zext) made->setNonNeg(immediates[0] != 0);
    if (opcode == Opcode::bor)
      llvm::cast<llvm::PossiblyDisjointInst>(made)->setIsDisjoint(immediates[0] != 0);
    made->insertBefore(root);
    made->setDebugLoc(root->getDebugLoc());
    return made;
  }

  void on_rule(const RuleInfo& rule) { last_rule = rule.name; }

 private:
  using Their = llvm::Instruction;

  struct Spelling {
    Opcode ours;
    unsigned theirs;
  };
  static constexpr Spelling spellings[] = {
      {Opcode::add, Their::Add},     {Opcode::sub, Their::Sub},   {Opcode::mul, Their::Mul},
      {Opcode::udiv, Their::UDiv},   {Opcode::sdiv, Their::SDiv}, {Opcode::urem, Their::URem},
      {Opcode::srem, Their::SRem},   {Opcode::shl, Their::Shl},   {Opcode::lshr, Their::LShr},
      {Opcode::ashr, Their::AShr},   {Opcode::band, Their::And},  {Opcode::bor, Their::Or},
      {Opcode::bxor, Their::Xor},    {Opcode::zext, Their::ZExt}, {Opcode::sext, Their::SExt},
      {Opcode::trunc, Their::Trunc}, {Opcode::icmp, Their::ICmp}, {Opcode::select, Their::Select}};

  // The rules list the predicates in LLVM's order.
  static constexpr unsigned first_predicate = llvm::CmpInst::FIRST_ICMP_PREDICATE;

  static llvm::Instruction* create(Opcode opcode, llvm::Type* result, std::span<const Value> x,
                                   std::span<const Immediate> immediates) {
    if (opcode == Opcode::select) return llvm::SelectInst::Create(x[0], x[1], x[2]);
    if (opcode == Opcode::icmp) {
      const auto predicate = static_cast<llvm::CmpInst::Predicate>(first_predicate + immediates[0]);
      return new llvm::ICmpInst(predicate, x[0], x[1]);
    }
    const unsigned theirs = std::ranges::find(spellings, opcode, &Spelling::ours)->theirs;
    if (Their::isCast(theirs))
      return llvm::CastInst::Create(static_cast<Their::CastOps>(theirs), x[0], result);
    return llvm::BinaryOperator::Create(static_cast<Their::BinaryOps>(theirs), x[0], x[1]);
  }
};
static_assert(Context<Host>);

}  // namespace peephole
