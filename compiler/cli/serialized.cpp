#include "compiler/cli/serialized.hpp"

#include <fmt/format.h>

#include <boost/json.hpp>
#include <cmath>
#include <unordered_map>

#include "support/diagnostics.hpp"

namespace skerry::cli {
namespace {

namespace json = boost::json;
using saturate::FlatClassId;
using saturate::FlatNodeId;

constexpr double max_cost = 1e100;

// Finds places in text that is valid JSON, since its parsed form has none.
class Skimmer {
 public:
  struct Part {
    std::string name;  // A key, or a position in an array.
    std::size_t name_at;
    std::size_t value_at;
  };

  explicit Skimmer(std::string_view text) : text_(text) {}

  std::size_t skip_space(std::size_t at) const { return text_.find_first_not_of(" \t\r\n,:", at); }

  std::size_t end_of_value(std::size_t at) const {
    if (text_[at] == '"') {
      for (++at; text_[at] != '"';) at += text_[at] == '\\' ? 2 : 1;
      return at + 1;
    }
    if (text_[at] != '{' && text_[at] != '[')
      return std::min(text_.find_first_of(" \t\r\n,]}", at), text_.size());
    for (at = skip_space(at + 1); !is_closing(at);) at = skip_space(end_of_value(at));
    return at + 1;
  }

  std::vector<Part> parts(std::size_t at) const {
    std::vector<Part> out;
    const bool is_object = text_[at] == '{';
    for (at = skip_space(at + 1); !is_closing(at); at = skip_space(end_of_value(at))) {
      Part part = {std::to_string(out.size()), at, at};
      if (is_object) {
        part.name = json::parse(text_.substr(at, end_of_value(at) - at)).as_string();
        at = part.value_at = skip_space(end_of_value(at));
      }
      out.push_back(std::move(part));
    }
    return out;
  }

  std::size_t find(std::initializer_list<std::string_view> path) const {
    std::size_t at = skip_space(0);
    for (const std::string_view name : path) {
      for (const Part& part : parts(at)) at = part.name == name ? part.value_at : at;
    }
    return at;
  }

 private:
  bool is_closing(std::size_t at) const { return text_[at] == '}' || text_[at] == ']'; }

  std::string_view text_;
};

class Reader {
 public:
  Reader(const Sources& sources, FileId file) : file_(file), text_(sources.text(file)) {}

  SerializedGraph read() {
    const json::value document = parse();
    if (!document.is_object()) fail({}, "a serialized e-graph is an object with 'nodes'");
    const json::value* nodes = document.get_object().if_contains("nodes");
    if (nodes == nullptr) fail({}, "this object has no 'nodes'");
    if (!nodes->is_object()) fail({"nodes"}, "'nodes' must be an object, with a key for each node");
    for (const Skimmer::Part& part : skimmer_.parts(skimmer_.find({"nodes"}))) {
      if (!nodes_.emplace(part.name, out_.node_names.add(part.name)).second)
        fail_at(part.name_at, fmt::format("the node {} is defined twice", json_string(part.name)));
    }
    for (const auto& entry : nodes->get_object()) read_node(entry.key(), entry.value());
    for (const auto& entry : nodes->get_object()) read_children(entry.key(), entry.value());
    read_roots(document.get_object().if_contains("root_eclasses"));
    out_.graph.class_count = out_.class_names.size();
    return std::move(out_);
  }

 private:
  [[noreturn]] void fail_at(std::size_t at, std::string message) const {
    throw Mistake{{file_, static_cast<std::uint32_t>(at), at < text_.size() ? 1U : 0U},
                  std::move(message)};
  }

  [[noreturn]] void fail(std::initializer_list<std::string_view> path, std::string message) const {
    fail_at(skimmer_.find(path), std::move(message));
  }

  json::value parse() const {
    json::parser parser;
    json::error_code error;
    const std::size_t used = parser.write(text_, error);
    if (error) fail_at(used, fmt::format("this is not JSON: {}", error.message()));
    return parser.release();
  }

