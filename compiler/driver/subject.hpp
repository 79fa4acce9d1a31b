// The program as proofs see it. Where an ISLE pattern macro has a spec, the spec stands for the
// macro, so the files are checked a second time with those left unexpanded.
#pragma once

#include "compiler/driver/compilation.hpp"

namespace skerry::driver {

class Subject {
 public:
  // The other arguments are those that made `compilation`, which is told of any new errors.
  Subject(Compilation& compilation, std::span<const std::filesystem::path> files,
          const semantics::Model::Options& options, const dsl::Amendments& amendments = {});

  const dsl::Program& program() const { return model_ ? program_ : compilation_.program; }
  semantics::Model& model() const { return model_ ? *model_ : *compilation_.model; }

 private:
  Compilation& compilation_;
  dsl::Program program_;
  std::unique_ptr<semantics::Model> model_;
};

}  // namespace skerry::driver
