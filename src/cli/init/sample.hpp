#pragma once

#include "connector/cutter.hpp"

namespace keyline::cli::init {

/// The text of some files or of a stream, as far as it is quick to read. It can be read many times.
class Sample {
public:
    /// Takes the start of any stream, which may be endless. Throws `Error`.
    explicit Sample(const std::vector<std::string>& addresses);

    std::size_t files() const { return files_.size(); }
    const std::string& name(std::size_t file) const { return files_[file].name; }

    /// Of all that is read from then on. Empty for UTF-8.
    void set_encoding(std::string encoding) { encoding_ = std::move(encoding); }
    /// By a byte-order mark, or else by the first block that is not ASCII.
    std::string likely_encoding() const;

    struct Head {
        /// With padding behind it.
        std::string_view text() const { return std::string_view(padded).substr(0, padded.size() - format::padding); }

        std::string padded;
        bool is_whole = false;
    };
    /// The start of a file, without a byte-order mark.
    Head head(std::size_t file) const;

    using Visit = std::function<void(const connector::Piece& piece, const std::string& file)>;
    /// Frames the text, and says whether that was all of the input. Throws `Error`.
    bool read(const format::Reader& reader, const Visit& visit) const;

private:
    struct Input {
        std::string path;
        std::string name;
        std::uint64_t start = 0;
        std::optional<std::string> held;  // What has been taken of a stream.
        bool has_ended = true;
    };
    using Take = std::function<bool(std::string_view text)>;

    static Input open(const std::string& path);
    /// Gives block after block while `take` wants more, and says whether it came to the end.
    bool pour(const Input& input, const Take& take) const;

    std::vector<Input> files_;
    std::string encoding_;
};

}  // namespace keyline::cli::init
