#include "targets/list.h"

#include "targets/litert/litert.h"
#include "targets/micro/micro.h"

namespace flatlite {

const Target& TargetFor(ConvertOptions::Target choice) {
  switch (choice) {
    case ConvertOptions::Target::kMicro: return MicroTarget();
    case ConvertOptions::Target::kLiteRt: break;
  }
  return LiteRtTarget();
}

}  // namespace flatlite
