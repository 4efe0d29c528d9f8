#include "connector/file_list.hpp"
#include "connector/file_reader.hpp"
#include "dataflow/graph.hpp"
#include "io/endpoints.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

#include <algorithm>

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
    FileSource(const SourceSpec& spec, const std::shared_ptr<const format::Reader>& format,
               const dataflow::SourceSetup& setup)
        : spec_(spec),
          format_(format),
          reader_(spec.addresses, spec.format.encoding, format, setup),
          decoders_(setup.shards.size()),
          seen_(spec.schema.declared.fields().size()) {}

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
        for (std::size_t field = 0; has_records_ && field < seen_.size(); ++field) {
            if (seen_[field]) continue;
            summary.warnings.push_back(fmt::format("no record of source \"{}\" had the field \"{}\"", spec_.name,
                                                   spec_.schema.declared.fields()[field].name));
        }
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
            format::Decoded decoded = source_.decode(shard, piece_);
            records_ = std::move(decoded.records);
            for (format::BadRecord& one : decoded.bad) {
                const std::size_t culprit = one.culprit.size == 0 ? 0 : one.culprit.begin - records_[one.record].begin;
                bad.push_back({one.record,
                               {.message = std::move(one.reason),
                                .culprit_begin = culprit,
                                .culprit_size = one.culprit.size,
                                .help = std::move(one.help)}});
            }
            const std::size_t size = decoded.rows->size();
            std::vector<row::VectorPtr> vectors{std::move(decoded.rows)};
            if (source_.spec_.with_offsets) vectors.push_back(line_numbers(bad));
            return {size, std::make_unique<row::RowColumn>(std::move(vectors))};
        }

        dataflow::Origin origin(std::uint32_t index) override {
            const format::Span record = records_[index];
            const std::uint64_t line = lines_.line_at(piece_, record.begin);
            return {fmt::format("{}:{}", file_name_, line), line,
                    std::string(piece_.text.substr(record.begin, record.size))};
        }

    private:
        row::VectorPtr line_numbers(const std::vector<dataflow::Undecodable>& bad) {
            auto numbers = std::make_shared<row::Vector>(row::Type(row::Kind::integer), records_.size() - bad.size());
            auto number = numbers->values<std::int64_t>().begin();
            auto next_bad = bad.begin();
            for (std::uint32_t index = 0; index < records_.size(); ++index) {
                if (next_bad != bad.end() && next_bad->index == index) {
                    ++next_bad;
                } else {
                    *number++ = static_cast<std::int64_t>(lines_.line_at(piece_, records_[index].begin));
                }
            }
            return numbers;
        }

        FileSource& source_;
        connector::Piece piece_;
        std::string_view file_name_;
        Array<format::Span> records_;
        LineCounter lines_;
    };

    format::Decoded decode(unsigned shard, const connector::Piece& piece) {
        if (piece.text.empty()) return {row::all_null(spec_.schema.carried, 0)};
        std::unique_ptr<format::Decoder>& decoder = decoders_[shard];
        if (!decoder) decoder = format_->decoder();
        format::Decoded decoded = decoder->decode(piece.text, piece.layout.get(), piece.memory);
        const std::vector<bool> seen = decoder->fields_seen();
        for (std::size_t field = 0; field < seen.size(); ++field) {
            if (seen[field] && !seen_[field]) seen_[field] = true;
        }
        if (decoded.rows->size() != 0 && !has_records_) has_records_ = true;
        return decoded;
    }

    const SourceSpec spec_;
    const std::shared_ptr<const format::Reader> format_;
    connector::FileReader reader_;
    std::vector<std::unique_ptr<format::Decoder>> decoders_;
    std::vector<std::atomic<bool>> seen_;
    std::atomic<bool> has_records_ = false;
};

}  // namespace

detail::NodeId add_source(detail::Graph& graph, const SourceSpec& spec) {
    if (spec.addresses.empty()) throw Error("a source needs a file to read");
    for (const std::string& address : spec.addresses) check_address(address);
    const bool is_standard = std::ranges::find(spec.addresses, connector::standard_stream) != spec.addresses.end();
    if (is_standard && spec.addresses.size() > 1)
        throw Error("standard input cannot be read as one of a list of files");
    const std::string definition = is_standard ? "standard input" : "files";
    if (is_standard && std::ranges::find(graph.nodes, definition, &dataflow::Node::definition) != graph.nodes.end()) {
        throw Error("only one source can read standard input; let several streams read that source");
    }
    connector::transcoder_from(spec.format.encoding);

    const auto make = [spec,
                       format = format::make_reader(spec.format, spec.schema)](const dataflow::SourceSetup& setup) {
        return std::make_unique<FileSource>(spec, format, setup);
    };
    return dataflow::add_node(
        graph, {.name = spec.name, .make_source = make, .role = dataflow::Role::source, .definition = definition});
}

std::string topic_of(const std::string& address) {
    constexpr std::string_view scheme = "kafka://";
    const std::size_t slash = address.find('/', scheme.size());
    return address.starts_with(scheme) && slash != std::string::npos ? address.substr(slash + 1) : std::string();
}

void check_address(const std::string& address) {
    if (address.empty()) throw Error("the address is empty; give a path, or `-` for a standard stream");
    const std::size_t scheme_end = address.find("://");
    if (scheme_end == std::string::npos || address.find('/') < scheme_end) return;
    throw Error(fmt::format("there is no connector for {}:// addresses; give a path, or `-` for a standard stream",
                            address.substr(0, scheme_end)));
}

}  // namespace keyline::io
