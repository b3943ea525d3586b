#pragma once

#include <gtest/gtest.h>

#include <sstream>
#include <string>

#include "passes/passes.h"
#include "support/text.h"
#include "targets/litert/litert.h"
#include "targets/micro/micro.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

inline absl::Status ForLiteRt(Model& model) { return Legalize(model, LiteRtTarget()); }
inline absl::Status ForMicro(Model& model) { return Legalize(model, MicroTarget()); }

// The stages that ask the target, in a conversion without quantization.
inline Pass WrittenFor(const Target& target) {
  return [target](Model& model) {
    FL_RETURN_IF_ERROR(Legalize(model, target));
    FL_RETURN_IF_ERROR(ApplyLateWorkarounds(model, target));
    return CheckRunsOn(model, target);
  };
}

// For a result too long to list whole.
struct LegalizeCase {
  std::string graph;
  std::string absent;   // Operators that the result must lack.
  std::string present;  // And those that it must have.
};

inline void ExpectLegalized(const Pass& pass, std::initializer_list<LegalizeCase> cases) {
  for (const LegalizeCase& test : cases) {
    SCOPED_TRACE(test.graph);
    const std::string operators = Cat(' ', OperatorsOf(ExpectKeepsNumbers(pass, test.graph)), ' ');
    for (const bool wanted : {false, true}) {
      std::istringstream names(wanted ? test.present : test.absent);
      for (std::string name; names >> name;) {
        EXPECT_EQ(operators.find(Cat(' ', name, ' ')) != std::string::npos, wanted)
            << name << " in" << operators;
      }
    }
  }
}

}  // namespace flatlite::testing
