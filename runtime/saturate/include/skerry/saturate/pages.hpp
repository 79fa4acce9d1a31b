// Memory for the large arrays of an e-graph. They are read at random, so on small pages nearly
// every read would also miss the TLB.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace skerry::saturate::detail {

template <class T>
struct LargePages {
  using value_type = T;

  LargePages() = default;
  template <class Other>
  explicit LargePages(const LargePages<Other>& /*other*/) {}

  static T* allocate(std::size_t count) {
#ifdef MADV_HUGEPAGE
    if (count * sizeof(T) >= page) {
      void* memory =
          mmap(nullptr, rounded(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (memory == MAP_FAILED) throw std::bad_alloc();
      madvise(memory, rounded(count), MADV_HUGEPAGE);
      return static_cast<T*>(memory);
    }
#endif
    return std::allocator<T>().allocate(count);
  }

  static void deallocate(T* memory, std::size_t count) {
#ifdef MADV_HUGEPAGE
    if (count * sizeof(T) >= page) {
      munmap(memory, rounded(count));
      return;
    }
#endif
    std::allocator<T>().deallocate(memory, count);
  }

  bool operator==(const LargePages&) const = default;

 private:
  static constexpr std::size_t page = std::size_t{2} << 20;

  static std::size_t rounded(std::size_t count) {
    return (count * sizeof(T) + page - 1) / page * page;
  }
};

template <class T>
using Array = std::vector<T, LargePages<T>>;

}  // namespace skerry::saturate::detail
