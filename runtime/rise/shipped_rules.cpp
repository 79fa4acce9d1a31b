#include "generated/rise.hpp"
#include "runtime/rise/context.hpp"

namespace skerry::rise {

Rules shipped_rules() {
  return {shipped::rule_table, [](Context& context, Context::Value root) {
            shipped::rewrite(context, root,
                             [&](const auto& result) { return context.unite(result.value); });
          }};
}

}  // namespace skerry::rise
