// The program is run on symbols, and what it would compute is written down.
//
// An array is a *view*: a function from an index to an element. So `zip`, `split`, `transpose` and
// any `map` of them cost no code, and become arithmetic on indices. A `map` that computes is
// *pending*: it becomes a loop once it is known where its result goes. That is straight into its
// destination, seen through the inverse of any reshaping on the way, or else into a new buffer,
// which is laid out in the order in which the loops write it.
#include "runtime/rise/c_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>

namespace skerry::rise {
namespace {

using Kind = Type::Kind;

// A sum of multiples of C expressions, each from 0 below its extent.
struct Index {
  struct Part {
    std::string text;
    std::uint64_t extent;
    std::uint64_t stride = 1;
  };
  std::vector<Part> parts;

  Index times_plus(std::uint64_t factor, const Index& offset) const {
    Index out = *this;
    for (Part& part : out.parts) part.stride *= factor;
    out.parts.insert(out.parts.end(), offset.parts.begin(), offset.parts.end());
    return out;
  }

  // The quotient and the remainder. Undoing `times_plus` takes no division.
  std::pair<Index, Index> divide(std::uint64_t divisor) const {
    Index quotient;
    Index rest;
    std::uint64_t most = 0;
    for (const Part& part : parts) {
      if (part.stride % divisor == 0) {
        quotient.parts.push_back({part.text, part.extent, part.stride / divisor});
      } else {
        rest.parts.push_back(part);
        most += (part.extent - 1) * part.stride;
      }
    }
    if (most < divisor) return {quotient, rest};
    if (rest.text().size() > 10'000) throw Unwritable("its indices are too complicated");
    quotient.parts.push_back(
        {fmt::format("(({}) / {})", rest.text(), divisor), most / divisor + 1});
    return {quotient, {{{fmt::format("(({}) % {})", rest.text(), divisor), divisor}}}};
  }

  std::string text() const {
    std::vector<std::string> out;
    for (const Part& part : parts)
      out.push_back(part.stride == 1 ? part.text : fmt::format("{} * {}", part.text, part.stride));
    return out.empty() ? "0" : fmt::format("{}", fmt::join(out, " + "));
  }
};

struct Symbol;
using Value = std::shared_ptr<const Symbol>;
using Function = std::function<Value(const Value&)>;

// The numbers from an offset in a buffer, as a value of some type.
using Layout = std::function<Value(const std::string& buffer, const Index& offset)>;

struct Symbol {
  std::string number{};  // A C expression.
  std::array<Value, 2> pair{};
  std::function<Value(const Index&)> at{};  // Of an array or a vector.

  // A pending array is written to a destination, or fills a buffer in an order that it chooses.
  std::function<void(const Value&)> store{};
  std::function<Layout(const std::string& buffer, const Index& offset)> fill{};
  std::uint64_t count = 0;  // Of its numbers.

  Function call{};
  Function inverse{};  // Of a function that only reshapes.
  bool computes = false;
};

Value make(Symbol symbol) { return std::make_shared<Symbol>(std::move(symbol)); }
Value view(std::function<Value(const Index&)> at) { return make({.at = std::move(at)}); }

Value transposed(const Value& rows) {
  return view(
      [=](const Index& i) { return view([=](const Index& j) { return rows->at(j)->at(i); }); });
}

Function splitter(std::uint64_t each) {
  return [=](const Value& flat) {
    return view([=](const Index& i) {
      return view([=](const Index& j) { return flat->at(i.times_plus(each, j)); });
    });
  };
}

Function joiner(std::uint64_t each) {
  return [=](const Value& groups) {
    return view([=](const Index& i) {
      const auto [group, position] = i.divide(each);
      return groups->at(group)->at(position);
    });
  };
}

Function on_each(const Function& function) {
  return [=](const Value& array) {
    return view([=](const Index& i) { return function(array->at(i)); });
  };
}

Value reshaping(const Function& forward, const Function& inverse) {
  const auto call = [=](const Value& array) {
    if (!array->store) return forward(array);
    const auto fill = [=](const std::string& buffer, const Index& offset) -> Layout {
      return [forward, layout = array->fill(buffer, offset)](const auto&... place) {
        return forward(layout(place...));
      };
    };
    return make({.store = [=](const Value& into) { array->store(inverse(into)); },
                 .fill = fill,
                 .count = array->count});
  };
  return make({.call = call, .inverse = inverse});
}

class Writer {
 public:
  Writer(const Terms& terms, const Sizes& sizes) : terms_(terms), sizes_(sizes) {}

