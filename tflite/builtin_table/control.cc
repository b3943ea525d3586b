// The builtins of control flow, variables and tables.
#include "tflite/builtin_table/rows.h"

namespace flatlite::builtin_table {

void AddControlAndState(std::vector<Builtin>& all) {
  all.push_back({Code::IF, ops::If{}, {Since(1'15)}, LinkOptions<ops::If, schema::IfOptionsT>});
  all.push_back(
      {Code::WHILE, ops::While{}, {Since(1'15)}, LinkOptions<ops::While, schema::WhileOptionsT>});
  all.push_back({Code::CALL_ONCE,
                 ops::CallOnce{},
                 {Since(2'05)},
                 LinkOptions<ops::CallOnce, schema::CallOnceOptionsT>});
  all.push_back({Code::VAR_HANDLE,
                 ops::VarHandle{},
                 {Since(2'06)},
                 LinkOptions<ops::VarHandle, schema::VarHandleOptionsT>});
  all.push_back({Code::READ_VARIABLE,
                 ops::ReadVariable{},
                 {Since(2'06)},
                 LinkOptions<ops::ReadVariable, options::NoTable>});
  all.push_back({Code::ASSIGN_VARIABLE, ops::AssignVariable{}, {Since(2'06)}});
  all.push_back({Code::HASHTABLE,
                 ops::HashTable{},
                 {Since(2'05)},
                 LinkOptions<ops::HashTable, schema::HashtableOptionsT>});
  all.push_back({Code::HASHTABLE_FIND, ops::TableFind{}, {Since(2'05)}});
  all.push_back({Code::HASHTABLE_IMPORT, ops::TableImport{}, {Since(2'05)}});
  all.push_back({Code::HASHTABLE_SIZE, ops::TableSize{}, {Since(2'05)}});
}

}  // namespace flatlite::builtin_table
