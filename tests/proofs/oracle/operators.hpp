// The meanings that a machine runs: those of operators, and two kinds that the host supplies.
#pragma once

#include <map>

#include "compiler/semantics/model.hpp"
#include "tests/proofs/oracle/machine.hpp"

namespace skerry::oracle {

class Operators {
 public:
  Operators(const dsl::Program& program, const semantics::Model& model)
      : program_(program), model_(model) {}

  // From a value to the registers that hold it, with a choice of the bits above it.
  const Meaning& registers(dsl::TypeId type);
  // What an extern extractor takes apart. Its spec must end with (provide ... (= result E)).
  const Meaning& composed(dsl::TermId extractor);

  // What an extern constructor gives for arguments of these types, by a spec of the same form. Its
  // parameters are types, bools and values, and the first is the type of its result.
  const Meaning& constructed(dsl::TermId constructor, const std::vector<dsl::TypeId>& types);

  Formula& formula(const Meaning& meaning);
  Formula& formula(const semantics::SiteCode& code);

 private:
  const dsl::Program& program_;
  const semantics::Model& model_;
  std::map<dsl::TypeId, Meaning> registers_;
  std::map<dsl::TermId, Meaning> composed_;
  std::map<std::pair<dsl::TermId, std::vector<dsl::TypeId>>, Meaning> constructed_;
  std::map<const void*, Formula> formulas_;
};

}  // namespace skerry::oracle
