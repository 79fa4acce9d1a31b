#include "compiler/verify/sampler.hpp"

#include <array>
#include <cmath>

#include "compiler/semantics/exact.hpp"

namespace skerry::verify {

using semantics::ExprId;
using semantics::Wide;

Wide Sampler::number(unsigned width) {
  const Wide whole = bits::as_signed(random_() % 4 == 0 ? value(32) : Wide(random_() % 16) - 4, 32);
  if (width == semantics::integer_width) return whole;
  return exact::Fraction{whole, 1 + random_() % 4}.real();
}

Wide Sampler::plain_value(unsigned width) {
  if (semantics::is_exact(width)) return number(width);
  const Wide least = Wide(1) << (width - 1);
  const std::array<Wide, 6> values = {0, 1, ~Wide(), least, least - 1, 2};
  return values[random_() % values.size()] & bits::ones<Wide>(width);
}

Wide Sampler::float_value(unsigned width) {
  constexpr std::array values = {0.0,    0.5,    1.0,    1.5,    2.5,    127.0,    128.0,
                                 0x1p15, 0x1p31, 0x1p32, 0x1p63, 0x1p64, HUGE_VAL, double{NAN}};
  const bits::U64 size = bits::to_float(values[random_() % values.size()], width);
  // A neighbour of infinity is a signalling NaN, and a neighbour of a NaN has a payload.
  const bits::U64 nearby = random_() % 2 == 0 ? size : size + random_() % 3 - 1;
  return nearby ^ (random_() % 2) << (width - 1);
}

Wide Sampler::value(unsigned width) {
  if (semantics::is_exact(width)) return number(width);
  Wide out;
  switch (random_() % 8) {
    case 0: return plain_value(width);
    case 1: out = random_() % (width + 2); break;
    case 2: out = Wide(1) << (random_() % width); break;
    case 3: out = (Wide(1) << (random_() % width)) - 1; break;
    case 4: out = ~Wide() << (random_() % width); break;
    case 5: out = width == 32 || width == 64 ? float_value(width) : ~Wide(random_() % 8); break;
    default:
      for (unsigned i = 0; 64 * i < width; ++i) out.limb[i] = random_();
  }
  return out & bits::ones<Wide>(width);
}

void Sampler::assign(const semantics::ExprGraph& graph, std::span<const ExprId> variables,
                     const std::map<ExprId, unsigned>& limits, unsigned round,
                     semantics::Assignment& assignment) {
  constexpr unsigned plain_rounds = 24;
  for (const ExprId variable : variables) {
    const unsigned width = graph.width(variable);
    Wide& slot = assignment[variable];
    if (round < 2) {
      slot = round;
    } else {
      slot = round < plain_rounds ? plain_value(width) : value(width);
    }
    if (const auto limit = limits.find(variable); limit != limits.end()) {
      slot = (round < 2 ? round : random_()) % limit->second;
    }
  }
}

void Sampler::make_ordinary_floats(const semantics::ExprGraph& graph,
                                   const std::map<ExprId, unsigned>& limits,
                                   semantics::Assignment& assignment) {
  for (auto& [variable, slot] : assignment) {
    const unsigned width = graph.width(variable);
    if ((width != 32 && width != 64) || limits.contains(variable)) continue;
    slot = bits::to_float(static_cast<double>(random_() >> 11) * 0x1p-50 - 4, width);
  }
}

}  // namespace skerry::verify
