// Cutting a call into calls of their own.
#pragma once

#include "conformance/cases/case.h"

namespace ulpine {

/// The size that leads every output, if its last rows alone give the same results.
std::optional<Rows> findRows(const Op& op);

/// Whether each row can run with none of the others.
inline bool hasIndependentRows(const Op& op) { return op.rows() && !op.rows()->earlier; }
/// Whether the operand has a part of its own for each row.
bool leadsWithRows(const Operand& operand, const Rows& rows);

/// The call of the last `count` rows of `call`, and that case.
Call lastRowsOf(Call call, const Rows& rows, std::uint64_t count);
Case lastRowsOf(const Case& whole, const Rows& rows, std::uint64_t count);

}  // namespace ulpine
