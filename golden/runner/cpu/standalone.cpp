// What the CPU backend takes from oneTBB and from Highway's compiled library, for a board that has
// neither: one thread, and the one Highway target that the compiler's flags select.
#include <hwy/targets.h>

#include "kernels/cpu/threads.h"

std::int64_t hwy::SupportedTargets() { return HWY_STATIC_TARGET; }

namespace ulpine::kernels::cpu {

struct Threads::Arena {};

Threads::Threads(Size) {}

Threads::~Threads() = default;

Size Threads::count() const { return 1; }

void Threads::run(const std::function<void()>& work) { work(); }

Size threadCount() { return 1; }

void parallelFor(Size count, Size, const std::function<void(Size, Size)>& body) { body(0, count); }

}  // namespace ulpine::kernels::cpu
