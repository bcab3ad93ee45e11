#include "conformance/cases/rows.h"

#include <algorithm>

#include "conformance/cases/draft.h"
#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"

namespace ulpine {
namespace {

bool mentions(const Syntax& tree, std::size_t size) {
  return anyPart(tree, [&](const Syntax& part) {
    return part.kind == Syntax::Kind::size && part.id == int(size);
  });
}

/// Whether each operand of the last rows is the end of the whole one.
bool hasTheShapes(const Op& op, const Rows& rows) {
  return std::ranges::all_of(op.operands, [&](const Operand& operand) {
    const bool leads = leadsWithRows(operand, rows);
    const auto staysAsItIs = [&](const Syntax& extent) {
      return !mentions(extent, rows.size)
                 ? !rows.earlier || !mentions(extent, *rows.earlier)
                 : rows.earlier && mentions(extent, *rows.earlier) && extent.is(Operator::add);
    };
    return (leads || !operand.isWritten()) &&
           std::all_of(operand.extents.begin() + leads, operand.extents.end(), staysAsItIs);
  });
}

/// The formula may mix rows in ways that its shapes do not show, so the oracle is asked.
bool givesTheSame(const Op& op, const Rows& rows) {
  constexpr double mostWork = 0x1p20;
  Sizes sizes;
  for (const Size& size : op.sizes) sizes.push_back(std::min(size.least + 2, size.most));
  sizes[rows.size] = 5;
  op.reconcile(sizes);
  const std::size_t plain = op.unitFamily();
  if (!op.admits(sizes) || op.work(sizes) > mostWork) return false;
  for (std::uint64_t count = 1; count < sizes[rows.size] && count < 4; ++count) {
    const Case whole = makeCase(op, Type::f32, Domain(Type::f32, {}), {sizes, plain, count, count});
    if (!op.admits(lastRowsOf(whole.call, rows, count).sizes)) return false;
    const Expectation all = whole.expect({}), last = lastRowsOf(whole, rows, count).expect({});
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto same = [](const Estimate& a, const Estimate& b) {
        return a.value == b.value || !a.judged();
      };
      if (last[i].elements.empty() ||
          !std::ranges::equal(std::span(all[i].elements).last(last[i].elements.size()),
                              last[i].elements, same))
        return false;
    }
  }
  return true;
}

}  // namespace

bool leadsWithRows(const Operand& operand, const Rows& rows) {
  return operand.extents.front().kind == Syntax::Kind::size &&
         operand.extents.front().id == int(rows.size);
}

std::optional<Rows> findRows(const Op& op) {
  const Syntax& leading = std::ranges::find_if(op.operands, &Operand::isWritten)->extents.front();
  if (leading.kind != Syntax::Kind::size) return std::nullopt;
  std::vector<Rows> guesses{{std::size_t(leading.id)}};
  for (std::size_t size = 0; size < op.sizes.size(); ++size) {
    if (!op.sizes[size].isExtent) guesses.push_back({std::size_t(leading.id), size});
  }
  for (const Rows& rows : guesses) {
    try {
      if (hasTheShapes(op, rows) && givesTheSame(op, rows)) return rows;
    } catch (const InputError&) {
      continue;  // An index of the last rows points into the others.
    }
  }
  return std::nullopt;
}

Call lastRowsOf(Call call, const Rows& rows, std::uint64_t count) {
  if (rows.earlier) call.sizes[*rows.earlier] += call.sizes[rows.size] - count;
  call.sizes[rows.size] = count;
  return call;
}

Case lastRowsOf(const Case& whole, const Rows& rows, std::uint64_t count) {
  Case last(*whole.op, lastRowsOf(whole.call, rows, count));
  last.family = whole.family;
  last.inputs = whole.inputs;
  for (std::size_t i = 0; i < last.operands.size(); ++i) {
    const auto part = last.operands[i].editBytes();
    copyBytes(whole.operands[i].bytes().last(part.size()), part.data());
  }
  return last;
}

}  // namespace ulpine
