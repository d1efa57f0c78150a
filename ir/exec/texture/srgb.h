// The sRGB transfer function, as the texture unit has it.
#pragma once

#include <stdint.h>

// A decoded value is a whole number of last places, of eight bits at most.
double srgb_decode(uint8_t code);
double srgb_last_place(uint8_t code);
uint8_t srgb_encode(double value);
