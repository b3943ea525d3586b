// Non-max suppression that drops a box whose overlap is above the threshold, and of equal scores
// takes the earliest. The builtin alone does neither.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

struct Suppression {
  Expr boxes;
  Expr scores;
  Expr most;
  Expr overlap;
  Expr lowest_score;
};

// Gives (indices, count), with zeros after the count.
Values SuppressHard(Builder& builder, const Suppression& task);
// Gives (indices, scores, count).
Values SuppressSoftly(Builder& builder, const Suppression& task, Expr sigma);

// Adjust the threshold and the boxes, for callers that emit the builtin themselves.
Expr JustAbove(Builder& builder, Expr threshold);
Expr WithoutFlatBoxes(Builder& builder, Expr boxes, int rank, Expr threshold);

}  // namespace flatlite
