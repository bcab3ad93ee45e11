#include "conformance/targets/devices/simulated.h"

#include "conformance/data/errors.h"

namespace ulpine {

std::optional<SimulatorChoice> SimulatorChoice::parse(const std::string& selector) {
  if (!selector.starts_with("sim")) return std::nullopt;
  SimulatorChoice choice{.ieee = selector.find("-ieee") != std::string::npos,
                         .inStep = selector.ends_with("-instep")};
  if (choice.selector() == selector) return choice;
  for (const unsigned size : subgroupSizes) {
    choice.subgroupSize = size;
    if (choice.selector() == selector) return choice;
  }
  throw InputError("there is no simulator '" + selector +
                   "': write sim, or sim4, sim8 and so on to sim128 for one subgroup size");
}

std::string SimulatorChoice::selector() const {
  return "sim" + (subgroupSize ? std::to_string(*subgroupSize) : "") + (ieee ? "-ieee" : "") +
         (inStep ? "-instep" : "");
}

}  // namespace ulpine
