#pragma once

#include "format/format.hpp"

#include <functional>
#include <map>

namespace keyline::connector {

/// Bytes as they were read, with room in front for the start of a record that began in the block before.
struct Block {
    /// With room for about `bytes` in all.
    explicit Block(std::size_t bytes);

    std::string_view text() const { return stored::view(memory).substr(begin); }
    std::size_t room() const { return memory.capacity() - memory.size() - format::padding; }

    Array<char> memory;
    std::size_t begin;
    std::uint64_t line_feeds = 0;
    bool is_last = false;
};

inline constexpr std::size_t first_block_bytes = 16 << 10;

/// The size for the block that follows one whose line feeds have been counted.
std::size_t block_bytes_after(const Block& block, std::size_t most);

/// How far into a file's text its records have been taken.
struct Bookmark {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;
    std::string framer;
};

/// Whole records.
struct Piece {
    std::shared_ptr<const Array<char>> memory;
    std::string_view text;
    std::shared_ptr<const format::Layout> layout;
    std::uint64_t line = 0;  // On which the text starts; where there are no lines, its first record's number.
    Bookmark end;
};

/// Cuts the blocks of one file into pieces. Blocks may be read at once and arrive in any order, and are framed in turn.
/// It is not thread-safe.
class Cutter {
public:
    Cutter(std::string name, std::unique_ptr<format::Framer> framer, const Bookmark& from);

    /// Blocks are numbered from 0. Gives how many it has now framed. Throws `Error` if the file cannot be in its
    /// format, or has too long a record.
    std::size_t add(std::uint64_t number, Block block, const std::function<void(Piece)>& emit);
    bool has_ended() const { return has_ended_; }
    /// The start of a record whose end has not come.
    std::string_view rest() const { return rest_ ? rest_->text() : std::string_view(); }

private:
    void cut(Block block, const std::function<void(Piece)>& emit);
    format::Frame frame_of(std::string_view text) const;

    std::string name_;
    std::unique_ptr<format::Framer> framer_;
    std::uint64_t offset_;
    std::uint64_t line_;
    std::uint64_t turn_ = 0;
    std::map<std::uint64_t, Block> out_of_turn_;
    std::optional<Block> rest_;
    bool has_ended_ = false;
};

std::uint64_t count_line_feeds(std::string_view text);

}  // namespace keyline::connector
