// Threads with stacks deep enough for the stated limits on nesting.
#pragma once

#include <cstddef>
#include <functional>

namespace skerry {

// The cores that this process may use.
unsigned available_cores();

// Calls `work(i)` for each `i` below `count`, on up to `threads` new threads, and waits. The first
// exception stops the work and is thrown again here.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work);

// The body of `main`: runs `program` on a deep stack, and turns a `Failure` into status 2.
int run_main(const char* name, const std::function<int()>& program);

}  // namespace skerry
