#pragma once

#include "converter/tensorflow/source_graph.h"

namespace flatlite {

// Removes what neither the signatures' results nor any effect needs: nodes, functions, and the
// arguments, results and state of branches and loops. Signatures keep their parameters. Each other
// function must belong to one node.
void RemoveDeadValues(SourceGraph& graph);

}  // namespace flatlite
