#include "generated/planted.hpp"
#include "runtime/rise/context.hpp"

namespace skerry::rise {

Rules shipped_rules() {
  return {planted::rule_table, [](Context& context, Context::Value root) {
            planted::rewrite(context, root,
                             [&](const auto& result) { return context.unite(result.value); });
          }};
}

}  // namespace skerry::rise
