#pragma once

#include "row/vector.hpp"

/// Between values and the headers of messages, which are each a `kafka::Header`.
namespace keyline::io {

/// For each message a JSON object, with the last value of each name that is not `hidden` as text or null. Bytes that
/// are not UTF-8 become characters of private use, which `as_headers` turns back.
row::VectorPtr headers_as_json(std::span<const std::string_view> headers,
                               std::span<const std::string_view> hidden = {});

/// A row of headers for each record or JSON object: strings and bytes as they are, and other values as their text.
/// JSON that is neither an object nor null is a failure.
ByteRows as_headers(const row::Vector& values, Failures& failures);

}  // namespace keyline::io