  void read_node(std::string_view name, const json::value& value) {
    if (!value.is_object()) fail({"nodes", name}, "a node must be an object");
    const auto text_of = [&](std::string_view key) {
      const json::value* field = value.get_object().if_contains(key);
      if (field == nullptr)
        fail({"nodes", name}, fmt::format("the node {} has no '{}'", json_string(name), key));
      if (!field->is_string())
        fail({"nodes", name, key}, fmt::format("'{}' must be a string", key));
      return std::string(field->get_string());
    };
    out_.operators.add(text_of("op"));
    const auto [owner, is_new] = classes_.try_emplace(text_of("eclass"));
    if (is_new) owner->second = out_.class_names.add(owner->first);
    const json::value* cost = value.get_object().if_contains("cost");
    if (cost != nullptr && !(cost->is_number() && std::abs(cost->to_number<double>()) <= max_cost))
      fail({"nodes", name, "cost"}, "'cost' must be a number from -1e100 to 1e100");
    out_.graph.nodes.add({owner->second, cost != nullptr ? cost->to_number<double>() : 1, {}});
  }

  void read_children(std::string_view name, const json::value& value) {
    const json::value* children = value.get_object().if_contains("children");
    if (children == nullptr) return;
    if (!children->is_array()) fail({"nodes", name, "children"}, "'children' must be an array");
    std::vector<FlatClassId>& operands = out_.graph.nodes[nodes_.at(std::string(name))].operands;
    for (const json::value& child : children->get_array()) {
      const auto found =
          child.is_string() ? nodes_.find(std::string(child.get_string())) : nodes_.end();
      if (found == nodes_.end()) {
        fail({"nodes", name, "children", std::to_string(operands.size())},
             unknown("node", "a child", child));
      }
      operands.push_back(out_.graph.nodes[found->second].owner);
    }
  }

  void read_roots(const json::value* roots) {
    if (roots == nullptr) fail({}, "this object has no 'root_eclasses'");
    if (!roots->is_array() || roots->get_array().empty())
      fail({"root_eclasses"}, "'root_eclasses' must be an array of at least one class");
    for (const json::value& root : roots->get_array()) {
      const auto found =
          root.is_string() ? classes_.find(std::string(root.get_string())) : classes_.end();
      if (found == classes_.end()) {
        fail({"root_eclasses", std::to_string(out_.graph.roots.size())},
             unknown("class", "a root", root));
      }
      out_.graph.roots.push_back(found->second);
    }
    const std::size_t at = skimmer_.find({"root_eclasses"});
    out_.roots_location = {file_, static_cast<std::uint32_t>(at), 1};
  }

  static std::string unknown(const char* kind, const char* role, const json::value& name) {
    if (name.is_string())
      return fmt::format("there is no {} {}", kind, json_string(name.get_string()));
    return fmt::format("{} must be a string that names a {}", role, kind);
  }

  FileId file_;
  std::string_view text_;
  Skimmer skimmer_{text_};
  std::unordered_map<std::string, FlatNodeId> nodes_;
  std::unordered_map<std::string, FlatClassId> classes_;
  SerializedGraph out_;
};

template <class Key>
std::string name_of(const Store<Key, std::string>& names, Key id) {
  return names.empty() ? std::to_string(id.index()) : names[id];
}

}  // namespace

std::string json_string(std::string_view text) {
  return json::serialize(json::string(valid_utf8(text)));
}

SerializedGraph read_serialized(const Sources& sources, FileId file) {
  return Reader(sources, file).read();
}

std::string write_serialized(const SerializedGraph& serialized) {
  const saturate::FlatGraph& graph = serialized.graph;
  const auto node_name = [&](FlatNodeId id) {
    return json_string(name_of(serialized.node_names, id));
  };
  const auto class_name = [&](FlatClassId id) {
    return json_string(name_of(serialized.class_names, id));
  };
  Store<FlatClassId, FlatNodeId> first(graph.class_count);
  for (const FlatNodeId id : graph.nodes.ids()) {
    if (!first[graph.nodes[id].owner]) first[graph.nodes[id].owner] = id;
  }
  std::string out = "{\"nodes\":{";
  for (const FlatNodeId id : graph.nodes.ids()) {
    std::vector<std::string> children;
    for (const FlatClassId operand : graph.nodes[id].operands)
      children.push_back(node_name(first[operand]));
    out += fmt::format(R"({}{}:{{"op":{},"children":[{}],"eclass":{},"cost":{}}})",
                       id.index() == 0 ? "\n" : ",\n", node_name(id),
                       json_string(serialized.operators[id]), fmt::join(children, ","),
                       class_name(graph.nodes[id].owner), graph.nodes[id].cost);
  }
  std::vector<std::string> roots;
  for (const FlatClassId root : graph.roots) roots.push_back(class_name(root));
  return out + fmt::format("\n}},\"root_eclasses\":[{}]}}\n", fmt::join(roots, ","));
}

}  // namespace skerry::cli
