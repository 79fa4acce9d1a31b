skerry_library(lower SOURCES abi.cpp context.cpp convention.cpp costs.cpp lowering.cpp nodes.cpp
                             target.cpp template.cpp uses.cpp
               USES skerry_ir)

# skerry_isa(NAME SOURCES file...) makes skerry_NAME from the folder's sources and its proved rules.
function(skerry_isa name)
  skerry_library(${name} ${ARGN} USES skerry_lower)
  skerry_add_rules(TARGET skerry_${name} FILES lower/lower.rules OUTPUT generated/${name}.hpp
                   NAMESPACE skerry::isa::${name}::rules OPTIONS ${SKERRY_CLIF_BASE})
endfunction()
