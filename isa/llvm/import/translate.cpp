// An LLVM value becomes one value of ours for each scalar in it, so a small aggregate is a list.
// Phis become block parameters. A constant is made again in each block that uses it.

// GCC 12 wrongly sees an overread when a Boost small_vector is moved.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif

#include "isa/llvm/import/translate.hpp"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>
#include <map>

#include "isa/llvm/import/builder.hpp"
#include "isa/llvm/import/intrinsics.hpp"
#include "isa/llvm/import/promises.hpp"

namespace skerry::isa {
namespace {

using ir::FloatCC;
using ir::IntCC;
using ir::Opcode;
using ir::Type;
using ir::ValueId;
using ir::Values;
using llvm::Attribute;
using llvm::cast;
using llvm::dyn_cast;
using llvm::Instruction;

constexpr std::size_t max_parts = 128;  // Of one value: its scalars, structs and arrays.
constexpr std::uint64_t max_slot_size = std::uint64_t{1} << 30;
constexpr std::uint64_t max_alignment = 1 << 16;

[[noreturn]] void refuse(std::string reason) { throw Inexpressible{std::move(reason)}; }

[[noreturn]] void refuse_type(const llvm::Type* type) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type->print(stream, false, true);
  refuse("it uses the type " + text);
}

Scalar scalar_of(const llvm::Type* type) {
  if (type->isIntegerTy()) return Scalar::integer(type->getIntegerBitWidth());
  if (type->isFloatTy()) return Scalar::of(Type::F32);
  if (type->isDoubleTy()) return Scalar::of(Type::F64);
  if (type->isPointerTy() && type->getPointerAddressSpace() == 0) return Scalar::of(Type::I64);
  refuse_type(type);
}

U128 bits_of(const llvm::APInt& number) {
  const llvm::APInt wide = number.zextOrTrunc(128);
  return U128{wide.extractBitsAsZExtValue(64, 64)} << 64 | wide.extractBitsAsZExtValue(64, 0);
}

ir::Symbol symbol_of(const llvm::GlobalValue& global) {
  // z/Architecture counts a symbol's distance in halfwords, so an odd address comes from the GOT.
  const llvm::Module& module = *global.getParent();
  const bool may_be_odd = module.getTargetTriple().starts_with("s390x") &&
                          !global.getValueType()->isFunctionTy() &&
                          global.getPointerAlignment(module.getDataLayout()) < 2;
  return {global.getName().str(),
          global.isDSOLocal() && !global.hasExternalWeakLinkage() && !may_be_odd};
}

// A scalar in an aggregate.
struct Member {
  Scalar scalar;
  std::uint32_t offset = 0;
};
using Members = llvm::SmallVector<Member, 2>;

struct Arithmetic {
  Opcode opcode;
  bool is_signed = false;  // It reads the signs of its operands.
  bool wraps = false;      // It may set bits above a narrow result.
};

const std::map<unsigned, Arithmetic> arithmetic = {{Instruction::Add, {Opcode::iadd, false, true}},
                                                   {Instruction::Sub, {Opcode::isub, false, true}},
                                                   {Instruction::Mul, {Opcode::imul, false, true}},
                                                   {Instruction::Shl, {Opcode::ishl, false, true}},
                                                   {Instruction::SDiv, {Opcode::sdiv, true, true}},
                                                   {Instruction::SRem, {Opcode::srem, true, true}},
                                                   {Instruction::AShr, {Opcode::sshr, true, true}},
                                                   {Instruction::UDiv, {Opcode::udiv}},
                                                   {Instruction::URem, {Opcode::urem}},
                                                   {Instruction::LShr, {Opcode::ushr}},
                                                   {Instruction::And, {Opcode::band}},
                                                   {Instruction::Or, {Opcode::bor}},
                                                   {Instruction::Xor, {Opcode::bxor}},
                                                   {Instruction::FAdd, {Opcode::fadd}},
                                                   {Instruction::FSub, {Opcode::fsub}},
                                                   {Instruction::FMul, {Opcode::fmul}},
                                                   {Instruction::FDiv, {Opcode::fdiv}}};

// In the order of LLVM's predicates, from ICMP_EQ and from FCMP_OEQ.
constexpr std::array integer_conditions = {
    IntCC::Equal,
    IntCC::NotEqual,
    IntCC::UnsignedGreaterThan,
    IntCC::UnsignedGreaterThanOrEqual,
    IntCC::UnsignedLessThan,
    IntCC::UnsignedLessThanOrEqual,
    IntCC::SignedGreaterThan,
    IntCC::SignedGreaterThanOrEqual,
    IntCC::SignedLessThan,
    IntCC::SignedLessThanOrEqual,
};
constexpr std::array float_conditions = {
    FloatCC::Equal,
    FloatCC::GreaterThan,
    FloatCC::GreaterThanOrEqual,
    FloatCC::LessThan,
    FloatCC::LessThanOrEqual,
    FloatCC::OrderedNotEqual,
    FloatCC::Ordered,
    FloatCC::Unordered,
    FloatCC::UnorderedOrEqual,
    FloatCC::UnorderedOrGreaterThan,
    FloatCC::UnorderedOrGreaterThanOrEqual,
    FloatCC::UnorderedOrLessThan,
    FloatCC::UnorderedOrLessThanOrEqual,
    FloatCC::NotEqual,
};

class Translator {
 public:
  explicit Translator(const llvm::Function& source)
      : source_(source),
        layout_(source.getParent()->getDataLayout()),
        out_(function_, layout_.isBigEndian()) {}

