// A RISE program as a C function.
#pragma once

#include <stdexcept>

#include "runtime/rise/terms.hpp"

namespace skerry::rise {

// Says why a program cannot be written as C.
class Unwritable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `void name(float* out, const float* in0, ...)`, with OpenMP's pragmas. The program is closed and
// in normal form. Its parameters and its result are numbers or arrays of them, stored by rows.
std::string write_c(const Terms& terms, TermId program, const std::string& name,
                    const Sizes& sizes);

}  // namespace skerry::rise
