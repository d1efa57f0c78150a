// Texture descriptors, which a frontend writes into device memory for kernels to read.
#pragma once

#include "ir/formats/texture.h"
