#pragma once

#include "dataflow/sink.hpp"
#include "format/format.hpp"

namespace keyline::connector {

struct FileSinkSpec {
    /// `-` is standard output. A name that ends in `.gz` or `.zst` is compressed.
    std::string path;
    /// What the output starts with.
    std::string header;
    /// Written in place rather than as `PATH.partial`, made only when there is something to write, and private.
    bool is_rejects = false;
    /// If set, its `packer` is used.
    std::shared_ptr<const format::Writer> writer;
    bool has_lines = true;
};

/// A file is written exactly once: a run first cuts it back to its length at the checkpoint that the run starts from.
/// Standard output, pipes and devices cannot be cut back. Throws `Error` if the file is not as the checkpoint left it.
///
/// An endless job appends to what the file holds. It fails rather than write under another header.
std::unique_ptr<dataflow::Sink> make_file_sink(const FileSinkSpec& spec, const dataflow::SinkSetup& setup);

}  // namespace keyline::connector
