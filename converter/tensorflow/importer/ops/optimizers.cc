// The fused steps of optimizers. Here each takes its variables' values, and gives the new ones.
#include <array>
#include <utility>

#include "converter/tensorflow/importer/operation.h"

namespace flatlite::importer {
namespace {

template <int kCount>
auto AllInputs(NodeImporter& in) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{in.Input(kIndex)...};
  }
  (std::make_index_sequence<kCount>());
}

// Moves an average by 1 - decay of the way to the new value.
Expr Averaged(Expr average, Expr value, Expr decay) {
  const Expr difference = value - average;
  return average + difference * (1 - decay);
}

Results ImportGradientDescent(NodeImporter& in) {
  const auto [weights, rate, gradient] = AllInputs<3>(in);
  return weights - gradient * rate;
}

Results ImportMomentum(NodeImporter& in) {
  const auto [weights, old_sum, rate, gradient, momentum] = AllInputs<5>(in);
  const Expr sum = old_sum * momentum + gradient;
  return Values{
      weights - (in.BoolAttr("use_nesterov", false) ? sum * momentum + gradient : sum) * rate, sum};
}

Results ImportKerasMomentum(NodeImporter& in) {
  const auto [weights, old_velocity, rate, gradient, momentum] = AllInputs<5>(in);
  const Expr push = gradient * rate;
  const Expr velocity = old_velocity * momentum - push;
  return Values{
      weights + (in.BoolAttr("use_nesterov", false) ? velocity * momentum - push : velocity),
      velocity};
}

Results ImportAdagrad(NodeImporter& in) {
  const Expr gradient = in.Input(in.input_count() - 1);
  const Expr squares =
      in.BoolAttr("update_slots", true) ? in.Input(1) + Square(gradient) : in.Input(1);
  const Expr size = in.input_count() == 5 ? Sqrt(squares) + in.Input(3) : Sqrt(squares);
  return Values{in.Input(0) - gradient * in.Input(2) / size, squares};
}

Results ImportRmsProp(NodeImporter& in) {
  const auto [weights, old_squares, old_velocity, rate, decay, momentum, epsilon, gradient] =
      AllInputs<8>(in);
  const Expr squares = Averaged(old_squares, Square(gradient), decay);
  const Expr size = Sqrt(squares + epsilon);
  const Expr push = gradient * rate / size;
  const Expr velocity = old_velocity * momentum + push;
  return Values{weights - velocity, squares, velocity};
}

// With AMSGrad, a fourth variable holds the largest squares so far.
Results ImportAdam(NodeImporter& in) {
  const int first = in.input_count() - 7;
  const Expr decay = in.Input(first + 3);
  const Expr gradient = in.Input(first + 6);
  const Expr mean = Averaged(in.Input(1), gradient, decay);
  Values results{nullptr, mean, Averaged(in.Input(2), Square(gradient), in.Input(first + 4))};
  if (first == 4) results.push_back(Max(in.Input(3), results[2]));
  const Expr biased_rate = in.Input(first + 2) * Sqrt(1 - in.Input(first + 1));
  const Expr rate = biased_rate / (1 - in.Input(first));
  const Expr size = Sqrt(in(results.back())) + in.Input(first + 5);
  results[0] =
      in.Input(0) -
      (in.BoolAttr("use_nesterov", false) ? Averaged(mean, gradient, decay) : mean) * rate / size;
  return results;
}

}  // namespace

Operations OptimizerOperations() {
  constexpr std::string_view kAlso = "also with Resource before its name";
  return {
      {"ApplyGradientDescent", 3, ImportGradientDescent, kAlso},
      {"ApplyMomentum", 5, ImportMomentum, kAlso},
      {"ApplyKerasMomentum", 5, ImportKerasMomentum, kAlso},
      {"ApplyAdagrad", 4, ImportAdagrad, kAlso},
      {"ApplyAdagradV2", 5, ImportAdagrad, kAlso},
      {"ApplyRMSProp", 8, ImportRmsProp, kAlso},
      {"ApplyAdam", 10, ImportAdam, kAlso},
      {"ApplyAdamWithAmsgrad", 11, ImportAdam, kAlso},
  };
}

}  // namespace flatlite::importer