  std::string function(TermId program, const std::string& name) {
    terms_.each_length(program, [&](TypeId id) {
      if (terms_[id].length.at(sizes_)) return;
      throw Unwritable(fmt::format("at these sizes, the length {} is not a whole number up to 2^31",
                                   terms_.text(id)));
    });
    std::string parameters = "float* restrict out";
    blocks_.emplace_back();
    Scope inputs;
    TypeId type = terms_[program].type;
    for (; !terms_.is_data(type); type = terms_[type].second) {
      parameters += fmt::format(", const float* restrict in{}", inputs.size());
      inputs.push_back(parameter(fmt::format("in{}", inputs.size()), terms_[type].first));
    }
    Scope scope;
    for (; terms_[program].opcode == Opcode::lam; program = terms_[program].operands[0])
      scope.push_back(inputs[scope.size()]);
    hoist(program, scope, 0);
    Value value = evaluate(program, scope);
    for (std::size_t i = scope.size(); i < inputs.size(); ++i) value = value->call(inputs[i]);
    store(value, parameter("out", type), type);
    close();
    return fmt::format("#include <stdlib.h>\n\nvoid {}({}) {{\n{}", name, parameters, text_);
  }

 private:
  using Scope = std::vector<Value>;

  static constexpr std::uint64_t max_on_stack = 4096;    // Numbers.
  static constexpr std::uint64_t max_in_registers = 64;  // Likewise.
  static constexpr std::size_t max_steps = 1'000'000;

  std::uint64_t length(TypeId array) const {
    return *terms_[terms_[array].first].length.at(sizes_);
  }

  std::uint64_t numbers_in(TypeId id) const {
    const Type type = terms_[id];
    if (type.kind == Kind::F32 || type.kind == Kind::Index) return 1;
    const std::uint64_t inner = numbers_in(type.second);
    const std::uint64_t count =
        type.kind == Kind::Pair ? numbers_in(type.first) + inner : length(id) * inner;
    if (count > std::uint64_t{1} << 32) throw Unwritable("an array has over 2^32 numbers");
    return count;
  }

  std::string unrolling(TypeId array) const {
    return fmt::format("GCC unroll {}", std::min(length(array), max_in_registers));
  }

  void line(std::string_view text) {
    text_ += fmt::format("{:{}}{}\n", "", 2 * blocks_.size(), text);
  }

  void close() {
    for (const std::string& buffer : blocks_.back()) line(fmt::format("free({});", buffer));
    blocks_.pop_back();
    line("}");
  }

  std::string new_name(char prefix) { return fmt::format("{}{}", prefix, names_++); }

  void loop(std::uint64_t count, std::string_view pragma,
            const std::function<void(const Index&)>& body) {
    if (count == 1) return body({});
    const std::string counter = new_name('i');
    if (!pragma.empty()) line(fmt::format("#pragma {}", pragma));
    line(fmt::format("for (size_t {0} = 0; {0} < {1}; ++{0}) {{", counter, count));
    blocks_.emplace_back();
    body({{{counter, count}}});
    close();
  }

  Value memory(const std::string& base, TypeId id, const Index& offset) const {
    const Type type = terms_[id];
    if (type.kind == Kind::F32 || type.kind == Kind::Index)
      return make({fmt::format("{}[{}]", base, offset.text())});
    if (type.kind == Kind::Pair) {
      const Index after = Index{{{"1", 2}}}.times_plus(numbers_in(type.first), offset);
      return make({.pair = {memory(base, type.first, offset), memory(base, type.second, after)}});
    }
    return view([=, this](const Index& i) {
      return memory(base, type.second, i.times_plus(numbers_in(type.second), offset));
    });
  }

  Value parameter(const std::string& name, TypeId type) const {
    TypeId element = type;
    while (terms_[element].kind == Kind::Array) element = terms_[element].second;
    if (terms_[element].kind != Kind::F32)
      throw Unwritable(fmt::format("it takes or gives a {}", terms_.text(type)));
    numbers_in(type);
    return memory(name, type, {});
  }

  std::string allocate(std::uint64_t count) {
    std::string name = new_name('t');
    if (count <= max_on_stack) {
      line(fmt::format("float {}[{}];", name, count));
    } else {
      line(fmt::format("float* {} = malloc(sizeof(float) * {});", name, count));
      line(fmt::format("if (!{}) abort();", name));
      blocks_.back().push_back(name);
    }
    return name;
  }

