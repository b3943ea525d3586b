#pragma once

#include "converter/tensorflow/importer/imported.h"

namespace flatlite::importer {

// From and to a complex64 value, which only signatures and the real FFT have.
Complex SplitComplex(Expr z);
Expr JoinComplex(Complex z);

}  // namespace flatlite::importer
