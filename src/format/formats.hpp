#pragma once

#include "base/lesson.hpp"
#include "format/message.hpp"

namespace keyline::format {

using WriterPtr = std::shared_ptr<const Writer>;
using MessageWriterPtr = std::shared_ptr<const MessageWriter>;

/// Describes a format. Checking, help and the JSON Schema are all made from it. The format `NAME` is defined as
/// `NAME_format`, and is listed in `meson.build`. Its functions throw `Error` for what does not suit it, and are null
/// for what it cannot do.
struct Format {
    /// What its files are made of.
    enum Records : std::uint8_t { text_lines, byte_lines, binary };

    bool has_option(std::string_view option) const;

    std::string_view name;
    /// Of the paths for which it is the default, apart by spaces.
    std::string_view extensions = {};
    /// Names from `options.hpp`, apart by spaces.
    std::string_view options = {};
    Records records = text_lines;
    std::string_view media_type = "application/octet-stream";

    // For files and streams.
    Reader (*reader)(const Options&, const Schema&) = nullptr;
    WriterPtr (*writer)(const Options&, const row::Type&) = nullptr;
    /// What all its files hold.
    row::Type (*fixed_schema)() = nullptr;
    /// What a file says that it holds. Empty if `head` is too short to tell.
    std::optional<row::Type> (*schema_in_file)(std::string_view head) = nullptr;

    // For keys and values that come whole.
    MessageReader (*message_reader)(const Options&, const Schema&, const Subject&) = nullptr;
    MessageWriterPtr (*message_writer)(const Options&, const row::Type&, const Subject&) = nullptr;
    std::optional<row::Type> (*own_schema)(const Options&, const Subject&) = nullptr;

    Lesson lesson;
};

/// In the order in which help lists them.
std::span<const Format* const> formats();

/// Throws `Error` if there is none.
const Format& format_named(std::string_view name);

}  // namespace keyline::format
