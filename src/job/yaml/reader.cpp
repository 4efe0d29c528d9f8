#include "format/format.hpp"
#include "job/yaml/document.hpp"
#include "job/yaml/environment.hpp"
#include "job/yaml/traps.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <sstream>
#include <system_error>

namespace keyline::job {
namespace {

/// Of all nodes together, once aliases are expanded.
constexpr std::size_t most_tree_bytes = 32 << 20;

constexpr std::string_view quoting_help =
    "put the whole value in double quotes, or on the next line after `>-`, if it starts with a quote or a bracket or "
    "holds `: ` or ` #`";

/// Inside braces and brackets the parser ends a word at `?`, though YAML does not, and types are written `int?`. So it
/// gets this byte instead, which no UTF-8 has.
constexpr char hidden_question_mark = '\xFF';

std::string with_question_marks_hidden(std::string source) {
    for (std::size_t at = source.find('?', 1); at != std::string::npos; at = source.find('?', at + 1)) {
        if (std::string_view(" \t\n,[]{}\"'\\").find(source[at - 1]) == std::string_view::npos)
            source[at] = hidden_question_mark;
    }
    return source;
}

/// Builds the tree from the parser's events, which is what lets it see repeated entries and bound aliases.
class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(Document& document) : document_(document) {}

    void OnDocumentStart(const YAML::Mark& mark) override {
        if (std::exchange(started_, true)) {
            document_.refuse({offset(mark), 1}, "a job file holds one YAML document", "remove what follows");
        }
    }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        // The parser gives no text for a null, and for a value that is left out it marks whatever comes next.
        const std::string_view rest = std::string_view(document_.source).substr(offset(mark));
        const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,:]}"));
        const bool is_next_name = rest.substr(word.size()).starts_with(':') && !expects_name();
        if (!is_next_name && (word == "null" || word == "Null" || word == "NULL" || word == "~")) {
            return OnScalar(mark, "?", anchor, std::string(word));
        }
        add({.document = &document_, .at = offset(mark)}, anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) document_.refuse({offset(mark), 1}, "an alias cannot stand inside its anchor");
        count(found->second, open_.size(), offset(mark));
        add(found->second, YAML::NullAnchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        YamlNode node = start(YamlNode::Form::scalar, mark, tag);
        const std::string& source = document_.source;
        if (tag == "!") {
            node.quoted = source[node.at] == '"' || source[node.at] == '\'';
            node.at = node.quoted ? node.at + 1 : std::min(source.find('\n', node.at), source.size());
        }
        node.text = node.written = absl::StrReplaceAll(value, {{{&hidden_question_mark, 1}, "?"}});
        refuse_typography(node);
        if (!expects_name()) substitute(node, document_.secrets);
        count(node, open_.size(), node.at);
        add(std::move(node), anchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Form::list, mark, tag), anchor, style);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Form::map, mark, tag), anchor, style);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

    std::size_t offset(const YAML::Mark& mark) const {
        return std::min<std::size_t>(std::max(mark.pos, 0), document_.source.size());
    }

