#pragma once

#include "format/message.hpp"

namespace keyline::format {

/// Respells the keys of type `json` that a decoder gives, so that equal values have equal text: members are sorted, and
/// needless escapes and zeros after a decimal point are dropped.
std::unique_ptr<MessageDecoder> with_one_spelling(std::unique_ptr<MessageDecoder> keys);

}  // namespace keyline::format