  void store(const Value& value, const Value& into, TypeId id) {
    const Type type = terms_[id];
    if (value->store) return value->store(into);
    if (type.kind == Kind::Index) return;  // No primitive reads one.
    if (type.kind == Kind::F32) return line(fmt::format("{} = {};", into->number, value->number));
    if (type.kind == Kind::Pair) {
      store(value->pair[0], into->pair[0], type.first);
      return store(value->pair[1], into->pair[1], type.second);
    }
    // A short copy that is left as a loop becomes a `memcpy`, which keeps sums out of registers.
    const bool is_short = numbers_in(id) <= max_in_registers;
    loop(length(id),
         type.kind == Kind::Vector ? "omp simd"
         : is_short                ? unrolling(id)
                                   : "",
         [&](const Index& i) { store(value->at(i), into->at(i), type.second); });
  }

  Layout fill(const Value& value, TypeId type, const std::string& buffer, const Index& offset) {
    if (value->fill) return value->fill(buffer, offset);
    store(value, memory(buffer, type, offset), type);
    return [=, this](const std::string& base, const Index& at) { return memory(base, type, at); };
  }

  Value in_buffer(const Value& value, TypeId type) {
    const std::string buffer = allocate(value->fill ? value->count : numbers_in(type));
    return fill(value, type, buffer, {})(buffer, {});
  }

  Value forced(const Value& value) { return value->fill ? in_buffer(value, {}) : value; }

  // Each `to_mem` that depends only on the inputs is run once, before all else.
  void hoist(TermId id, const Scope& inputs, std::uint32_t depth) {
    const Term term = terms_[id];
    for (std::size_t i = 0; i < arity(term.opcode); ++i)
      hoist(term.operands[i], inputs, depth + (term.opcode == Opcode::lam ? 1 : 0));
    if (term.opcode != Opcode::app || terms_[term.operands[0]].opcode != Opcode::to_mem) return;
    for (std::uint32_t index = 0; index < depth; ++index) {
      if (terms_.mentions(id, index)) return;
    }
    Scope scope = inputs;
    scope.resize(inputs.size() + depth, make({}));
    hoisted_.emplace(std::pair(id, scope.size()), evaluate(id, scope));
  }

  // Whether running the function writes code. A `map` of the identity asks for a copy.
  bool computes(TermId id, const Scope& scope, std::uint32_t depth = 0) const {
    using enum Opcode;
    const Term term = terms_[id];
    if (hoisted_.contains({id, scope.size() + depth})) return false;
    if (term.opcode == var)
      return term.immediate >= depth &&
             scope[scope.size() - 1 - (term.immediate - depth)]->computes;
    if (term.opcode == lam) return computes(term.operands[0], scope, depth + 1);
    if (term.opcode == app) {
      return is_copy(term) || computes(term.operands[0], scope, depth) ||
             computes(term.operands[1], scope, depth);
    }
    constexpr std::array active = {add, mul, map_par, reduce, fold, fold_unroll, to_mem};
    return std::ranges::count(active, term.opcode) > 0;
  }

  bool is_copy(const Term& application) const {
    const Term function = terms_[application.operands[1]];
    return terms_[application.operands[0]].opcode == Opcode::map &&
           function.opcode == Opcode::lam && terms_[function.operands[0]].opcode == Opcode::var &&
           terms_[function.operands[0]].immediate == 0;
  }

  Value evaluate(TermId id, const Scope& scope) {
    if (++steps_ > max_steps) throw Unwritable("its code would be too long");
    const Term term = terms_[id];
    if (hoisted_.contains({id, scope.size()})) return hoisted_.at({id, scope.size()});
    if (term.opcode == Opcode::var) return scope[scope.size() - 1 - term.immediate];
    if (term.opcode == Opcode::lit) {
      Value number = make({fmt::format("{}.0f", term.immediate)});
      if (terms_[term.type].kind == Kind::F32) return number;
      return view([=](const Index&) { return number; });
    }
    Value value;
    if (term.opcode == Opcode::app) {
      const Value function = evaluate(term.operands[0], scope);
      const Value argument = evaluate(term.operands[1], scope);
      value = function->call(is_copy(term) ? make({.call = argument->call, .computes = true})
                                           : argument);
    } else if (term.opcode == Opcode::lam) {
      value = make({.call = [=, this](const Value& argument) {
        Scope inner = scope;
        inner.push_back(forced(argument));
        return evaluate(term.operands[0], inner);
      }});
    } else {
      value = primitive(term, term.type, {});
    }
    if (terms_.is_data(term.type)) return value;
    return make({.call = value->call, .inverse = value->inverse, .computes = computes(id, scope)});
  }

