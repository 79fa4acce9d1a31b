// A trial as machine code. The target's own rules load and store the record, and each step is its
// operator's real template.
#pragma once

#include <string>

#include "isa/lower/target.hpp"
#include "isa/lower/template.hpp"
#include "tests/isa/instructions/trial.hpp"

namespace skerry::probing {

// Instructions are views of these, so they must outlive the functions.
using Templates = std::map<const Meaning*, isa::Template>;

// A function that takes a `Record`. Throws `std::invalid_argument` if a template is wrong.
isa::MachineFunction make_function(const isa::Target& target, std::string name, const Trial& trial,
                                   const Assignment& immediates, Templates& templates);

}  // namespace skerry::probing
