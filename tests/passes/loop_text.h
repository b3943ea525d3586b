// Loops in the text form, from their parts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace flatlite::testing {

struct LoopState {
  std::string_view name;
  std::string_view type;
  std::string_view first;  // In the main function.
  std::string_view next;   // In the body.
};

// Lines end with ';'. After the loop, each state is its name with "_last".
struct LoopParts {
  std::string_view before;
  std::vector<LoopState> state;
  std::string_view results;
  std::string_view body = "";
  std::string_view test = "less(i, 3)";
  LoopState counter = {"i", "i32[]", "0", "add(i, 1)"};

  std::string Text() const {
    std::string inputs;
    std::vector<std::string> types, firsts, nexts, lasts;
    std::vector<LoopState> all{counter};
    all.insert(all.end(), state.begin(), state.end());
    for (const LoopState& each : all) {
      inputs += Cat(each.name, " = input ", each.type, ';');
      types.emplace_back(each.type);
      firsts.emplace_back(each.first);
      nexts.emplace_back(each.next);
      lasts.push_back(Cat(each.name, "_last"));
    }
    return Cat("function test:;", inputs, "return ", test, ";function body:;", inputs, body,
               "return ", Join(nexts), ";function main:;", before, Join(lasts), " = while(",
               Join(firsts), ") condition=test body=body results=(", Join(types), ");return ",
               results);
  }
};

}  // namespace flatlite::testing
