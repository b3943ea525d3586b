// The gates of an integer LSTM, bit for bit as LiteRT approximates them in 16 bits throughout.
#pragma once

#include <cstdint>

namespace flatlite::reference {

// From a level with `integer_bits`, which are from 0 to 6, to units of 2^-15.
int32_t GateLogistic(int32_t level, int integer_bits);
int32_t GateTanh(int32_t level, int integer_bits);

}  // namespace flatlite::reference
