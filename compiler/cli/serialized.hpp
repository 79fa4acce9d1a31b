// E-graphs in the JSON that egg, egglog and the extraction gym exchange.
#pragma once

#include <string>

#include "runtime/saturate/extraction.hpp"
#include "support/source.hpp"

namespace skerry::cli {

struct SerializedGraph {
  saturate::FlatGraph graph;
  Store<saturate::FlatNodeId, std::string> operators;
  // If these are empty, the writer numbers the nodes and the classes.
  Store<saturate::FlatNodeId, std::string> node_names;
  Store<saturate::FlatClassId, std::string> class_names;
  Location roots_location;  // Where the reader found them.
};

// `text` as a JSON string, with its quotes.
std::string json_string(std::string_view text);

// Throws a `Mistake`.
SerializedGraph read_serialized(const Sources& sources, FileId file);

// Each class that is an operand must have a node.
std::string write_serialized(const SerializedGraph& serialized);

}  // namespace skerry::cli
