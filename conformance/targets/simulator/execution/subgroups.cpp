// Steps in which the lanes of a subgroup work together. To take part is to meet the others.
#include <fmt/core.h>

#include "conformance/targets/simulator/execution/machine.h"

namespace ulpine::simulator {
namespace {

/// Visits the lanes that lie in each aligned run of `size`.
void forEachCluster(Lanes lanes, std::uint32_t size, const std::function<void(Lanes)>& visit) {
  while (!lanes.empty()) {
    const std::uint32_t end = (lanes.front() / size + 1) * size;
    const std::size_t count = std::ranges::lower_bound(lanes, end) - lanes.begin();
    visit(lanes.first(count));
    lanes = lanes.subspan(count);
  }
}

/// The row-major index of the element that a lane of the subgroup holds in its slot `i`.
std::size_t elementOf(const Matrix& matrix, std::size_t i, std::size_t lane, std::size_t size) {
  const std::size_t dealt =
      i * size + (lane * Matrix::scrambleFactor + Matrix::scrambleOffset) % size;
  return matrix.byColumns ? dealt % matrix.rows * matrix.columns + dealt / matrix.rows : dealt;
}

/// Elements are at most 32 bits wide, so a double holds each exactly.
double valueOf(const Matrix& matrix, Bits bits) {
  if (matrix.number.isFloat()) return matrix.number.decode(bits);
  return matrix.isSigned ? double(matrix.number.withSign(bits)) : double(bits);
}

/// c + Σ a[k]·b[k·stride]. Floats are summed in f32, in order.
Bits dotProduct(const Product& product, const double* a, const double* b, double c) {
  const Number result = product.result.number;
  const std::size_t depth = product.a.columns, stride = product.b.columns;
  if (result.isFloat()) {
    auto sum = float(c);
    for (std::size_t k = 0; k < depth; ++k) sum = float(sum + a[k] * b[k * stride]);
    return result.encode(sum);
  }
  auto sum = Bits(std::int64_t(c));
  for (std::size_t k = 0; k < depth; ++k)
    sum += Bits(std::int64_t(a[k])) * Bits(std::int64_t(b[k * stride]));
  const std::int64_t least = product.result.isSigned ? result.withSign(result.signBit()) : 0;
  if (product.saturates)
    sum = std::clamp(std::int64_t(sum), least, least + std::int64_t(result.mask()));
  return sum & result.mask();
}

}  // namespace

void Machine::scan(const Step& step, Lanes lanes) {
  const auto [kind, cluster, identity] = code_.scans[step.detail];
  cost_ += 16 * lanes.size();
  ordering_.meet(lanes);
  std::vector<Cell> cells;
  forEachCluster(
      lanes, std::min(cluster, code_.subgroupSize),
      [&, kind = kind, cluster = cluster, identity = identity](Lanes some) {
        const auto combined = [&](const Cell& left, const Cell& right) {
          return applied(step, some[0], {left, step.operation->arity == 1 ? Cell() : right});
        };
        cells.clear();
        for (const Lane lane : some) cells.push_back(registers_.cell(step.in[0], lane));
        if (kind == spv::GroupOperationInclusiveScan || kind == spv::GroupOperationExclusiveScan) {
          for (std::size_t i = 1; i < cells.size(); ++i)
            cells[i] = combined(cells[i - 1], cells[i]);
          if (kind == spv::GroupOperationExclusiveScan) cells.insert(cells.begin(), Cell{identity});
        } else {
          // By halves, as a butterfly does.
          for (std::size_t reach = 1; reach < cells.size(); reach *= 2) {
            for (std::size_t i = 0; i + reach < cells.size(); i += 2 * reach)
              cells[i] = combined(cells[i], cells[i + reach]);
          }
          std::ranges::fill(cells, cluster > code_.subgroupSize
                                       ? undefined(step, step.form.result, some[0], Origin::misuse)
                                       : Cell(cells[0]));
        }
        for (std::size_t i = 0; i < some.size(); ++i) registers_.set(step.out, some[i], cells[i]);
      });
}

void Machine::shuffle(const Step& step, Lanes lanes) {
  cost_ += 8 * lanes.size();
  ordering_.meet(lanes);
  const std::uint32_t size = code_.subgroupSize;
  forEachCluster(lanes, size, [&](Lanes subgroup) {
    for (const Lane lane : subgroup) {
      const auto [index, doubt] = registers_.cell(step.in[1], lane);
      const Bits source = lane / size * size + index;
      const bool active = !doubt && index < size &&
                          (subgroup.size() == size || std::ranges::binary_search(subgroup, source));
      Cell cell = active ? registers_.cell(step.in[0], source)
                         : undefined(step, step.form.result, lane, Origin::misuse);
      if (doubt) cell.shadow.origin = doubt.origin;
      registers_.set(step.out, lane, cell);
    }
  });
}

void Machine::cooperate(const Step& step, Lanes lanes) {
  const std::uint32_t size = code_.subgroupSize;
  forEachCluster(lanes, size, [&](Lanes subgroup) {
    const Lane first = subgroup[0];
    Lane missing = first / size * size;
    while (std::ranges::binary_search(subgroup, missing)) ++missing;
    if (subgroup.size() != size) reportDivergence(step, first, missing, "does not reach it");
    for (const Slot slot : {step.in[0], step.in[1]}) {
      const Bits* const values = registers_.values(slot);
      for (const Lane lane : subgroup) {
        if (const Shadow shadow = registers_.shadow(slot, lane))
          reportUndefined(step, lane, shadow.origin, "an address");
        if (values[lane] != values[first])
          reportDivergence(step, first, lane, "gives it another address or stride");
      }
      if (step.detail == 0 || values[first] % step.detail == 0) continue;
      report("alignment", step, first, "moves a cooperative matrix",
             fmt::format(" whose {} is no multiple of {} bytes",
                         slot == step.in[0] ? "start" : "stride", step.detail));
    }
  });
}

void Machine::multiply(const Step& step, Lanes lanes) {
  cooperate({.kind = step.kind, .line = step.line}, lanes);
  ordering_.meet(lanes);
  const Product& product = code_.products[step.detail];
  const std::size_t size = code_.subgroupSize, columns = product.c.columns;
  cost_ += lanes.size() * product.c.slots.size() * (2 * product.a.columns + 32);
  forEachCluster(lanes, size, [&](Lanes subgroup) {
    // Gives the elements, and for each row or each column the shadow of any that is undefined.
    const auto collect = [&](const Matrix& matrix, bool byRow) {
      std::vector<double> values(matrix.slots.size() * size);
      std::vector<Shadow> shadows(byRow ? matrix.rows : matrix.columns);
      for (std::size_t i = 0; i < matrix.slots.size(); ++i) {
        for (std::size_t lane = 0; lane < size; ++lane) {
          const std::size_t at = elementOf(matrix, i, lane, size);
          const auto [bits, shadow] = registers_.cell(matrix.slots[i], subgroup[lane]);
          values[at] = valueOf(matrix, bits);
          if (shadow) shadows[byRow ? at / matrix.columns : at % matrix.columns] = shadow;
        }
      }
      return std::pair(values, shadows);
    };
    const auto [a, rowShadows] = collect(product.a, true);
    const auto [b, columnShadows] = collect(product.b, false);
    for (std::size_t i = 0; i < product.c.slots.size(); ++i) {
      for (std::size_t lane = 0; lane < size; ++lane) {
        const std::size_t at = elementOf(product.c, i, lane, size), row = at / columns;
        Cell cell = registers_.cell(product.c.slots[i], subgroup[lane]);
        cell.value = dotProduct(product, &a[row * product.a.columns], &b[at % columns],
                                valueOf(product.c, cell.value));
        for (const Shadow shadow : {cell.shadow, rowShadows[row], columnShadows[at % columns]}) {
          if (shadow) cell.shadow = {allBitsOf(product.result.number), shadow.origin};
        }
        registers_.set(product.result.slots[i], subgroup[lane], cell);
      }
    }
  });
}

}  // namespace ulpine::simulator
