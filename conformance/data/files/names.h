// The message for a name that is not one of the known ones.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine {

/// Levenshtein's distance, ignoring case.
std::size_t editDistance(std::string_view from, std::string_view to);

/// For files in which other programs leave keys of their own, so that not every unknown one is an
/// error: the one of `known` that `name` is a slip of the hand away from, if it is none of them.
/// That is any case and punctuation, and two letters besides.
std::optional<std::string> misspeltAs(std::string_view name, const std::vector<std::string>& known);

/// "unknown op 'sofmax'; the nearest is 'softmax'", followed by all of `known` if they are few.
std::string unknownName(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known);

/// Where `name` is in `known`. Throws InputError with `unknownName`.
std::size_t indexOfName(std::string_view kind, const std::string& name,
                        const std::vector<std::string>& known);

}  // namespace ulpine
