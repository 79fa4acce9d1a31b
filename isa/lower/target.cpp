#include "isa/lower/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace skerry::isa {

Target Target::with_features(std::string_view list) const {
  Target changed = *this;
  for (std::size_t start = 0; !list.empty() && start <= list.size();) {
    std::string_view word = list.substr(start, list.find(',', start) - start);
    start += word.size() + 1;
    const bool is_wanted = !word.starts_with('-');
    if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
    const auto found = std::ranges::find(features, word, &Feature::name);
    if (found == features.end()) {
      std::vector<std::string_view> names;
      for (const Feature& feature : features) names.push_back(feature.name);
      throw std::invalid_argument(
          fmt::format("{} has no feature '{}'; {}{}", name, word,
                      names.empty() ? "it has none" : "choose from: ", fmt::join(names, ", ")));
    }
    const std::size_t index = found - features.begin();
    if (changed.has(index) != is_wanted) changed.switched ^= 1U << index;
  }
  return changed;
}

std::string Target::llvm_features() const {
  std::string text(base_features);
  for (std::size_t i = 0; i < features.size(); ++i)
    text += fmt::format("{}{}{}", text.empty() ? "" : ",", has(i) ? '+' : '-', features[i].name);
  return text;
}

}  // namespace skerry::isa
