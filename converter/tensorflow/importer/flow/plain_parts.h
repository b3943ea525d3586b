// Takes what has been imported from one function into another, which only plain values can enter.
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

// If `other` is a list with rows and `list` one without, gives that zero rows of the same shape.
// Also lets it be as uneven as `other`. Returns whether `list` changed.
bool CatchUpWith(const Imported& other, Imported& list, Builder& builder, const Values& witnesses);

// Equal for arguments that make the same function of a branch and have the same sizes at run time.
// It holds for as long as they live. Empty where a rank is unknown.
std::optional<std::string> FormOf(const Results& arguments);

}  // namespace flatlite::importer
