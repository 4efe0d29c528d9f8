#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace keyline::job {

inline constexpr std::size_t most_job_bytes = 1 << 20;

struct Document;

/// A range of bytes.
struct Extent {
    std::size_t begin = 0;
    std::size_t size = 0;

    std::size_t end() const { return begin + size; }
};

/// One `${...}` in a value.
struct Substitution {
    Extent written;
    Extent replaced;
    /// The variable's name, if the text came from the environment and not from a default.
    std::string variable;
};

/// A piece of a job file, which knows where it stands.
struct YamlNode {
    enum class Form : std::uint8_t { empty, scalar, list, map };

    const Document* document = nullptr;
    Form form = Form::empty;
    std::size_t at = 0;  // Where a scalar's text or a collection starts in the document.
    std::string name;    // If it is an entry of a map.
    std::size_t name_at = 0;
    std::string written;  // A scalar as YAML reads it.
    std::string text;     // The same, with each `${...}` replaced.
    std::vector<Substitution> substitutions;
    bool quoted = false;
    std::vector<YamlNode> children;

    const YamlNode* find(std::string_view entry) const;
    /// Of its entries.
    std::vector<std::string> names() const;
    /// The items of a list, or else the node itself.
    std::vector<const YamlNode*> one_or_many() const;

    /// These throw an `Error` that underlines the value, a part of `text`, or the entry's name.
    [[noreturn]] void refuse(const std::string& message, const std::string& help = {}) const;
    [[noreturn]] void refuse_part(Extent part, const std::string& message, const std::string& help = {}) const;
    [[noreturn]] void refuse_name(const std::string& message, const std::string& help = {}) const;

    /// `file:line`, of its name if it has one.
    std::string place() const;
};

/// A value from the environment, which no message may show.
struct Secret {
    std::string variable;
    std::string value;
};

/// A job file. Its nodes point back at it, so it stays where it is made.
struct Document {
    std::string path;
    std::string source;
    std::vector<Secret> secrets;
    YamlNode root;

    [[noreturn]] void refuse(Extent culprit, const std::string& message, const std::string& help = {}) const;
    std::size_t line_of(std::size_t offset) const;
};

/// Throws `Error` if the file cannot be read, is not YAML, or falls into one of YAML's traps.
std::unique_ptr<const Document> read_document(const std::string& path);

/// "did you mean ...?" if one of `names` is close to `typed`, else all of them after `lead`.
std::string suggest(std::string_view typed, const std::vector<std::string>& names, std::string_view lead);

}  // namespace keyline::job
