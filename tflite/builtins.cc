#include "tflite/builtins.h"

#include "tflite/builtin_table/rows.h"

namespace flatlite {

const std::vector<Builtin>& AllBuiltins() {
  static const std::vector<Builtin> all = [] {
    std::vector<Builtin> rows;
    builtin_table::AddArithmetic(rows);
    builtin_table::AddMovement(rows);
    builtin_table::AddControlAndState(rows);
    return rows;
  }();
  return all;
}

}  // namespace flatlite