  ir::Function run() {
    try {
      // In this order, each value is translated before its uses, and dead blocks not at all.
      const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&source_);
      enter();
      for (const llvm::BasicBlock* block : order) blocks_[block] = {};
      for (const llvm::BasicBlock& block : source_) declare(block);
      for (const llvm::BasicBlock* block : order) body(*block);
    } catch (const Inexpressible& inexpressible) {
      throw Untranslatable{inexpressible.reason, current_};
    }
    return std::move(function_);
  }

 private:
  // Types.

  void flatten(llvm::Type* type, std::uint64_t offset, Members& list, std::size_t& parts) const {
    if (++parts > max_parts) refuse(fmt::format("it has a value of more than {} parts", max_parts));
    if (auto* structure = dyn_cast<llvm::StructType>(type); structure && type->isSized()) {
      const llvm::StructLayout& fields = *layout_.getStructLayout(structure);
      for (unsigned i = 0; i < structure->getNumElements(); ++i)
        flatten(structure->getElementType(i), offset + fields.getElementOffset(i), list, parts);
    } else if (type->isArrayTy()) {
      for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
        flatten(type->getArrayElementType(), offset, list, parts);
        offset += layout_.getTypeAllocSize(type->getArrayElementType());
      }
    } else if (!type->isVoidTy()) {
      list.push_back({scalar_of(type), static_cast<std::uint32_t>(offset)});
    }
  }

  Members members(llvm::Type* type) const {
    Members list;
    std::size_t parts = 0;
    flatten(type, 0, list, parts);
    return list;
  }

  // How many scalars come before the part that `indices` lead to.
  std::size_t position(llvm::Type* type, llvm::ArrayRef<unsigned> indices) const {
    std::size_t count = 0;
    for (const unsigned index : indices) {
      if (type->isArrayTy()) {
        type = type->getArrayElementType();
        count += index * members(type).size();
        continue;
      }
      for (unsigned i = 0; i < index; ++i) count += members(type->getStructElementType(i)).size();
      type = type->getStructElementType(index);
    }
    return count;
  }

  // The calling convention.

  void describe(llvm::Type* type, llvm::AttributeSet attributes,
                std::vector<ir::AbiParameter>& list) const {
    for (const auto kind :
         {Attribute::InReg, Attribute::Nest, Attribute::InAlloca, Attribute::Preallocated,
          Attribute::SwiftSelf, Attribute::SwiftAsync, Attribute::SwiftError}) {
      if (attributes.hasAttribute(kind))
        refuse(fmt::format("it passes a value as {}", Attribute::getNameFromAttrKind(kind).str()));
    }
    // Every argument on the stack is aligned to 8 anyway.
    if (attributes.getStackAlignment().valueOrOne() > 8)
      refuse("it passes a struct by value that is aligned to more than 8 bytes");
    const std::size_t first = list.size();
    for (const Member& member : members(type)) {
      using enum ir::AbiParameter::Extension;
      ir::AbiParameter& out = list.emplace_back();
      out.type = member.scalar.type;
      out.is_joined = type->isArrayTy() && list.size() > first + 1;
      if (attributes.hasAttribute(Attribute::ZExt)) out.extension = Zero;
      if (attributes.hasAttribute(Attribute::SExt)) out.extension = Sign;
      out.is_struct_return = attributes.hasAttribute(Attribute::StructRet);
      if (llvm::Type* copied = attributes.getByValType()) {
        const std::uint64_t size = layout_.getTypeAllocSize(copied);
        if (attributes.getAlignment().value_or(layout_.getABITypeAlign(copied)) > 8)
          refuse("it passes a struct by value that is aligned to more than 8 bytes");
        if (size == 0 || size > max_slot_size)
          refuse(fmt::format("it passes a struct of {} bytes by value", size));
        out.struct_size = size;
      }
    }
  }

  template <class Arguments>
  ir::Signature signature(llvm::CallingConv::ID convention, const Arguments& arguments,
                          llvm::Type* result, const llvm::AttributeList& attributes) const {
    if (convention != llvm::CallingConv::C) refuse("it uses a calling convention other than C's");
    ir::Signature out;
    unsigned index = 0;
    for (const llvm::Value* argument : arguments)
      describe(argument->getType(), attributes.getParamAttrs(index++), out.parameters);
    describe(result, attributes.getRetAttrs(), out.results);
    // C needs no more, but for aarch64's four floats. Beyond that LLVM has a convention of its own.
    const bool fits_vectors =
        llvm::Triple(source_.getParent()->getTargetTriple()).isAArch64() &&
        out.results.size() <= 4 &&
        std::ranges::all_of(out.results, ir::is_float, &ir::AbiParameter::type);
    if (out.results.size() > 2 && !fits_vectors)
      refuse("it has a call or a return with more than two results");
    return out;
  }

  // What comes from another function may have anything above a narrow value's bits.
  Values received(llvm::Type* type, ValueId first, const ir::AbiParameter* described) {
    Values list;
    for (const Member& member : members(type)) {
      const ValueId value = ir::Function::result(first, list.size());
      const bool is_clean = described[list.size()].extension == ir::AbiParameter::Extension::Zero;
      list.push_back(is_clean ? value : out_.wrap(value, member.scalar));
    }
    return list;
  }

  void send(const llvm::Value* value, std::span<const ir::AbiParameter> described, Values& list) {
    for (const ValueId part : values(value)) {
      const bool wants_sign = described[list.size()].extension == ir::AbiParameter::Extension::Sign;
      list.push_back(wants_sign ? out_.with_sign(part, scalar_of(value->getType())) : part);
    }
  }

  void enter() {
    if (source_.isVarArg()) refuse("it takes a variable number of arguments");
    if (source_.hasFnAttribute(Attribute::Naked)) refuse("it is naked");
    if (source_.hasPersonalityFn() || source_.hasGC()) refuse("it needs a language's run-time");
    function_.name = source_.getName();
    function_.signature =
        signature(source_.getCallingConv(), llvm::make_pointer_range(source_.args()),
                  source_.getReturnType(), source_.getAttributes());
    const std::vector<ir::AbiParameter>& parameters = function_.signature.parameters;
    out_.move_to(function_.add_block());
    for (const ir::AbiParameter& parameter : parameters)
      function_.add_parameter(ir::Function::entry, parameter.type);
    std::size_t next = 0;  // The parameters are the function's first values.
    for (const llvm::Argument& argument : source_.args()) {
      values_[&argument] = received(argument.getType(), ValueId(next), parameters.data() + next);
      next += values_[&argument].size();
    }
  }

  Values call(const llvm::CallInst& source) {
    if (source.isInlineAsm()) refuse("it has inline assembly");
    const llvm::Function* known = source.getCalledFunction();
    if (known != nullptr && known->isIntrinsic()) return intrinsic(source, *known);
    if (source.canReturnTwice()) refuse("it calls a function that returns twice");
    if (source.isMustTailCall()) refuse("it has a call that must be a tail call");
    if (source.hasOperandBundles()) refuse("it has a call with operand bundles");
    ir::Signature wanted =
        signature(source.getCallingConv(), source.args(), source.getType(), attributes_of(source));
    wanted.is_variadic = source.getFunctionType()->isVarArg();
    std::size_t named = 0;
    for (llvm::Type* type : source.getFunctionType()->params()) named += members(type).size();
    for (std::size_t i = named; i < wanted.parameters.size(); ++i)
      wanted.parameters[i].is_unnamed = true;
    Values arguments;
    for (const llvm::Value* argument : source.args()) send(argument, wanted.parameters, arguments);
    const auto* direct = dyn_cast<llvm::Function>(source.getCalledOperand());
    const ValueId made =
        direct != nullptr ? out_.call(symbol_of(*direct), wanted, arguments)
                          : out_.call_indirect(value(source.getCalledOperand()), wanted, arguments);
    return received(source.getType(), made, wanted.results.data());
  }

  // A call may leave to the declaration of its callee how the values are passed.
  static llvm::AttributeList attributes_of(const llvm::CallInst& source) {
    const llvm::Function* known = source.getCalledFunction();
    if (known == nullptr) return source.getAttributes();
    return llvm::AttributeList::get(source.getContext(),
                                    {known->getAttributes(), source.getAttributes()});
  }

  Values intrinsic(const llvm::CallInst& source, const llvm::Function& callee) {
    const llvm::Intrinsic::ID id = callee.getIntrinsicID();
    const llvm::StringRef name = id != 0 ? llvm::Intrinsic::getBaseName(id) : callee.getName();
    IntrinsicCall call = {name.drop_front(std::string_view("llvm.").size())};
    if (is_hint(call.name)) return {};
    const auto is_plain = [](const llvm::Value* operand) {
      return !operand->getType()->isMetadataTy() && !operand->getType()->isAggregateType();
    };
    if (id == 0 || !llvm::all_of(source.args(), is_plain)) refuse("it calls " + name.str());
    for (const llvm::Value* argument : source.args()) call.operands.push_back(value(argument));
    if (const Members results = members(source.getType()); !results.empty())
      call.scalar = results[0].scalar;
    return expand_intrinsic(out_, call);
  }

  // Values.

  Values values(const llvm::Value* source) {
    if (const auto found = values_.find(source); found != values_.end()) return found->second;
    return constant(*cast<llvm::Constant>(source));
  }

  ValueId value(const llvm::Value* source) { return values(source)[0]; }

  ValueId signed_value(const llvm::Value* source) {
    return out_.with_sign(value(source), scalar_of(source->getType()));
  }

  Values constant(const llvm::Constant& source) {
    const Members parts = members(source.getType());
    Values list;
    if (source.isNullValue() || llvm::isa<llvm::UndefValue>(source)) {
      for (const Member& part : parts) list.push_back(out_.constant(part.scalar.type, 0));
    } else if (const auto* integer = dyn_cast<llvm::ConstantInt>(&source)) {
      list = {out_.constant(parts[0].scalar.type, bits_of(integer->getValue()))};
    } else if (const auto* real = dyn_cast<llvm::ConstantFP>(&source)) {
      list = {out_.constant(parts[0].scalar.type, bits_of(real->getValue().bitcastToAPInt()))};
    } else if (const auto* global = dyn_cast<llvm::GlobalValue>(&source)) {
      list = {out_.address_of(
          {symbol_of(*global), global->isThreadLocal(), !llvm::isa<llvm::GlobalObject>(global)})};
    } else if (llvm::isa<llvm::ConstantExpr>(source)) {
      list = {operation(*cast<llvm::Operator>(&source))};
    } else if (source.getType()->isAggregateType()) {
      for (unsigned i = 0; list.size() < parts.size(); ++i) {
        const Values element = constant(*source.getAggregateElement(i));
        list.insert(list.end(), element.begin(), element.end());
      }
    } else {
      refuse("it takes the address of a label, or of something that is no symbol");
    }
    return list;
  }

  // What an instruction and a constant expression can both be.
  ValueId operation(const llvm::Operator& source) {
    const unsigned code = source.getOpcode();
    if (const auto found = arithmetic.find(code); found != arithmetic.end()) {
      const auto [opcode, is_signed, wraps] = found->second;
      const llvm::Value* left = source.getOperand(0);
      const llvm::Value* right = source.getOperand(1);
      const ValueId x = is_signed ? signed_value(left) : value(left);
      const ValueId y = is_signed && opcode != Opcode::sshr ? signed_value(right) : value(right);
      // LLVM writes some sums as this, which no addressing mode would match.
      const auto* disjoint = dyn_cast<llvm::PossiblyDisjointInst>(&source);
      const bool is_sum = disjoint != nullptr && disjoint->isDisjoint() && out_.known(y);
      const ValueId result = out_.apply(is_sum ? Opcode::iadd : opcode, x, y);
      return wraps ? out_.wrap(result, scalar_of(source.getType())) : result;
    }
    if (Instruction::isCast(code))
      return conversion(code, source.getOperand(0), scalar_of(source.getType()));
    if (code == Instruction::GetElementPtr) return address(cast<llvm::GEPOperator>(source));
    if (code == Instruction::FNeg) return out_.apply(Opcode::fneg, value(source.getOperand(0)));
    if (code == Instruction::FRem) {
      const Type type = scalar_of(source.getType()).type;
      return out_.call_library(type == Type::F32 ? "fmodf" : "fmod", type,
                               {value(source.getOperand(0)), value(source.getOperand(1))});
    }
    members(source.getType());  // A vector is the better reason.
    refuse(fmt::format("it uses {}", Instruction::getOpcodeName(code)));
  }

  ValueId conversion(unsigned code, const llvm::Value* operand, Scalar to) {
    const Scalar from = scalar_of(operand->getType());
    const bool is_signed = code == Instruction::SExt || code == Instruction::SIToFP;
    const ValueId x = is_signed ? signed_value(operand) : value(operand);
    const auto convert = [&](Opcode opcode) { return out_.emit(opcode, to.type, {x}); };
    switch (code) {
      case Instruction::FPExt: return convert(Opcode::fpromote);
      case Instruction::FPTrunc: return convert(Opcode::fdemote);
      case Instruction::SIToFP: return convert(Opcode::fcvt_from_sint);
      case Instruction::UIToFP: return convert(Opcode::fcvt_from_uint);
      // Out of range these give poison, so they must not trap.
      case Instruction::FPToSI: return out_.float_to_integer(x, to, true);
      case Instruction::FPToUI: return out_.float_to_integer(x, to, false);
      case Instruction::BitCast: return from.type == to.type ? x : convert(Opcode::bitcast);
      default: {
        const ValueId resized = out_.resize(x, to.type, is_signed);
        return is_signed || to.bits < from.bits ? out_.wrap(resized, to) : resized;
      }
    }
  }

  ValueId address(const llvm::GEPOperator& source) {
    scalar_of(source.getType());
    ValueId sum = value(source.getPointerOperand());
    std::uint64_t offset = 0;
    for (auto step = gep_type_begin(source); step != gep_type_end(source); ++step) {
      const auto* known = dyn_cast<llvm::ConstantInt>(step.getOperand());
      if (step.getIndexedType()->isScalableTy()) refuse_type(step.getIndexedType());
      if (llvm::StructType* structure = step.getStructTypeOrNull()) {
        offset += layout_.getStructLayout(structure)->getElementOffset(known->getZExtValue());
        continue;
      }
      const std::uint64_t stride = step.getSequentialElementStride(layout_);
      if (known != nullptr) {
        offset += stride * known->getValue().sextOrTrunc(64).getZExtValue();
        continue;
      }
      const ValueId index = out_.resize(signed_value(step.getOperand()), Type::I64, true);
      sum = out_.apply(Opcode::iadd, sum,
                       stride == 1 ? index : out_.with_constant(Opcode::imul, index, stride));
    }
    return out_.with_constant(Opcode::iadd, sum, offset);
  }

  ValueId comparison(const llvm::CmpInst& source) {
    using llvm::CmpInst;
    scalar_of(source.getType());
    const CmpInst::Predicate predicate = source.getPredicate();
    if (predicate == CmpInst::FCMP_FALSE || predicate == CmpInst::FCMP_TRUE)
      return out_.constant(Type::I8, predicate == CmpInst::FCMP_TRUE ? 1 : 0);
    const auto operand = [&](unsigned i) {
      return source.isSigned() ? signed_value(source.getOperand(i)) : value(source.getOperand(i));
    };
    const ValueId x = operand(0);
    const ValueId y = operand(1);
    if (source.isIntPredicate())
      return out_.compare(integer_conditions[predicate - CmpInst::ICMP_EQ], x, y);
    return out_.emit(Opcode::fcmp, Type::I8, {x, y},
                     {static_cast<ir::Immediate>(float_conditions[predicate - CmpInst::FCMP_OEQ])});
  }

  // Memory.

  ValueId slot(const llvm::AllocaInst& source) {
    scalar_of(source.getType());
    const std::optional<llvm::TypeSize> size = source.getAllocationSize(layout_);
    if (!source.isStaticAlloca() || !size || size->isScalable())
      refuse("it allocates a varying amount of stack");
    if (size->getFixedValue() > max_slot_size || source.getAlign() > max_alignment)
      refuse("it has a variable that is too large, or too strictly aligned, for a stack slot");
    const ir::SlotId id =
        function_.slots.add({std::max<std::uint64_t>(size->getFixedValue(), 1),
                             static_cast<std::uint32_t>(source.getAlign().value())});
    return out_.emit(Opcode::stack_addr, Type::I64, {}, {id.index(), 0});
  }

  // A fault is undefined behaviour in LLVM, so an access that is not volatile need not cause one.
  template <class Access>
  static ir::Immediate flags(const Access& access) {
    if (access.isAtomic()) refuse("it has an atomic access");
    return access.isVolatile() ? ir::memory_flag::is_volatile
                               : ir::memory_flag::notrap | promises_of(access);
  }

  Values load(const llvm::LoadInst& source) {
    const ValueId from = value(source.getPointerOperand());
    Values list;
    for (const Member& member : members(source.getType()))
      list.push_back(out_.load(member.scalar, flags(source), from, member.offset));
    return list;
  }

  void store(const llvm::StoreInst& source) {
    const Members parts = members(source.getValueOperand()->getType());
    const Values stored = values(source.getValueOperand());
    const ValueId to = value(source.getPointerOperand());
    for (std::size_t i = 0; i < parts.size(); ++i)
      out_.store(parts[i].scalar, flags(source), stored[i], to, parts[i].offset);
  }

  // Blocks.

  void declare(const llvm::BasicBlock& source) {
    if (source.hasAddressTaken()) refuse("the address of one of its labels is taken");
    if (!blocks_.contains(&source)) return;
    const ir::BlockId block = source.isEntryBlock() ? ir::Function::entry : function_.add_block();
    blocks_[&source] = block;
    for (const llvm::PHINode& phi : source.phis()) {
      current_ = &phi;
      Values& parameters = values_[&phi];
      for (const Member& member : members(phi.getType()))
        parameters.push_back(function_.add_parameter(block, member.scalar.type));
      for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i)
        incoming_[{&phi, phi.getIncomingBlock(i)}] = phi.getIncomingValue(i);
    }
    current_ = nullptr;
  }

  void body(const llvm::BasicBlock& source) {
    if (!source.isEntryBlock()) out_.move_to(blocks_.lookup(&source));
    for (const Instruction& instruction : source) {
      current_ = &instruction;
      if (instruction.isTerminator()) return terminator(instruction);
      if (llvm::isa<llvm::PHINode>(instruction)) continue;
      Values made = results(instruction);
      if (!instruction.use_empty()) values_[&instruction] = std::move(made);
    }
  }

  Values results(const Instruction& source) {
    switch (source.getOpcode()) {
      case Instruction::Call: return call(cast<llvm::CallInst>(source));
      case Instruction::Alloca: return {slot(cast<llvm::AllocaInst>(source))};
      case Instruction::Load: return load(cast<llvm::LoadInst>(source));
      case Instruction::Store: store(cast<llvm::StoreInst>(source)); return {};
      case Instruction::ICmp:
      case Instruction::FCmp: return {comparison(cast<llvm::CmpInst>(source))};
      // Our values are never undefined.
      case Instruction::Freeze: return values(source.getOperand(0));
      case Instruction::Select: {
        const ValueId condition = value(source.getOperand(0));
        Values chosen = values(source.getOperand(1));
        const Values others = values(source.getOperand(2));
        for (std::size_t i = 0; i < chosen.size(); ++i)
          chosen[i] = out_.apply(Opcode::select, condition, chosen[i], others[i]);
        return chosen;
      }
      case Instruction::ExtractValue: {
        const Values whole = values(source.getOperand(0));
        const ValueId* first =
            whole.data() + position(source.getOperand(0)->getType(),
                                    cast<llvm::ExtractValueInst>(source).getIndices());
        return {first, first + members(source.getType()).size()};
      }
      case Instruction::InsertValue: {
        Values whole = values(source.getOperand(0));
        std::ranges::copy(
            values(source.getOperand(1)),
            whole.data() +
                position(source.getType(), cast<llvm::InsertValueInst>(source).getIndices()));
        return whole;
      }
      default: return {operation(*cast<llvm::Operator>(&source))};
    }
  }

  ir::Edge edge(const llvm::BasicBlock* target) {
    ir::Edge out = {blocks_.lookup(target)};
    for (const llvm::PHINode& phi : target->phis()) {
      const Values passed = values(incoming_.lookup({&phi, current_->getParent()}));
      out.arguments.insert(out.arguments.end(), passed.begin(), passed.end());
    }
    return out;
  }

  void terminator(const Instruction& source) {
    if (const auto* branch = dyn_cast<llvm::BranchInst>(&source)) {
      ir::Edge first = edge(branch->getSuccessor(0));
      if (branch->isUnconditional()) return out_.jump(std::move(first));
      ir::Edge second = edge(branch->getSuccessor(1));
      return out_.branch(value(branch->getCondition()), std::move(first), std::move(second));
    }
    if (const auto* choice = dyn_cast<llvm::SwitchInst>(&source)) return multiway(*choice);
    if (llvm::isa<llvm::UnreachableInst>(source)) return out_.unreachable();
    if (!llvm::isa<llvm::ReturnInst>(source))
      refuse(fmt::format("it uses {}", source.getOpcodeName()));
    Values returned;
    if (source.getNumOperands() > 0)
      send(source.getOperand(0), function_.signature.results, returned);
    out_.return_values(returned);
  }

  void multiway(const llvm::SwitchInst& source) {
    if (scalar_of(source.getCondition()->getType()).bits > 64)
      refuse("it has a switch on more than 64 bits");
    std::vector<Builder::Case> cases;
    for (const auto& entry : source.cases())
      cases.push_back({entry.getCaseValue()->getSExtValue(), edge(entry.getCaseSuccessor())});
    std::ranges::sort(cases, {}, &Builder::Case::value);
    const ir::Edge otherwise = edge(source.getDefaultDest());
    out_.multiway(signed_value(source.getCondition()), cases, otherwise);
  }

  const llvm::Function& source_;
  const llvm::DataLayout& layout_;
  ir::Function function_;
  Builder out_;
  llvm::DenseMap<const llvm::Value*, Values> values_;
  llvm::DenseMap<const llvm::BasicBlock*, ir::BlockId> blocks_;  // The reachable ones.
  // A phi's own look-up takes time in proportion to its predecessors.
  llvm::DenseMap<std::pair<const llvm::PHINode*, const llvm::BasicBlock*>, const llvm::Value*>
      incoming_;
  const Instruction* current_ = nullptr;
};

}  // namespace

ir::Function translate(const llvm::Function& source) { return Translator(source).run(); }

}  // namespace skerry::isa
