#include "conformance/targets/simulator/operation.h"

namespace ulpine::simulator {

const Operation* findOperation(Opcode opcode) {
  static const Operations operations = [] {
    Operations all = integerOperations();
    all.merge(floatOperations());
    return all;
  }();
  const auto found = operations.find(opcode);
  return found == operations.end() ? nullptr : &found->second;
}

}  // namespace ulpine::simulator
