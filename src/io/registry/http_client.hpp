#pragma once

#include <optional>
#include <string>

namespace keyline::io {

struct HttpAnswer {
    /// 0 if there was none. `body` then says why, and holds no password.
    long status = 0;
    std::string body;
};

/// A GET, or with a body a POST, that blocks for a few seconds at most. Any thread may call it. Throws `Error` if
/// libcurl is not installed.
HttpAnswer ask_http(const std::string& url, const std::string& content_type, const std::optional<std::string>& body);

/// With `%` escapes for all but letters, digits and `-._~`.
std::string url_escaped(std::string_view text);

}  // namespace keyline::io
