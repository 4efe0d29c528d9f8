#pragma once

#include "io/endpoints.hpp"
#include "job/flow/shape.hpp"
#include "job/tests/test_record.hpp"

#include <deque>
#include <map>

namespace keyline::job {

/// Gives a test's records in place of a source's connector, one to a chunk, and then ends.
class GivenSource {
public:
    /// `shape` is the source's. Throws `Error`.
    GivenSource(io::SourceSpec spec, const Shape& shape);

    const std::string& name() const { return spec_.name; }
    detail::NodeId add_to(detail::Graph& graph);
    /// For the next run; null for none. Throws `Error` if a record's variables are wrong.
    void give(const YamlNode* records);
    bool has_more() const { return !messages_.empty(); }

private:
    class Reader;
    class Piece;
    struct Message {
        std::string place;
        std::optional<std::string> key;
        std::optional<std::string> value;
        bool is_line = false;  // The value is spelled in the source's own format, and not in JSON.
        Micros time = 0;
        std::int64_t offset = 0;
        std::int64_t partition = 0;
        std::string headers = "{}";
    };

    Message read(const TestRecord& record, const Message& last) const;

    io::SourceSpec spec_;
    bool has_times_;
    std::vector<std::string> variables_;
    std::deque<Message> messages_;
};

/// Keeps what a sink would write, as values.
struct KeptSink {
    /// One record: a row of a vector for each of `parts`.
    struct Record {
        std::vector<row::VectorPtr> vectors;
        std::size_t row;
    };

    /// `$value`, `$key` if the sink writes keys, and the further vectors of its input's values.
    std::vector<row::Field> parts;
    /// The order of its records depends on timing.
    bool is_interleaved = false;
    std::vector<Record> records = {};
};

/// What takes the place of a job's connectors while its tests run. It outlives the job's graph.
struct StandIns {
    detail::NodeId add_source(detail::Graph& graph, const io::SourceSpec& spec, const Shape& shape);
    /// `further` names the vectors that follow the first in the input's values.
    detail::NodeId add_sink(detail::Graph& graph, detail::NodeId input, const io::SinkSpec& spec, const Shape& shape,
                            std::vector<row::Field> further);

    /// In the order of the graph.
    std::deque<GivenSource> sources;
    std::map<std::string, KeptSink> sinks;
};

}  // namespace keyline::job
