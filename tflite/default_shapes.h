// A .tflite tensor stores a size for every dimension. For an unknown one, that size applies until
// the caller resizes the inputs.
#pragma once

#include <vector>

#include "graph/model.h"
#include "tflite/file_extras.h"

namespace flatlite {

// With every symbol at 1, so that the shapes agree with one another.
Ints SmallestShape(const Shape& shape);

// For the signature's function, by value id: the shapes that follow from those that its inputs had
// in the file that it was read from.
std::vector<Ints> DefaultShapes(const Model& model, const Signature& signature,
                                const StoredPorts& ports);

}  // namespace flatlite
