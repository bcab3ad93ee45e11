#include "conformance/judge/verdict/referee.h"

#include "conformance/cases/case.h"

namespace ulpine {

double Referee::distance(std::size_t element, double from, double otherwise) {
  const std::scoped_lock lock(mutex_);
  if (!difference_) {
    difference_ = [values = testCase_.exactOutputs(profile_).at(output_).values](
                      std::size_t i, double x) { return double(x - values(i)); };
  }
  ++calls_;
  const double difference = difference_(element, from);
  return std::isfinite(difference) ? std::abs(difference) : otherwise;
}

}  // namespace ulpine
