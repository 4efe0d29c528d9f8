#include "io/file_schema.hpp"

#include "connector/file_list.hpp"
#include "connector/filter.hpp"
#include "format/formats.hpp"
#include "io/endpoints.hpp"

#include <fmt/core.h>

#include <fstream>

namespace keyline::io {
namespace {

constexpr std::size_t read_bytes = 64 << 10;

row::Type read_header(const format::Format& format, const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error("it cannot be opened");
    const std::unique_ptr<connector::Filter> filter = connector::decompressor_for(path);
    Array<char> head;
    for (std::string buffer(read_bytes, '\0'); file;) {
        file.read(buffer.data(), std::ssize(buffer));
        std::string_view in(buffer.data(), file.gcount());
        for (std::size_t before = SIZE_MAX; !in.empty() || before != head.size();) {
            before = head.size();
            filter ? filter->run(in, !file, head, read_bytes) : head.append(std::exchange(in, {}));
            if (auto type = format.schema_in_file(stored::view(head))) return *type;
            if (head.size() > format::most_record_bytes) throw Error("its header is over the limit of 64 MiB");
        }
    }
    throw Error("it ends before its header does");
}

}  // namespace

std::optional<row::Type> type_in_file(const format::Options& options, const std::vector<std::string>& addresses) {
    const format::Format& format = format::format_named(options.type);
    if (format.schema_in_file == nullptr || addresses.front() == connector::standard_stream ||
        is_socket(addresses.front()))
        return std::nullopt;
    runtime::FileSystem& files = runtime::real_file_system();
    const std::string path = connector::list_files(files, addresses).front();
    if (const auto status = files.status(path); status && status->kind == runtime::FileStatus::Kind::stream) {
        return std::nullopt;
    }
    try {
        return read_header(format, path);
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", path, error.what()));
    }
}

}  // namespace keyline::io
