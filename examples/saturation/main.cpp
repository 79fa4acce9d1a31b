// Finds the cheapest order in which to multiply a chain of matrices. The arguments are their sizes:
// `chain 10 100 5` is a 10 by 100 matrix times a 100 by 5 one.
#include <charconv>
#include <iostream>
#include <skerry/saturate.hpp>

#include "kernels.rules.hpp"

namespace {

using namespace skerry::saturate;
using kernels::Opcode, kernels::Type;
using Host = Context<Opcode, Type, kernels::Immediate>;

std::string show(const Terms& terms, TermId term) {
  const std::span<const TermId> operands = terms.operands(term);
  if (operands.empty()) return terms[terms.head(term)].name;
  if (operands.size() == 1) return show(terms, operands[0]);
  return "(" + show(terms, operands[0]) + " " + show(terms, operands[1]) + ")";
}

TermId chain_of(Terms& terms, std::span<const std::uint32_t> sizes) {
  const std::size_t last = sizes.size() - 1;
  const TermId name = Host::leaf(terms, "M" + std::to_string(last), Type::Entries);
  const TermId matrix =
      Host::term(terms, Opcode::matrix, Type::Matrix, {name}, {sizes[last - 1], sizes[last]});
  if (last == 1) return matrix;
  return Host::term(terms, Opcode::product, Type::Matrix,
                    {chain_of(terms, sizes.first(last)), matrix});
}

}  // namespace

int main(int count, char** words) {
  std::vector<std::uint32_t> sizes;
  for (const std::string_view word : std::span(words, count).subspan(1)) {
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, sizes.emplace_back()).ptr != end) sizes.back() = 0;
  }
  if (sizes.size() < 2 || std::ranges::count(sizes, 0) > 0) {
    std::cerr << "usage: chain SIZE SIZE..., where each size is a positive number\n";
    return 2;
  }

  Terms terms;
  EGraph graph(terms);
  const auto& shapes = Host::keep<kernels::shape_analysis>(graph);
  const ClassId root = graph.add(chain_of(terms, sizes));

  const Matcher matcher = generated_matcher<Host>(
      [](auto& context, auto value, auto yield) { kernels::simplify(context, value, yield); });
  Options options;
  options.rules.emplace(kernels::chains.begin(), kernels::chains.end());
  const Report report = run(graph, matcher, options);

  const Cost multiplications = [&](ClassId id, const Node& node) {
    if (Opcode(node.opcode) != Opcode::product) return 0.0;
    return 1.0 * shapes[id].rows * shapes[node.operands()[0]].columns * shapes[id].columns;
  };
  const std::optional<Found> best = Extractor(graph, multiplications).cheapest(root);
  if (!best) return 1;
  std::cout << name_of(report.stop) << " with " << report.nodes << " nodes\n"
            << show(terms, best->term) << " takes " << best->cost << " multiplications\n";
}
