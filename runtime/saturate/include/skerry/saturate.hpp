// Equality saturation. It needs only the standard library, and takes its matcher as a parameter.
#pragma once

#include "skerry/saturate/check.hpp"
#include "skerry/saturate/context.hpp"
#include "skerry/saturate/guide.hpp"
