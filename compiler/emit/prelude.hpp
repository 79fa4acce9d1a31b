// What every generated header starts with. The text between the two markers is pasted there, inside
// the namespace `skerry_1`, so that the headers of several rule sets share one copy. Whoever
// changes its meaning must also change that name.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace skerry::prelude {

// BEGIN PASTED
__extension__ using U128 = unsigned __int128;
__extension__ using I128 = __int128;

constexpr U128 u128(std::uint64_t high, std::uint64_t low) { return U128{high} << 64 | low; }

// What receives each result of a multi term returns false to stop the term, or true or nothing to
// go on. This refers to one, and always returns a bool.
template <class T, class F>
auto receiver(F& callable) {
  return [&callable](const T& value) {
    if constexpr (std::is_void_v<decltype(callable(value))>) {
      callable(value);
      return true;
    } else {
      return static_cast<bool>(callable(value));
    }
  };
}

// Likewise, but of one type for all callables. It owns nothing.
template <class T>
class Yield {
 public:
  template <class F>
    requires(std::invocable<F&, const T&> && !std::same_as<std::remove_cvref_t<F>, Yield>)
  Yield(F&& callable)
      : callable_(std::addressof(callable)), call_([](const void* erased, const T& value) {
          auto& function = *static_cast<std::remove_reference_t<F>*>(const_cast<void*>(erased));
          return receiver<T>(function)(value);
        }) {}

  bool operator()(const T& value) const { return call_(callable_, value); }

 private:
  const void* callable_;
  bool (*call_)(const void*, const T&);
};

// A result of a multi term that rewrites.
template <class Value>
struct Rewrite {
  Value value;
  // If true, the value must take the place of the left side. If false, the two are equal, and may
  // stand side by side in an e-class.
  bool replaces;
};

template <class Given, class Wanted>
inline constexpr bool is_lossless =
    !std::is_arithmetic_v<Wanted> || requires { Wanted{std::declval<Given>()}; };
template <class Given, class Wanted>
inline constexpr bool is_lossless<std::optional<Given>, std::optional<Wanted>> =
    is_lossless<Given, Wanted>;
template <class... Given, class... Wanted>
  requires(sizeof...(Given) == sizeof...(Wanted))
inline constexpr bool is_lossless<std::tuple<Given...>, std::tuple<Wanted...>> =
    (is_lossless<Given, Wanted> && ...);

// A result of a function of the context: one that converts to `Wanted` and loses nothing.
template <class Given, class Wanted>
concept gives =
    std::convertible_to<Given, Wanted> && is_lossless<std::remove_cvref_t<Given>, Wanted>;

// What the context's `nodes` gives a range of.
template <class C, class Value>
using NodeOf =
    decltype(*std::declval<decltype(std::declval<C&>().nodes(std::declval<const Value&>()))&>()
                  .begin());

struct RuleInfo {
  std::size_t index;  // In `rule_table`.
  std::string_view name;
  std::string_view file;
  unsigned line;
};

struct ParameterInfo {
  enum class Kind : std::uint8_t { Type, Operand, Immediate };
  std::string_view name;
  Kind kind;
  std::string_view sort;  // Of an immediate; empty if it is as wide as a type.
  unsigned width;         // Of an immediate of an integer sort.
  bool is_signed;
};

// An operator at one choice of its types.
template <class Type>
struct Signature {
  Type type;  // The node's: its first result's, or else its first type parameter.
  std::span<const Type> operands;
  std::span<const Type> results;
  unsigned cost;
  std::string_view text;
};

template <class Type>
struct OperatorInfo {
  std::string_view name;
  std::span<const ParameterInfo> parameters;
  std::span<const Signature<Type>> signatures;
  bool is_skeleton;
  bool is_opaque;
  bool is_variadic;
  bool traps;
  bool jumps;
  bool loads;
  bool stores;
  // The positions of two operands that can be swapped with no other change, or 0 and 0.
  std::array<unsigned, 2> commutes;
};

// How an operator ended, when `evaluate` ran it.
struct Outcome {
  enum class Kind : std::uint8_t { Done, Trap, Jump, Undefined, Poison, NoMeaning };
  Kind kind = Kind::Done;
  std::uint32_t label = 0;
};

template <class Type>
constexpr bool is_in(Type type, std::uint64_t mask) {
  return static_cast<unsigned>(type) < 64 && ((mask >> static_cast<unsigned>(type)) & 1) != 0;
}

template <class... Type>
constexpr std::uint64_t set_of(Type... types) {
  return (std::uint64_t{0} | ... | (std::uint64_t{1} << static_cast<unsigned>(types)));
}

// Several types as one number, to switch on.
template <class... Type>
constexpr std::uint64_t key_of(Type... types) {
  std::uint64_t key = 0;
  ((key = key << 6 | static_cast<unsigned>(types)), ...);
  return key;
}

// A part of a matcher leaves a rule's result, if it has one, for its caller.
template <class T>
bool keep(std::optional<T>& found, std::type_identity_t<T> result) {
  found.emplace(std::move(result));
  return true;
}

template <class T>
bool keep(std::optional<T>& found, std::optional<T> result) {
  if (result) found.emplace(*std::move(result));
  return true;
}

// Unlike a plain move, this does not read as one piece what was just written in two, which stalls.
template <class T>
std::optional<T> take(std::optional<T>& found) {
  if (!found) return std::nullopt;
  return *std::move(found);
}

// The member that a variant is known to hold.
template <std::size_t index, class Variant>
constexpr const auto& held(const Variant& variant) {
  if (variant.index() != index) __builtin_unreachable();
  return *std::get_if<index>(&variant);
}

template <class Wanted, class... Member>
consteval std::size_t index_in(const std::variant<Member...>* /*variant*/) {
  constexpr std::array matches = {std::is_same_v<Wanted, Member>...};
  std::size_t index = 0;
  while (!matches.at(index)) ++index;
  return index;
}

// Where a host's enum keeps one of its variants.
template <class Enum, class Variant>
inline constexpr std::size_t index_of =
    index_in<Variant>(static_cast<decltype(Enum::value)*>(nullptr));

template <class C>
void on_rule([[maybe_unused]] C& ctx, [[maybe_unused]] const RuleInfo& rule) {
  if constexpr (requires { ctx.on_rule(rule); }) ctx.on_rule(rule);
}

template <class C>
[[noreturn]] void no_rule([[maybe_unused]] C& ctx, const char* term) {
  if constexpr (requires { ctx.no_rule(term); }) ctx.no_rule(term);
  std::fprintf(stderr, "no rule of '%s' matches\n", term);
  std::abort();
}
// END PASTED

}  // namespace skerry::prelude
