#include "conformance/targets/adapters/driver.h"

#include <fmt/format.h>

#include "conformance/targets/worker/excuse.h"

namespace ulpine {
namespace {

class Refused final : public Program {
 public:
  explicit Refused(const Unavailable& reason)
      : reason_(reason.what()), lacking_(dynamic_cast<const Lacking*>(&reason) != nullptr) {}
  std::string exclusion(const Invocation* invocation) override {
    return lacking_ && !invocation ? reason_ : "";
  }
  std::string refusal(const Invocation& /*invocation*/) override { return reason_; }
  void run(const Invocation& /*invocation*/) override { throw Unavailable(reason_); }

 private:
  std::string reason_;
  bool lacking_;
};

}  // namespace

void building(const std::function<void()>& build) {
  const std::string culprit = "the driver could not compile the kernel:";
  const Excuse excuse(culprit + " it");
  try {
    build();
  } catch (const KernelFault& fault) {
    throw Unavailable(culprit + ' ' + fault.what());
  }
}

std::unique_ptr<Program> loadOrRefuse(const std::function<std::unique_ptr<Program>()>& load) {
  try {
    return load();
  } catch (const Unavailable& reason) {
    return std::make_unique<Refused>(reason);
  }
}

std::string pastLimit(double needed, std::string_view what, double most) {
  if (needed <= most) return "";
  return fmt::format("the kernel needs {} {}, and the device allows {}", needed, what, most);
}

std::string pastWorkgroupLimit(const std::array<std::uint64_t, 3>& size,
                               const std::array<std::uint64_t, 3>& mostOnAxis,
                               std::uint64_t mostInAll) {
  bool fits = double(size[0]) * double(size[1]) * double(size[2]) <= double(mostInAll);
  for (std::size_t axis = 0; axis < size.size(); ++axis)
    fits = fits && size[axis] <= mostOnAxis[axis];
  if (fits) return "";
  return fmt::format("the kernel needs a workgroup of {}, and the device allows {}, and {} in all",
                     fmt::join(size, " × "), fmt::join(mostOnAxis, " × "), mostInAll);
}

std::string firstOf(std::initializer_list<std::string> reasons) {
  for (const std::string& reason : reasons) {
    if (!reason.empty()) return reason;
  }
  return "";
}

}  // namespace ulpine
