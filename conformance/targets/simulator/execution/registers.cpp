#include "conformance/targets/simulator/execution/registers.h"

#include <cstdlib>

namespace ulpine::simulator {
namespace {

/// At least `count` of them, which stay until the thread asks again. calloc touches no page.
template <class T>
T* keptArray(std::size_t count) {
  thread_local std::unique_ptr<void, decltype(&std::free)> memory(nullptr, std::free);
  thread_local std::size_t capacity = 0;
  if (count > capacity) {
    memory.reset(std::calloc(count, sizeof(T)));
    capacity = memory ? count : 0;
    if (!memory) throw std::bad_alloc();
  }
  return static_cast<T*>(memory.get());
}

}  // namespace

Registers::Registers(const Code& code)
    : lanes_(code.lanes()),
      values_(keptArray<Bits>(code.slots * lanes_)),
      shadows_(keptArray<Shadow>(code.slots * lanes_)),
      initialStates_(code.slots, State::defined) {
  for (const auto& [bits, slot] : code.constants) std::fill_n(values(slot), lanes_, bits);
  for (const Variable& variable : code.variables) {
    if (variable.space == Space::registers)
      std::fill_n(initialStates_.data() + variable.start, variable.size, State::unwritten);
  }
}

Shadow* Registers::mix(Slot slot) {
  Shadow* const shadows = shadows_ + slot * lanes_;
  if (states_[slot] == State::mixed) return shadows;
  std::fill_n(shadows, lanes_, shadow(slot, 0));
  if (states_[slot] == State::unwritten) std::fill_n(values(slot), lanes_, 0);
  states_[slot] = State::mixed;
  return shadows;
}

}  // namespace ulpine::simulator
