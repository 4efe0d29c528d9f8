#pragma once

#include "format/formats.hpp"

namespace keyline::format {

WriterPtr csv_writer(const Options& options, const row::Type& type);
MessageWriterPtr csv_message_writer(const Options& options, const row::Type& type, const Subject& subject);

}  // namespace keyline::format
