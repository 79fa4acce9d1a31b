// Explanations: the chain of single rewrites between two equal terms.
//
// The links of a class form a tree, so one path joins any two of its terms. A link by a rule is one
// step. A link by congruence stands for the explanations of its operands, which were equal before
// it was made, so the expansion ends.
#pragma once

#include <optional>

#include "skerry/saturate/graph.hpp"

namespace skerry::saturate {

struct Step {
  RuleId rule;
  bool is_backward;  // The rule rewrites a part of this term to give the one before.
  TermId term;       // The whole term after the step.
};

struct Explanation {
  TermId start;
  std::vector<Step> steps;
};

namespace detail {

class Explainer {
 public:
  Explainer(const EGraph& graph, std::size_t max_steps)
      : graph_(graph), terms_(graph.terms()), steps_left_(max_steps), ups_(graph.id_count()) {
    std::vector<std::vector<const EGraph::Link*>> links(graph.id_count());
    for (const EGraph::Link& link : graph.links()) {
      links[index(link.from)].push_back(&link);
      links[index(link.to)].push_back(&link);
    }
    for (std::vector<ClassId> open(graph.classes().begin(), graph.classes().end());
         !open.empty();) {
      const ClassId id = open.back();
      open.pop_back();
      for (const EGraph::Link* link : links[index(id)]) {
        if (link == ups_[index(id)].link) continue;
        open.push_back(link->from == id ? link->to : link->from);
        ups_[index(open.back())] = {link, id, ups_[index(id)].depth + 1};
      }
    }
  }

  // Returns false if it would take too many steps.
  bool explain(ClassId from, ClassId to, std::vector<Step>& steps, std::size_t depth = 0) {
    if (depth > max_depth) return false;
    std::vector<Hop> rise;
    std::vector<Hop> fall;
    while (from != to) {
      if (ups_[index(from)].depth >= ups_[index(to)].depth) {
        const Up& up = ups_[index(from)];
        rise.push_back({up.link, std::exchange(from, up.parent), up.parent});
      } else {
        const Up& up = ups_[index(to)];
        fall.push_back({up.link, up.parent, std::exchange(to, up.parent)});
      }
    }
    rise.insert(rise.end(), fall.rbegin(), fall.rend());
    for (std::size_t i = 0; i < rise.size(); ++i) {
      Hop hop = rise[i];
      if (hop.link->rule != by_congruence) {
        if (steps_left_ == 0) return false;
        --steps_left_;
        steps.push_back({hop.link->rule, hop.link->from != hop.from, graph_.term(hop.to)});
        continue;
      }
      // Congruences in a row are one, which often saves a detour in each operand.
      while (i + 1 < rise.size() && rise[i + 1].link->rule == by_congruence) hop.to = rise[++i].to;
      if (!explain_operands(graph_.term(hop.from), graph_.term(hop.to), steps, depth)) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t max_depth = 5000;

  struct Up {
    const EGraph::Link* link = nullptr;
    ClassId parent{};
    std::uint32_t depth = 0;
  };

  struct Hop {
    const EGraph::Link* link;
    ClassId from;
    ClassId to;
  };

  bool explain_operands(TermId from, TermId to, std::vector<Step>& steps, std::size_t depth) {
    std::vector<TermId> operands(terms_.operands(from).begin(), terms_.operands(from).end());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const std::size_t first = steps.size();
      if (!explain(graph_.id(operands[i]), graph_.id(terms_.operands(to)[i]), steps, depth + 1))
        return false;
      for (Step& step : std::span(steps).subspan(first)) {
        operands[i] = step.term;
        step.term = terms_.make(terms_.head(from), operands);
      }
    }
    return true;
  }

  const EGraph& graph_;
  Terms& terms_;
  std::size_t steps_left_;
  std::vector<Up> ups_;
};

}  // namespace detail

// Adds steps, and leaves out any run of them that comes back to an earlier term.
inline void extend(Explanation& explanation, std::span<const Step> steps) {
  std::vector<Step> all = std::exchange(explanation.steps, {});
  all.insert(all.end(), steps.begin(), steps.end());
  std::unordered_map<TermId, std::size_t> after;
  for (std::size_t i = 0; i < all.size(); ++i) after[all[i].term] = i + 1;
  for (std::size_t i = after[explanation.start]; i < all.size(); i = after[all[i].term])
    explanation.steps.push_back(all[i]);
}

// The graph must `explain`, and be rebuilt. Nothing if the two are not equal, or if it would take
// more than `max_steps`.
inline std::optional<Explanation> explain(const EGraph& graph, ClassId from, ClassId to,
                                          std::size_t max_steps = 1'000'000) {
  if (!graph.explains()) throw std::logic_error("this e-graph keeps no explanations");
  if (graph.find(from) != graph.find(to)) return std::nullopt;
  std::vector<Step> steps;
  if (!detail::Explainer(graph, max_steps).explain(from, to, steps)) return std::nullopt;
  Explanation explanation = {graph.term(from), {}};
  extend(explanation, steps);
  return explanation;
}

}  // namespace skerry::saturate
