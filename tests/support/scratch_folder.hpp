#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace keyline::testing {

/// A real folder that goes when this does.
class ScratchFolder {
public:
    ScratchFolder() {
        if (mkdtemp(path_.data()) == nullptr) std::abort();
        path_ += "/";
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() { std::filesystem::remove_all(path_); }

    std::string path(const std::string& name = "") const { return path_ + name; }
    void write(const std::string& name, const std::string& text) const { std::ofstream(path(name)) << text; }
    std::optional<std::string> read(const std::string& name) const {
        const std::ifstream file(path(name));
        if (!file) return std::nullopt;
        std::ostringstream text;
        text << file.rdbuf();
        return text.str();
    }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "keyline-test-XXXXXX";
};

}  // namespace keyline::testing
