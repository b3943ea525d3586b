#include "runtime/kernels/kernel.h"

namespace flatlite {

Kernel PrepareFastKernel(const Op& /*op*/, Setup& /*setup*/) { return {}; }

}  // namespace flatlite
