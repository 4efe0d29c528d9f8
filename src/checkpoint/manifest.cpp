#include "checkpoint/manifest.hpp"

#include "state/key_group.hpp"

#include <fmt/core.h>

#include <charconv>

namespace keyline::checkpoint {
namespace {

constexpr std::string_view magic = "keyline state ";

std::uint64_t read_size(std::string_view& in) {
    const std::uint64_t size = stored::read_count(in);
    if (size > in.size()) stored::throw_malformed();
    return size;
}

/// Checks the first line and the last eight bytes, and gives what lies between.
std::string_view body_of(std::string_view bytes) {
    const std::size_t line_end = bytes.find('\n');
    int version = 0;
    if (bytes.starts_with(magic) && line_end != std::string_view::npos) {
        std::from_chars(bytes.data() + magic.size(), bytes.data() + line_end, version);
    }
    if (version > format_version) {
        throw Error(
            fmt::format("its state is in format {}, which is newer than format {} of this keyline\n  help: use the "
                        "keyline that wrote it, or a later one",
                        version, format_version));
    }
    if (version < 1 || bytes.size() < line_end + 1 + sizeof(std::uint64_t))
        throw Damaged("its manifest does not start as one");
    std::string_view checksum = bytes.substr(bytes.size() - sizeof(std::uint64_t));
    bytes.remove_suffix(checksum.size());
    if (stored::read_fixed<std::uint64_t>(checksum) != state::hash_bytes(bytes))
        throw Damaged("its manifest fails its checksum");
    return bytes.substr(line_end + 1);
}

}  // namespace

Damaged::Damaged(const std::string& how)
    : Error("the checkpoint is damaged: " + how +
            "\n  help: restore the folder from a copy, or remove it to start afresh") {}

std::string Manifest::encode() const {
    Array<char> out;
    out.append(fmt::format("{}{}\n", magic, format_version));
    stored::write_count(out, snapshot.epoch);
    stored::write_count(out, snapshot.store_epoch);
    stored::write_count(out, snapshot.is_finished ? 1 : 0);
    stored::write_count(out, snapshot.next_table);
    stored::write_count(out, snapshot.abandoned.size());
    for (const state::TableId table : snapshot.abandoned) stored::write_count(out, table);

    stored::write_count(out, snapshot.parts.size());
    for (const dataflow::Part& part : snapshot.parts) {
        stored::write_fixed(out, part.role);
        stored::write_text(out, part.name);
        stored::write_text(out, part.definition);
        stored::write_text(out, part.description);
        stored::write_count(out, part.first_table);
        stored::write_count(out, part.saved ? 1 : 0);
        if (part.saved) stored::write_text(out, *part.saved);
    }
    stored::write_count(out, files.size());
    for (const StoreFile& file : files) {
        stored::write_text(out, file.name);
        stored::write_count(out, file.size);
        stored::write_count(out, file.hash ? 1 : 0);
        if (file.hash) stored::write_fixed(out, *file.hash);
    }
    stored::write_fixed(out, state::hash_bytes(stored::view(out)));
    return std::string(stored::view(out));
}

Manifest Manifest::decode(std::string_view bytes) {
    std::string_view in = body_of(bytes);
    Manifest manifest;
    dataflow::Snapshot& snapshot = manifest.snapshot;
    snapshot.epoch = stored::read_count(in);
    snapshot.store_epoch = stored::read_count(in);
    snapshot.is_finished = stored::read_count(in) != 0;
    snapshot.next_table = static_cast<state::TableId>(stored::read_count(in));
    snapshot.abandoned.resize(read_size(in));
    for (state::TableId& table : snapshot.abandoned) table = static_cast<state::TableId>(stored::read_count(in));

    snapshot.parts.resize(read_size(in));
    for (dataflow::Part& part : snapshot.parts) {
        part.role = stored::read_fixed<dataflow::Role>(in);
        part.name = stored::read_text(in);
        part.definition = stored::read_text(in);
        part.description = stored::read_text(in);
        part.first_table = static_cast<state::TableId>(stored::read_count(in));
        if (stored::read_count(in) != 0) part.saved = stored::read_text(in);
    }
    manifest.files.resize(read_size(in));
    for (StoreFile& file : manifest.files) {
        file.name = stored::read_text(in);
        file.size = stored::read_count(in);
        if (stored::read_count(in) != 0) file.hash = stored::read_fixed<std::uint64_t>(in);
    }
    return manifest;
}

}  // namespace keyline::checkpoint