  // `type` is what is left of the primitive's after the arguments so far.
  Value primitive(const Term& term, TypeId type, const std::vector<Value>& given) {
    using enum Opcode;
    if (given.size() == parameter_count(term.opcode)) return run(term, type, given);
    if (term.opcode == transpose) return reshaping(transposed, transposed);
    if (term.opcode == split || term.opcode == as_vector)
      return reshaping(splitter(term.immediate), joiner(term.immediate));
    if (term.opcode == join || term.opcode == as_scalar) {
      const std::uint64_t each = length(terms_[terms_[type].first].second);
      return reshaping(joiner(each), splitter(each));
    }
    if (term.opcode == map && given.size() == 1 && given[0]->inverse)
      return reshaping(on_each(given[0]->call), on_each(given[0]->inverse));
    return make({.call = [=, this](const Value& argument) {
      std::vector<Value> more = given;
      more.push_back(term.opcode == to_mem ? argument : forced(argument));
      return primitive(term, terms_[type].second, more);
    }});
  }

  Value arithmetic(char sign, const Value& a, const Value& b) {
    if (a->at)
      return view([=, this](const Index& i) { return arithmetic(sign, a->at(i), b->at(i)); });
    if (++steps_ > max_steps) throw Unwritable("its code would be too long");
    const std::string name = new_name('x');
    line(fmt::format("const float {} = {} {} {};", name, a->number, sign, b->number));
    return make({name});
  }

  Value pending_loop(TypeId type, std::string_view pragma,
                     const std::function<Value(const Index&)>& element) {
    const auto write = [=, this](const Value& into) {
      loop(length(type), pragma,
           [&](const Index& i) { store(element(i), into->at(i), terms_[type].second); });
    };
    const auto in_order = [=, this](const std::string& buffer, const Index& offset) -> Layout {
      const TypeId part = terms_[type].second;
      const std::uint64_t stride = numbers_in(part);
      Layout inner;
      loop(length(type), pragma, [&](const Index& i) {
        inner = fill(element(i), part, buffer, i.times_plus(stride, offset));
      });
      return [=](const std::string& base, const Index& at) {
        return view([=](const Index& i) { return inner(base, i.times_plus(stride, at)); });
      };
    };
    return make({.store = write, .fill = in_order, .count = numbers_in(type)});
  }

  // A step may read any of the accumulator, so it writes a second buffer.
  Value accumulate(const Term& term, TypeId type, const std::vector<Value>& given) {
    const TypeId array = terms_[terms_[terms_[term.type].second].second].first;
    std::string old = allocate(numbers_in(type));
    std::string next = allocate(numbers_in(type));
    const bool swaps = numbers_in(type) > max_in_registers;
    for (std::string* buffer : {&old, &next}) {
      if (!swaps) break;
      const std::string pointer = new_name('p');
      line(fmt::format("float* {} = {};", pointer, std::exchange(*buffer, pointer)));
    }
    Value sum = memory(old, type, {});
    store(given[1], sum, type);
    loop(length(array), term.opcode == Opcode::fold_unroll ? unrolling(array) : "",
         [&](const Index& i) {
           store(given[0]->call(sum)->call(given[2]->at(i)), memory(next, type, {}), type);
           if (!swaps) return store(memory(next, type, {}), sum, type);
           line(fmt::format("{{ float* spare = {0}; {0} = {1}; {1} = spare; }}", old, next));
         });
    return sum;
  }

  Value run(const Term& term, TypeId type, const std::vector<Value>& given) {
    const Value& a = given.front();
    const Value& b = given.back();
    switch (term.opcode) {
      using enum Opcode;
      case add: return arithmetic('+', a, b);
      case mul: return arithmetic('*', a, b);
      case fst: return a->pair[0];
      case snd: return a->pair[1];
      case map:
      case map_par:
      case generate: {
        const auto element = [=, is_map = term.opcode != generate](const Index& i) {
          return a->call(is_map ? b->at(i) : make({}));
        };
        if (term.opcode == map_par) return pending_loop(type, "omp parallel for", element);
        return a->computes ? pending_loop(type, "", element) : view(element);
      }
      case zip: return view([=](const Index& i) { return make({.pair = {a->at(i), b->at(i)}}); });
      case unzip:
        return make({.pair = {view([=](const Index& i) { return a->at(i)->pair[0]; }),
                              view([=](const Index& i) { return a->at(i)->pair[1]; })}});
      case bind: return b->call(a);
      case to_mem: return in_buffer(a, type);
      default: return accumulate(term, type, given);
    }
  }

  const Terms& terms_;
  Sizes sizes_;
  std::string text_;
  std::vector<std::vector<std::string>> blocks_;             // What each open block must free.
  std::map<std::pair<TermId, std::size_t>, Value> hoisted_;  // By the binders around the term.
  std::size_t names_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

std::string write_c(const Terms& terms, TermId program, const std::string& name,
                    const Sizes& sizes) {
  return Writer(terms, sizes).function(program, name);
}

}  // namespace skerry::rise
