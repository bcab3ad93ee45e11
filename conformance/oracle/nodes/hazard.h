#pragma once

namespace ulpine {

/// Which inputs are hard for a node. cases/ finds the operands that they go into, and fills them.
enum class Hazard {
  attention,  ///< Scores that are sums of products, and then logits.
  logits,     ///< Rows with few live entries, large offsets, and a maximum that keeps rising.
  squares,    ///< Rows with a large mean, a few spikes, or a norm near eps.
  terms,      ///< Whole numbers, whose sums are exact, and rows with few terms.
  ranks,      ///< Ties, near ties, and the best in telling places.
  factors,    ///< Rows whose product stays in range.
  angle,      ///< A model's frequencies, and those that make an angle exact.
  curve,      ///< The whole of a function's curve, and where formulas for it overflow or switch.
  threshold,  ///< Each side of a comparison.
  opposed     ///< Terms that nearly cancel.
};

}  // namespace ulpine
