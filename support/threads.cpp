#include "support/threads.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "support/files.hpp"

namespace skerry {
namespace {

// Address space only: pages are committed as they are touched.
constexpr std::size_t stack_size = std::size_t{512} << 20;

struct Pool {
  const std::function<void(std::size_t)>& work;
  std::size_t count;
  std::atomic<std::size_t> next = 0;
  std::once_flag failed{};
  std::exception_ptr error = nullptr;
};

void* drain(void* argument) {
  Pool& pool = *static_cast<Pool*>(argument);
  try {
    for (std::size_t i = pool.next++; i < pool.count; i = pool.next++) pool.work(i);
  } catch (...) {
    pool.next = pool.count;
    std::call_once(pool.failed, [&] { pool.error = std::current_exception(); });
  }
  return nullptr;
}

}  // namespace

unsigned available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work) {
  Pool pool = {work, count};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  std::vector<pthread_t> started;
  for (std::size_t i = 0; i < std::min<std::size_t>(threads, count); ++i) {
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, drain, &pool) == 0) started.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
  if (started.empty()) drain(&pool);
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  if (pool.error) std::rethrow_exception(pool.error);
}

int run_main(const char* name, const std::function<int()>& program) {
  // A closed pipe or a file past its size limit should be a message, not a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  int status = 2;
  try {
    parallel_for(1, 1, [&](std::size_t) { status = program(); });
  } catch (const std::exception& error) {
    write_error(fmt::format("{}: error: {}\n", name, error.what()));
  }
  return status;
}

}  // namespace skerry
