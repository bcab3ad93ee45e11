#include "conformance/oracle/exact/referee.h"

#include "conformance/oracle/exact/form.h"

namespace ulpine {

double Referee::distance(std::size_t element, double from, double otherwise) {
  const std::scoped_lock lock(mutex_);
  if (!difference_) {
    difference_ = [values = exactOutputs(subject_, profile_).at(output_).values](
                      std::size_t i, double x) { return double(x - values(i)); };
  }
  ++calls_;
  const double difference = difference_(element, from);
  return std::isnan(difference) ? otherwise : std::abs(difference);
}

}  // namespace ulpine
