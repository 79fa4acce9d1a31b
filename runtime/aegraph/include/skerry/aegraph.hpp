// The mid-end, and the IR that it works on. The headers that this includes may move.
#pragma once

#include "runtime/aegraph/optimize.hpp"
#include "runtime/aegraph/pipeline.hpp"
#include "runtime/ir/interpreter.hpp"
#include "runtime/ir/parser.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ir/verifier.hpp"
