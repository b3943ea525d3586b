#pragma once

#include <string>

#include "flatlite/reports.h"

namespace flatlite {

// One page without scripts, which loads nothing else.
std::string HtmlReport(const ConversionReport& conversion);

}  // namespace flatlite
