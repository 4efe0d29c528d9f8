#include "format/protobuf/source_files.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::format::protobuf {

Choice stated_message(const Options& options) {
    namespace fs = std::filesystem;
    if (options.proto_file.empty()) {
        throw Error("the format protobuf needs `proto_file` and `message`, or for a topic `registry`");
    }
    // An import is named from the root of its tree of files, which is the importer's folder or one above that.
    const auto find = [&](const std::string& name) -> std::optional<std::string> {
        if (name == options.proto_file) return binary::read_schema_file(name);
        for (fs::path folder = fs::absolute(options.proto_file); folder.has_relative_path();) {
            folder = folder.parent_path();
            std::error_code ignored;
            if (fs::is_regular_file(folder / name, ignored)) return binary::read_schema_file(folder / name);
        }
        return std::nullopt;
    };
    const auto file = std::make_shared<File>(options.proto_file, find);
    return {file, &file->named(options.message)};
}

std::shared_ptr<const File> file_of(const std::vector<SchemaText>& texts) {
    return std::make_shared<File>(texts.back().name, [&](const std::string& name) {
        const auto found = std::ranges::find(texts, name, &SchemaText::name);
        return found == texts.end() ? std::nullopt : std::optional(found->text);
    });
}

}  // namespace keyline::format::protobuf
