#include "connector/file_list.hpp"
#include "connector/file_reader.hpp"
#include "dataflow/graph.hpp"
#include "io/lines.hpp"
#include "io/topics.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace keyline::io {
namespace {

/// Counts the lines up to rising offsets in a piece.
class LineCounter {
public:
    std::uint64_t line_at(const connector::Piece& piece, std::size_t offset) {
        if (offset < offset_) *this = {};
        lines_ += connector::count_line_feeds(piece.text.substr(offset_, offset - offset_));
        offset_ = offset;
        return piece.line + lines_;
    }

private:
    std::size_t offset_ = 0;
    std::uint64_t lines_ = 0;
};

class FileSource final : public dataflow::Source {
public:
    FileSource(const SourceSpec& spec, const TextFormats& formats, const dataflow::SourceSetup& setup)
        : with_offsets_(spec.with_offsets),
          reader_(spec.addresses, spec.format.encoding, formats.reader, setup),
          decoding_(spec, formats, setup.shards.size()) {}

    runtime::Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override {
        return reader_.pump(shard, arrived);
    }
    void wind_down() override { reader_.wind_down(); }
    bool is_drained() override { return reader_.is_drained(); }
    bool has_ended() override { return reader_.has_ended(); }
    bool is_behind() override { return !reader_.is_at_stream(); }
    std::string save() override { return reader_.save(); }
    std::vector<runtime::FileStatus> files() const override { return reader_.files(); }

    std::shared_ptr<dataflow::Chunk> take() override {
        std::optional<connector::FileReader::Taken> taken = reader_.take();
        return taken ? std::make_shared<TextChunk>(*this, std::move(*taken)) : nullptr;
    }

    void report(Summary& summary) const override {
        reader_.report(summary);
        decoding_.report(summary);
    }

private:
    class TextChunk final : public dataflow::Chunk {
    public:
        TextChunk(FileSource& source, connector::FileReader::Taken taken)
            : source_(source), piece_(std::move(taken.piece)), file_name_(taken.file_name) {}

        std::size_t bytes() const override {
            return std::max<std::size_t>(piece_.memory->capacity(),
                                         (piece_.end.line - piece_.line) * dataflow::least_record_bytes);
        }

        Records decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) override {
            TextDecoding::Decoded decoded =
                source_.decoding_.decode(shard, piece_.text, piece_.layout.get(), piece_.memory);
            records_ = std::move(decoded.records);
            show_ = std::move(decoded.show);
            bad = std::move(decoded.bad);
            if (source_.with_offsets_)
                static_cast<row::RowColumn&>(*decoded.good.values).vectors.push_back(line_numbers(bad));
            return std::move(decoded.good);
        }

        dataflow::Origin origin(std::uint32_t index) override {
            const format::Span record = records_[index];
            const std::uint64_t line = line_of(index);
            return {fmt::format("{}:{}", file_name_, line), line,
                    show_ ? show_(index) : std::string(piece_.text.substr(record.begin, record.size))};
        }

    private:
        std::uint64_t line_of(std::uint32_t index) {
            return show_ ? piece_.line + index : lines_.line_at(piece_, records_[index].begin);
        }

        row::VectorPtr line_numbers(const std::vector<dataflow::Undecodable>& bad) {
            auto numbers = std::make_shared<row::Vector>(row::Type(row::Kind::integer), records_.size() - bad.size());
            auto number = numbers->values<std::int64_t>().begin();
            auto next_bad = bad.begin();
            for (std::uint32_t index = 0; index < records_.size(); ++index) {
                if (next_bad != bad.end() && next_bad->index == index) {
                    ++next_bad;
                } else {
                    *number++ = static_cast<std::int64_t>(line_of(index));
                }
            }
            return numbers;
        }

        FileSource& source_;
        connector::Piece piece_;
        std::string_view file_name_;
        Array<format::Span> records_;
        decltype(format::Decoded::show) show_;
        LineCounter lines_;
    };

    const bool with_offsets_;
    connector::FileReader reader_;
    TextDecoding decoding_;
};

bool may_fall_quiet(const SourceSpec& spec) {
    return std::ranges::any_of(spec.addresses, [](const std::string& address) {
        std::error_code ignored;
        return address == connector::standard_stream || std::filesystem::is_fifo(address, ignored);
    });
}

}  // namespace

detail::NodeId add_source(detail::Graph& graph, const SourceSpec& spec) {
    if (spec.addresses.empty()) throw Error("a source needs a file to read");
    for (const std::string& address : spec.addresses) check_address(address);
    if (std::ranges::any_of(spec.addresses, connector::kafka::Topic::is_address)) return add_topic_source(graph, spec);
    const bool is_standard = std::ranges::find(spec.addresses, connector::standard_stream) != spec.addresses.end();
    if (is_standard && spec.addresses.size() > 1)
        throw Error("standard input cannot be read as one of a list of files");
    const std::string definition = is_standard ? "standard input" : "files";
    if (is_standard && std::ranges::find(graph.nodes, definition, &dataflow::Node::definition) != graph.nodes.end()) {
        throw Error("only one source can read standard input; let several streams read that source");
    }
    connector::transcoder_from(spec.format.encoding);

    const auto make = [spec, formats = TextFormats(spec)](const dataflow::SourceSetup& setup) {
        return std::make_unique<FileSource>(spec, formats, setup);
    };
    return dataflow::add_node(graph, {.name = spec.name,
                                      .make_source = make,
                                      .supply = is_standard ? dataflow::Supply::passing : dataflow::Supply::fixed,
                                      .live_time = {.idle = may_fall_quiet(spec) ? spec.idle : std::nullopt},
                                      .role = dataflow::Role::source,
                                      .definition = definition});
}

void check_formats(const SourceSpec& spec) {
    if (const std::string topic = topic_of(spec.addresses.front()); topic.empty()) {
        const TextFormats checked(spec);
    } else {
        const MessageFormats checked(spec, topic);
    }
}

std::string topic_of(const std::string& address) {
    constexpr std::string_view scheme = "kafka://";
    const std::size_t slash = address.find('/', scheme.size());
    return address.starts_with(scheme) && slash != std::string::npos ? address.substr(slash + 1) : std::string();
}

bool is_socket(std::string_view address) { return address.starts_with("tcp://") || address.starts_with("http://"); }

void check_address(const std::string& address) {
    if (address.empty()) throw Error("the address is empty; give a path, or `-` for a standard stream");
    if (connector::kafka::Topic::is_address(address)) {
        connector::kafka::Topic::at(address);
        return;
    }
    const std::size_t scheme_end = address.find("://");
    if (scheme_end == std::string::npos || address.find('/') < scheme_end) return;
    throw Error(fmt::format(
        "there is no connector for {}:// addresses; give a path, a kafka:// address, or `-` for a standard stream",
        address.substr(0, scheme_end)));
}

}  // namespace keyline::io
