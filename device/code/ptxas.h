// How a front end passes on the options of NVIDIA's assembler.
#pragma once

#include "ir/ptxas.h"
