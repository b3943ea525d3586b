// Passes imported values between functions, which accept only plain tensors, by taking them apart
// and putting them together again.
#pragma once

#include <optional>
#include <string>

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// The values that it is made of.
Values PartsOf(const Imported& whole);
Values PartsOf(const Results& wholes);

// The same kinds of thing as `like`, made of `parts` instead.
Results Reassembled(const Results& like, const Values& parts);

// Whether one can take the other's place, part for part.
bool SameKind(const Imported& a, const Imported& b);

// Makes `in` fail if any is blocked. Returns whether it is still ok.
bool RequireUnblocked(NodeImporter& in, const Results& results);

// If `other` is a list with rows and `list` has none, gives `list` rows of zeros of the same shape.
// Also gives it the uneven axes of `other`. Returns whether `list` changed.
bool CatchUpWith(const Imported& other, Imported& list, Builder& builder, const Values& witnesses);

// A key that is equal for arguments that import a branch to the same function and have the same
// sizes at run time. Valid as long as the arguments live. Empty if a rank is unknown.
std::optional<std::string> FormOf(const Results& arguments);

}  // namespace flatlite::importer
