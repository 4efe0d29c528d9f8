#include "connector/file_list.hpp"
#include "connector/file_reader.hpp"
#include "connector/follow/reader.hpp"
#include "dataflow/graph.hpp"
#include "io/requests/spec.hpp"
#include "io/text/chunks.hpp"
#include "io/text/tcp.hpp"
#include "io/text/watch.hpp"
#include "io/topics/topics.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::io {
namespace {

class FileSource final : public dataflow::Source {
public:
    FileSource(const SourceSpec& spec, const TextFormats& formats, const dataflow::SourceSetup& setup)
        : reader_(spec.addresses, spec.format.encoding, formats.reader, setup),
          chunks_(make_text_chunks(spec, formats, setup.shards.size())),
          watch_(spec.format) {}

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
        if (taken) watch_.see(taken->piece, taken->file_name);
        return taken ? chunks_->wrap(
                           connector::PlacedPiece::of_file(std::move(taken->piece), std::string(taken->file_name)))
                     : nullptr;
    }

    void report(Summary& summary) const override {
        reader_.report(summary);
        chunks_->report(summary);
        watch_.report(summary);
    }

private:
    connector::FileReader reader_;
    const std::unique_ptr<connector::TextChunks> chunks_;
    TextWatch watch_;
};

/// Whether it reads a pipe, which may fall quiet and gives nothing twice.
bool reads_pipe(const SourceSpec& spec) {
    return std::ranges::any_of(spec.addresses, [](const std::string& address) {
        std::error_code ignored;
        return address == connector::standard_stream || std::filesystem::is_fifo(address, ignored);
    });
}

detail::NodeId add_followed_files(detail::Graph& graph, const SourceSpec& spec) {
    const auto make = [spec, formats = TextFormats(spec)](const dataflow::SourceSetup& setup) {
        return connector::follow::make_reader(spec.addresses,
                                              {formats.reader, spec.format.encoding,
                                               has_lines(spec.format, spec.wrapping) && spec.format.encoding.empty()},
                                              setup, make_text_chunks(spec, formats, setup.shards.size()));
    };
    return dataflow::add_node(
        graph, {.name = spec.name,
                .source = {.make = make, .supply = dataflow::Supply::endless, .live_time = {.idle = spec.idle}},
                .role = dataflow::Role::source,
                .definition = std::string(connector::follow::source_definition)});
}

}  // namespace

detail::NodeId add_source(detail::Graph& graph, const SourceSpec& spec) {
    if (spec.addresses.empty()) throw Error("a source needs a file to read");
    if (std::ranges::any_of(spec.addresses, requests::is_http)) return requests::add_source(graph, spec);
    for (const std::string& address : spec.addresses) check_address(address);
    if (spec.follows && !std::ranges::all_of(spec.addresses, is_path))
        throw Error("only files can be followed\n  help: remove `follow`");
    if (std::ranges::any_of(spec.addresses, is_tcp)) return add_tcp_source(graph, spec);
    if (std::ranges::any_of(spec.addresses, connector::kafka::Topic::is_address)) return add_topic_source(graph, spec);
    const bool is_standard = std::ranges::find(spec.addresses, connector::standard_stream) != spec.addresses.end();
    if (is_standard && spec.addresses.size() > 1)
        throw Error("standard input cannot be read as one of a list of files");
    const std::string definition = is_standard ? "standard input" : "files";
    if (is_standard && std::ranges::find(graph.nodes, definition, &dataflow::Node::definition) != graph.nodes.end()) {
        throw Error("only one source can read standard input; let several streams read that source");
    }
    connector::transcoder_from(spec.format.encoding);
    if (spec.follows) return add_followed_files(graph, spec);

    const auto make = [spec, formats = TextFormats(spec)](const dataflow::SourceSetup& setup) {
        return std::make_unique<FileSource>(spec, formats, setup);
    };
    const bool is_piped = reads_pipe(spec);
    return dataflow::add_node(graph,
                              {.name = spec.name,
                               .source = {.make = make,
                                          .supply = is_piped ? dataflow::Supply::passing : dataflow::Supply::fixed,
                                          .live_time = {.idle = is_piped ? spec.idle : std::nullopt}},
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

}  // namespace keyline::io
