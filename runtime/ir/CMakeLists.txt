skerry_library(ir
  SOURCES copies.cpp draft_reader.cpp draft_resolver.cpp function.cpp interpreter.cpp parser.cpp
          printer.cpp scanner.cpp spelling.cpp terms.cpp verifier.cpp
  USES skerry_support)

set(clif ${PROJECT_SOURCE_DIR}/rules/clif/clif.rules)
skerry_add_rules(TARGET skerry_ir FILES ${clif} OUTPUT generated/clif.hpp NAMESPACE skerry::clif)
skerry_add_rules(TARGET skerry_ir FILES ${clif} OUTPUT generated/clif_meanings.hpp
                 NAMESPACE skerry::clif_meanings OPTIONS --evaluator ${SKERRY_CLIF_BASE})
