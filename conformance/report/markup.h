// Users' text, made safe to put in a page.
#pragma once

#include <string>
#include <string_view>

namespace ulpine {

/// For HTML and XML, in content or in a quoted attribute. Bytes that XML forbids become U+FFFD.
std::string escapeXml(std::string_view text);
/// For a line or a table cell of Markdown.
std::string escapeMarkdown(std::string_view text);

}  // namespace ulpine
