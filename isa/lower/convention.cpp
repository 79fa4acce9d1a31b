#include "isa/lower/convention.hpp"

#include <algorithm>

#include "isa/lower/target.hpp"

namespace skerry::isa {
namespace {

using ir::Type;
using Kind = Piece::Kind;
using Wide = Convention::Wide;

constexpr std::int64_t word_size = 8;
constexpr std::int64_t max_stack_arguments = std::int64_t{1} << 29;

std::int64_t size_of(Type type) { return width_of(type) / 8; }
std::int64_t aligned(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

// The registers of one kind, which are handed out in order.
struct Bank {
  std::span<const Convention::Register> registers;
  std::size_t used = 0;

  bool has(std::size_t count) const { return used + count <= registers.size(); }
  std::string_view take(Type type) { return registers[used++].at(type); }
};

class Placer {
 public:
  Placer(const Convention& convention, const ir::Signature& signature)
      : convention_(convention),
        signature_(signature),
        integers_{convention.integer_arguments},
        floats_{convention.float_arguments} {}

  Placement run() {
    if (!place_results_in_registers()) place_results_in_memory();
    while (index_ < signature_.parameters.size()) index_ += place_parameters();
    if (out_.stack_size > max_stack_arguments)
      throw Unsupported("the stack arguments exceed the limit of 512 MiB");
    out_.float_registers = floats_.used;
    return std::move(out_);
  }

 private:
  Type extended(const ir::AbiParameter& parameter) const {
    const bool is_extended = parameter.extension != ir::AbiParameter::Extension::None &&
                             !ir::is_float(parameter.type) &&
                             width_of(parameter.type) < width_of(convention_.extends_to);
    return is_extended ? convention_.extends_to : parameter.type;
  }

  bool place_results_in_registers() {
    Bank integers = {convention_.integer_results};
    Bank floats = {convention_.float_results};
    for (std::uint32_t i = 0; i < signature_.results.size(); ++i) {
      const Type type = extended(signature_.results[i]);
      Bank& bank = ir::is_float(type) ? floats : integers;
      if (type != Type::I128) {
        if (!bank.has(1)) return false;
        out_.results.push_back({i, Kind::Whole, type, bank.take(type)});
        continue;
      }
      if (convention_.wide == Wide::Reference || !bank.has(2)) return false;
      for (const Kind kind : {Kind::Low, Kind::High})
        out_.results.push_back({i, kind, Type::I64, bank.take(Type::I64)});
    }
    return true;
  }

  void place_results_in_memory() {
    out_.results.clear();
    for (std::uint32_t i = 0; i < signature_.results.size(); ++i) {
      const Type type = signature_.results[i].type;
      // The one platform that passes an i128 by reference also aligns it to only 8.
      const std::int64_t most = convention_.wide == Wide::Reference ? word_size : 2 * word_size;
      const std::int64_t offset = aligned(out_.area_size, std::min(size_of(type), most));
      out_.results.push_back({i, Kind::Whole, type, {}, offset});
      out_.area_size = offset + size_of(type);
    }
    out_.area_size = aligned(out_.area_size, word_size);
    out_.area_pointer =
        convention_.result_pointer.empty() ? integers_.take(Type::I64) : convention_.result_pointer;
  }

  // Places the next parameter, or a whole array. Returns how many it has placed.
  std::uint32_t place_parameters() {
    const ir::AbiParameter& parameter = signature_.parameters[index_];
    if (const std::uint32_t count = spill_array(); count != 0) return count;
    if (parameter.struct_size != 0) {
      out_.parameters.push_back({index_, Kind::Struct, Type::I64, {}, out_.stack_size});
      out_.stack_size += aligned(parameter.struct_size, word_size);
    } else if (parameter.is_struct_return && !convention_.result_pointer.empty() &&
               out_.area_size == 0 && !std::exchange(has_result_pointer_, true)) {
      out_.parameters.push_back({index_, Kind::Whole, Type::I64, convention_.result_pointer});
    } else if (parameter.type == Type::I128) {
      place_wide(parameter);
    } else if (!ir::is_float(parameter.type)) {
      place_word(Kind::Whole, extended(parameter), integers_);
    } else if (convention_.floats_use_integer_registers &&
               (parameter.is_unnamed || !floats_.has(1))) {
      place_word(Kind::Bits, parameter.type == Type::F32 ? Type::I32 : Type::I64, integers_);
    } else {
      place_word(Kind::Whole, parameter.type, floats_);
    }
    return 1;
  }

  void place_word(Kind kind, Type type, Bank& bank) {
    if (bank.has(1)) return out_.parameters.push_back({index_, kind, type, bank.take(type)});
    const std::int64_t padding = convention_.is_big_endian ? word_size - size_of(type) : 0;
    out_.parameters.push_back({index_, kind, type, {}, out_.stack_size + padding});
    out_.stack_size += word_size;
  }

  void place_wide(const ir::AbiParameter& parameter) {
    const Wide wide = convention_.wide;
    if (wide == Wide::Reference) return place_word(Kind::Reference, Type::I64, integers_);
    if (wide == Wide::EvenPair || (wide == Wide::Split && parameter.is_unnamed))
      integers_.used += integers_.used % 2;
    if (integers_.has(wide == Wide::Split ? 1 : 2)) {
      place_word(Kind::Low, Type::I64, integers_);
      return place_word(Kind::High, Type::I64, integers_);
    }
    out_.stack_size = aligned(out_.stack_size, size_of(Type::I128));
    out_.parameters.push_back({index_, Kind::Whole, Type::I128, {}, out_.stack_size});
    out_.stack_size += size_of(Type::I128);
  }

  // Puts an array that starts here on the stack, if it must go there. Returns its length, or 0.
  std::uint32_t spill_array() {
    const std::span<const ir::AbiParameter> rest = std::span(signature_.parameters).subspan(index_);
    if (!convention_.keeps_arrays_together || rest[0].is_joined) return 0;
    std::uint32_t count = 1;
    while (count < rest.size() && rest[count].is_joined) ++count;
    Bank& bank = ir::is_float(rest[0].type) ? floats_ : integers_;
    if (count == 1 || bank.has(count)) return 0;
    bank.used = bank.registers.size();
    for (std::uint32_t i = 0; i < count; ++i) {
      out_.parameters.push_back({index_ + i, Kind::Whole, rest[i].type, {}, out_.stack_size});
      out_.stack_size += size_of(rest[i].type);
    }
    out_.stack_size = aligned(out_.stack_size, word_size);
    return count;
  }

  const Convention& convention_;
  const ir::Signature& signature_;
  Bank integers_;
  Bank floats_;
  std::uint32_t index_ = 0;
  bool has_result_pointer_ = false;
  Placement out_;
};

}  // namespace

Placement place(const Convention& convention, const ir::Signature& signature) {
  return Placer(convention, signature).run();
}

}  // namespace skerry::isa