private:
    struct Open {
        YamlNode node;
        YAML::anchor_t anchor;
        bool is_flow;
        std::optional<YamlNode> name;  // Of the entry whose value comes next.
    };

    bool expects_name() const {
        return !open_.empty() && open_.back().node.form == YamlNode::Form::map && !open_.back().name;
    }

    /// Data may have a field with no name.
    bool is_in_schema() const { return open_.size() > 3 && open_[2].name && open_[2].name->text == "schema"; }

    YamlNode start(YamlNode::Form form, const YAML::Mark& mark, const std::string& tag) const {
        const std::string& source = document_.source;
        std::size_t at = offset(mark);
        if (tag != "?" && (tag != "!" || source[at] == '!')) {
            document_.refuse({at, 1}, "YAML reads this as a tag, which job files do not use",
                             "to negate a condition, write `not`; otherwise put the value in quotes");
        }
        if (source[at] == '&') at = source.find_first_not_of(" \t\n", source.find_first_of(" \t\n", at));
        return {.document = &document_, .form = form, .at = std::min(at, source.size())};
    }

    void open(YamlNode node, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
        count(node, open_.size(), node.at);
        open_.push_back({std::move(node), anchor, style == YAML::EmitterStyle::Flow});
    }

    void close() {
        Open closed = std::move(open_.back());
        open_.pop_back();
        if (closed.is_flow) refuse_split_values(closed.node);
        if (closed.node.form == YamlNode::Form::map) refuse_repeated_entries(closed.node);
        add(std::move(closed.node), closed.anchor);
    }

    void add(YamlNode node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            count(node, open_.size(), node.at);
            anchors_[anchor] = node;
        }
        if (open_.empty()) {
            document_.root = std::move(node);
        } else if (expects_name()) {
            if (node.text.empty() && !(node.quoted && is_in_schema()))
                node.refuse("an entry needs a name", std::string(quoting_help));
            open_.back().name = std::move(node);
        } else {
            if (const auto name = std::exchange(open_.back().name, std::nullopt)) {
                node.name = name->written;
                node.name_at = name->at;
            }
            open_.back().node.children.push_back(std::move(node));
        }
    }

    void count(const YamlNode& node, std::size_t depth, std::size_t at) {
        if (depth > format::most_nesting) {
            document_.refuse({at, 1}, fmt::format("this is nested more than {} deep", format::most_nesting));
        }
        tree_bytes_ += sizeof node + node.name.size() + node.written.size() + node.text.size();
        if (tree_bytes_ > most_tree_bytes) {
            document_.refuse({at, 1}, "with its aliases expanded, the job is over the limit of 32 MiB");
        }
        for (const YamlNode& child : node.children) count(child, depth + 1, at);
    }

    Document& document_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, YamlNode> anchors_;
    std::size_t tree_bytes_ = 0;
    bool started_ = false;
};

std::string read_source(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (char block[4096]; text.size() <= most_job_bytes && file.read(block, sizeof block).gcount() > 0;) {
        text.append(block, file.gcount());
    }
    if (text.size() > most_job_bytes) throw Error(path + ": a job file may be at most 1 MiB; is this one data?");
    if (!file.eof()) {
        throw Error(fmt::format("cannot read the job file {}: {}", path, std::generic_category().message(errno)));
    }
    if (text.find('\0') != std::string::npos) throw Error(path + ": this is not UTF-8 text; save the job as UTF-8");
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::string syntax_help(std::string_view source, std::size_t at) {
    const std::string_view rest = source.substr(source.substr(0, at).rfind('\n') + 1);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
        return "indent with spaces, not tabs";
    }
    if (line.find("]?") != std::string_view::npos || line.find("}?") != std::string_view::npos) {
        return "write a list that may be null in quotes, as `\"[int]?\"`; give such a record a name in `types`";
    }
    if (line.starts_with("```")) return "remove the code fence";
    if (line.find("${") != std::string_view::npos) return "inside braces or brackets, write \"${NAME}\" in quotes";
    if (RE2::PartialMatch({line.data(), line.size()}, R"(^[\s-]*\w+: +"[^"\\]*" *[^\s#,}\]])")) {
        return R"(YAML takes those quotes for its own; put the whole value in single quotes, as in '"unit price" > 0')";
    }
    return fmt::format("check the indentation; {}", quoting_help);
}

}  // namespace

std::unique_ptr<const Document> read_document(const std::string& path) {
    auto document = std::make_unique<Document>(Document{.path = path, .source = read_source(path)});
    document->root.document = document.get();
    refuse_odd_spaces(*document);
    std::istringstream stream(with_question_marks_hidden(document->source));
    TreeBuilder builder(*document);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        const std::size_t at = std::min(builder.offset(error.mark), document->source.find_last_not_of(" \t\n"));
        document->refuse({at, 1}, "this is not valid YAML: " + error.msg, syntax_help(document->source, at));
    }
    if (document->root.form == YamlNode::Form::empty)
        throw Error(path + ": the file is empty, but a job is a map of entries; `keyline init` drafts one");
    return document;
}

}  // namespace keyline::job
