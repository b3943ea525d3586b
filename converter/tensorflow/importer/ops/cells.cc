// The fused recurrent cells of TensorFlow 1.
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/products.h"

namespace flatlite::importer {
namespace {

Expr Logistic(Expr x) { return Apply(ops::Unary::kLogistic, x); }

Expr Project(NodeImporter& in, Value* x, Value* state, Value* weights, Value* bias) {
  return MultiplyMatrices(in, in.Concat({x, state}, 1), weights) + bias;
}

// The node's inputs from `first` on are the cell state, the output, the weights, three peephole
// weights and the bias. Gives (i, cell state, f, o, candidate, tanh of the cell state, output).
Values StepLstm(NodeImporter& in, Value* x, Expr cell, Value* output, int first) {
  const bool is_second_version = in.node().op == "BlockLSTMV2";
  const Values gates =
      SplitEvenly(in, Project(in, x, output, in.Input(first + 2), in.Input(first + 6)), 1, 4);
  const bool peeps = in.BoolAttr("use_peephole", false);
  const auto gate = [&](Expr sum, Expr seen, int peephole) {
    return Logistic(peeps ? sum + seen * in.Input(first + peephole) : sum);
  };
  const float forget_bias = is_second_version ? 0 : in.FloatAttr("forget_bias", 1);
  const Expr input_gate = gate(in(gates[0]), cell, 3);
  const Expr forget_gate = gate(in(gates[is_second_version ? 1 : 2]) + forget_bias, cell, 4);
  const Expr candidate = Tanh(in(gates[is_second_version ? 2 : 1]));
  cell = candidate * input_gate + cell * forget_gate;
  if (const float clip = in.FloatAttr("cell_clip", is_second_version ? 0 : 3); clip > 0) {
    cell = Clamp(cell, -clip, clip);
  }
  const Expr output_gate = gate(in(gates[3]), cell, 5);
  const Expr squashed = Tanh(cell);
  return {input_gate, cell, forget_gate, output_gate, candidate, squashed, squashed * output_gate};
}

Results ImportLstmCell(NodeImporter& in) {
  return StepLstm(in, in.Input(0), in.Input(1), in.Input(2), 1);
}

// The cell state and the output are zero from the longest sequence's length on.
Results ImportBlockLstm(NodeImporter& in) {
  const Expr x = in.Input(1);
  ExpectRank(in, x, 3, "input");
  const int64_t steps = KnownDim(in, x, 0);
  if (!WithinStepLimit(in, steps)) return x;
  std::vector<Values> sequences(7);
  Value* cell = in.Input(2);
  Value* output = in.Input(3);
  for (Value* step : Unstack(in, x, 0, static_cast<int>(steps))) {
    const Values results = StepLstm(in, step, in(cell), output, 2);
    cell = results[1];
    output = results[6];
    for (size_t i = 0; i < results.size(); ++i) sequences[i].push_back(results[i]);
  }
  const Expr is_live = AlongAxis(in, Iota(in, steps) < in.IndexInput(0), 2);
  Values results;
  for (const Values& sequence : sequences) results.push_back(Where(is_live, in.Pack(sequence), 0));
  return results;
}

Results ImportGruCell(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr state = in.Input(1);
  const Values gates =
      SplitEvenly(in, Logistic(Project(in, x, state, in.Input(2), in.Input(4))), 1, 2);
  const Expr candidate = Tanh(Project(in, x, state * gates[0], in.Input(3), in.Input(5)));
  return Values{gates[0], gates[1], candidate, (state - candidate) * gates[1] + candidate};
}

}  // namespace

Operations CellOperations() {
  constexpr std::string_view kUnrolled = "A known number of steps, which are unrolled.";
  return {
      {"LSTMBlockCell", 8, ImportLstmCell},
      {"BlockLSTM", 9, ImportBlockLstm, kUnrolled},
      {"BlockLSTMV2", 9, ImportBlockLstm, kUnrolled},
      {"GRUBlockCell", 6, ImportGruCell},
  };
}

}  // namespace flatlite::importer
