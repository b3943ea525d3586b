#include "converter/tensorflow/reader/traces.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "converter/tensorflow/reader/attributes.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

using Structure = proto::StructuredValue;

// Visits what is no container, in the order in which TensorFlow flattens it, with the key that it
// has in the innermost dictionary. The parser bounds the depth.
void ForEachLeaf(const Structure& value, const std::string& key,
                 const std::function<void(const Structure&, const std::string&)>& visit) {
  if (value.has_list_value() || value.has_tuple_value()) {
    for (const Structure& item :
         (value.has_list_value() ? value.list_value() : value.tuple_value()).values())
      ForEachLeaf(item, "", visit);
  } else if (value.has_named_tuple_value()) {
    for (const auto& pair : value.named_tuple_value().values())
      ForEachLeaf(pair.value(), "", visit);
  } else if (value.has_dict_value()) {
    std::map<std::string, const Structure*> sorted;
    for (const auto& pair : value.dict_value().fields()) sorted[pair.key()] = &pair.value();
    for (const auto& [name, item] : sorted) ForEachLeaf(*item, name, visit);
  } else {
    visit(value, key);
  }
}

SourcePort PortOfSpec(const Structure::TensorSpecProto& spec, std::string name,
                      absl::Status& problem) {
  const absl::StatusOr<Shape> shape = DecodeShape(spec.shape());
  problem.Update(shape.status());
  if (shape.ok() && shape->rank() > limits::kRank)
    problem.Update(Unsupported("a rank is past the limit of ", limits::kRank));
  return {std::move(name), DecodeType(spec.dtype()), shape.value_or(Shape::Unranked())};
}

std::string PythonText(const Structure& leaf) {
  switch (leaf.kind_case()) {
    case Structure::kNoneValue: return "None";
    case Structure::kBoolValue: return leaf.bool_value() ? "True" : "False";
    case Structure::kInt64Value: return Cat(leaf.int64_value());
    case Structure::kFloat64Value: return Cat(leaf.float64_value());
    case Structure::kStringValue: return Quoted(leaf.string_value());
    default: return "...";
  }
}

std::vector<std::string> ParameterNames(const proto::SavedObject_FunctionSpec& declaration) {
  std::vector<std::string> names;
  for (const auto& pair : declaration.fullargspec().named_tuple_value().values()) {
    if (pair.key() != "args") continue;
    for (const Structure& name : pair.value().list_value().values())
      names.push_back(name.string_value());
  }
  if (declaration.is_method() && !names.empty()) names.erase(names.begin());
  return names;
}

// LiteRT looks names up as C strings.
void MakeNamesDistinct(std::vector<SourcePort>& ports) {
  std::set<std::string> taken;
  for (size_t i = 0; i < ports.size(); ++i) {
    std::erase(ports[i].name, '\0');
    while (ports[i].name.empty() || !taken.insert(ports[i].name).second)
      ports[i].name += Cat('_', i);
  }
}

}  // namespace

Trace DescribeTrace(const std::string& function, const proto::SavedConcreteFunction& stored,
                    const proto::SavedObject_FunctionSpec& declaration) {
  Trace trace{.function = function,
              .captured_objects = {stored.bound_inputs().begin(), stored.bound_inputs().end()}};
  std::vector<std::string> arguments;
  const auto add_argument = [&](const Structure& leaf, const std::string& name) {
    std::string text = PythonText(leaf);
    if (leaf.has_tensor_spec_value()) {
      const auto& spec = leaf.tensor_spec_value();
      const SourcePort& port = trace.inputs.emplace_back(
          PortOfSpec(spec, spec.name().empty() ? name : spec.name(), trace.problem));
      text = Cat(port.type.name, Describe(port.shape));
    }
    trace.is_for_training |= leaf.bool_value() && (name == "train" || name.ends_with("training"));
    arguments.push_back(Cat(Printable(name), '=', text));
  };
  const std::vector<std::string> names = ParameterNames(declaration);
  const auto& both = stored.canonicalized_input_signature().tuple_value().values();
  if (both.size() != 2) return {.problem = Damaged("its arguments are not recorded")};
  const auto& positional = both[0].tuple_value().values();
  for (int i = 0; i < positional.size(); ++i) {
    const std::string name = i < names.size() ? names[i] : Cat("args_", i);
    ForEachLeaf(positional[i], "", [&](const Structure& leaf, const std::string& key) {
      add_argument(leaf, key.empty() ? name : key);
    });
  }
  ForEachLeaf(both[1], "", add_argument);
  trace.arguments = Join(arguments);

  ForEachLeaf(stored.output_signature(), "", [&](const Structure& leaf, const std::string& key) {
    if (!leaf.has_tensor_spec_value()) return;
    trace.outputs.push_back(PortOfSpec(leaf.tensor_spec_value(),
                                       key.empty() ? Cat("output_", trace.outputs.size()) : key,
                                       trace.problem));
  });
  MakeNamesDistinct(trace.inputs);
  MakeNamesDistinct(trace.outputs);
  return trace;
}

}  // namespace flatlite
