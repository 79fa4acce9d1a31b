#include "compiler/cli/extract.hpp"

#include <fmt/format.h>

#include "compiler/cli/serialized.hpp"
#include "compiler/verify/optimizer.hpp"
#include "support/diagnostics.hpp"
#include "support/files.hpp"

namespace skerry::cli {
namespace {

using saturate::Extraction;
using saturate::FlatClassId;
using saturate::FlatGraph;
using saturate::FlatNodeId;

Extraction run_method(const ExtractArguments& arguments, const SerializedGraph& input) {
  std::optional<Extraction> found;
  if (arguments.method == "tree") found = extract_tree(input.graph);
  if (arguments.method == "dag") found = extract_dag(input.graph);
  if (arguments.method == "exact") {
    const std::chrono::seconds time(arguments.seconds);
    found = extract_exact(input.graph, verify::choice_solver(time));
  }
  if (found) return std::move(*found);
  FlatGraph single = input.graph;
  for (const FlatClassId root : input.graph.roots) {
    single.roots = {root};
    if (!extract_tree(single)) break;
  }
  throw Mistake{input.roots_location,
                fmt::format("the root {} has no finite term: every choice leads to a cycle",
                            json_string(input.class_names[single.roots.front()]))};
}

// The e-graph that holds only the chosen nodes.
SerializedGraph chosen_part(const SerializedGraph& input, const Extraction& extraction) {
  SerializedGraph out;
  out.graph.class_count = input.graph.class_count;
  out.graph.roots = input.graph.roots;
  out.class_names = input.class_names;
  for (const FlatClassId id : extraction.order) {
    const FlatNodeId node = extraction.choice[id];
    out.graph.nodes.add(input.graph.nodes[node]);
    out.operators.add(input.operators[node]);
    out.node_names.add(input.node_names[node]);
  }
  return out;
}

std::string as_json(const ExtractArguments& arguments, const SerializedGraph& input,
                    const Extraction& extraction) {
  std::vector<std::string> choices;
  for (const FlatClassId id : extraction.order) {
    choices.push_back(json_string(input.class_names[id]) + ":" +
                      json_string(input.node_names[extraction.choice[id]]));
  }
  return fmt::format(R"({{"method":"{}","tree_cost":{},"dag_cost":{},"optimal":{},)"
                     "\"choices\":{{{}}}}}\n",
                     arguments.method, extraction.tree_cost, extraction.dag_cost,
                     extraction.is_optimal, fmt::join(choices, ","));
}

// A name, quoted only if it would not read as one word.
std::string word(const std::string& name) {
  const std::string quoted = json_string(name);
  const bool is_plain = quoted.size() == name.size() + 2 && name.find(' ') == std::string::npos;
  return is_plain && !name.empty() ? name : quoted;
}

std::string as_text(const ExtractArguments& arguments, const SerializedGraph& input,
                    const Extraction& extraction) {
  const auto classes = [&](const std::vector<FlatClassId>& ids) {
    std::string text;
    for (const FlatClassId id : ids) text += " %" + word(input.class_names[id]);
    return text;
  };
  std::string out;
  for (const FlatClassId id : extraction.order) {
    const FlatNodeId node = extraction.choice[id];
    out += fmt::format("%{} = {}{}\n", word(input.class_names[id]), word(input.operators[node]),
                       classes(input.graph.nodes[node].operands));
  }
  return out + fmt::format("roots{}\ntree cost {:.12g}, DAG cost {:.12g}; the {} cost is {}\n",
                           classes(input.graph.roots), extraction.tree_cost, extraction.dag_cost,
                           arguments.method == "tree" ? "tree" : "DAG",
                           extraction.is_optimal ? "optimal" : "not proved optimal");
}

}  // namespace

int extract(const ExtractArguments& arguments) {
  Sources sources;
  const FileId file = sources.add(arguments.file.string(), read_file(arguments.file));
  try {
    const SerializedGraph input = read_serialized(sources, file);
    const Extraction extraction = run_method(arguments, input);
    if (arguments.method == "exact" && !extraction.is_optimal) {
      write_error(fmt::format("{}: warning: the solver did not finish in {} s; see --seconds\n",
                              arguments.file.string(), arguments.seconds));
    }
    if (!arguments.output.empty())
      replace_file(arguments.output, write_serialized(chosen_part(input, extraction)));
    write_output((arguments.json ? as_json : as_text)(arguments, input, extraction));
    return 0;
  } catch (const Mistake& mistake) {
    Diagnostics diagnostics;
    diagnostics.report(mistake);
    write_error(diagnostics.render(sources));
    return 1;
  }
}

}  // namespace skerry::cli
