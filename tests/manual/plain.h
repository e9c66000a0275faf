#pragma once

// The context of the blocks that need neither kernels nor other libraries.

#include "manual/algebra.h"
#include "manual/finite_elements.h"
