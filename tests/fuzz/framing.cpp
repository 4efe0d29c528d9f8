#include "connector/net/http_server.hpp"
#include "connector/net/line_session.hpp"
#include "format/reading.hpp"
#include "fuzz/records.hpp"
#include "fuzz/target.hpp"

#include <fmt/core.h>

#include <algorithm>

// An input is a byte that picks the reader, one that picks the cuts, and the data.
namespace keyline::fuzz {
namespace {

namespace net = connector::net;
using format::test::record_of;
using ReaderPtr = std::shared_ptr<const format::Reader>;

ReaderPtr reader_of(const format::Options& options, const row::Type& type) {
    return format::make_reader(options, {type, type, *row::Zone::named("Europe/Berlin")});
}

/// Reads the whole type, and gives only some fields.
ReaderPtr sparing_reader_of(const format::Options& options) {
    return format::make_reader(options, {wide_type(), record_of("s: string; l: [int]")});
}

const std::vector<ReaderPtr>& csv_readers() {
    static const row::Type narrow = record_of("i: int; s: string; d: decimal(12,3)");
    static const std::vector<ReaderPtr> readers{
        reader_of({.type = "csv"}, narrow),
        reader_of({.type = "csv"}, wide_type()),
        reader_of({.type = "csv", .header = false}, narrow),
        reader_of({.type = "csv", .separator = ';', .nulls = {{"-"}}, .decimal_mark = ',', .short_rows = true}, narrow),
        reader_of({.type = "csv"}, record_of("s: string")),
        reader_of({.type = "csv", .separator = '\t'}, record_of("s: string; s_2: float; column_3: date('%d.%m.%Y')")),
        sparing_reader_of({.type = "csv"}),
    };
    return readers;
}

void run_csv(std::string_view input) {
    const format::Reader& reader = *csv_readers()[take_choice(input, csv_readers().size())];
    const std::size_t cut = take_choice(input);
    for (const row::VectorPtr& rows : read_at_any_cut(reader, input, cut)) {
        require_round_trip({.type = "csv", .separator = ",;\t|"[cut % 4], .nulls = {{"NULL"}}}, *rows);
    }
}

Seeds csv_seeds() {
    const row::VectorPtr wide = format::test::rows_of(*reader_of({}, wide_type()), wide_records());
    const std::string texts[] = {
        "i,s,d\n1,a,2.5\n2,\"b,\"\"c\"\"\nd\",NA\n,,\nTotal,,2.5",
        "\xEF\xBB\xBFsep=;\r\nA title\r\n\"D\"; I ;s;\r\n1,5;2; x \r\n-;3\r\n",
        "1,a,\"1,000.5\"\r2,\"b\" c,(5)\r3,\"",
        "s\ts\t\ne\xCC\x81\t1e3\t31.01.2026\n\"\"\t#DIV/0!\t46000\n",
        "d,s,i" + std::string(70, ',') + "\n1,a,2\n3\n4,b,5,,\n",
        *file_of({.type = "csv"}, *wide),
    };
    Seeds seeds;
    for (std::size_t reader = 0; reader < csv_readers().size(); ++reader) {
        for (const std::string& text : texts) seeds.push_back(std::string{char(reader), char(reader + 4)} + text);
    }
    return seeds;
}

/// A connection whose bytes arrive a few at a time.
class ScriptedClient final : public net::Client {
public:
    std::span<char> input() override { return {bytes_.data(), bytes_.size() - format::padding}; }
    void drop(std::size_t size) override {
        require(size <= input().size(), "a session drops only what it has");
        bytes_.erase(0, size);
    }
    Input state() const override { return state_; }
    std::string peer() const override { return "peer"; }
    Array<char>& output() override { return output_; }

    void talk_to(net::Session& session, std::string_view text, std::size_t portion) {
        for (; !text.empty(); text.remove_prefix(std::min(portion, text.size()))) {
            bytes_.insert(input().size(), text.substr(0, portion));
            bytes_ = std::string(bytes_);  // The input may move between calls.
            if (session.advance() == net::Session::Wish::close) return;
        }
        state_ = Input::ended;
        session.advance();
    }

private:
    std::string bytes_ = std::string(format::padding, '"');
    Input state_ = Input::open;
    Array<char> output_;
};

struct EchoProtocol final : net::HttpProtocol {
    using HttpProtocol::HttpProtocol;

    void handle(const net::Request& request, net::Exchange exchange) override {
        heard += fmt::format("{} {} <{}>", request.method(), request.target(), request.body());
        for (std::size_t index = 0; index < request.header_count(); ++index) {
            heard += fmt::format(" {}={}", request.header(index).name, request.header(index).value);
        }
        respond(exchange, {.body = request.body()});
    }

    std::string heard;
};

std::string requests_in(std::string_view text, std::size_t portion, const net::Guard& guard) {
    EchoProtocol protocol(guard);
    ScriptedClient client;
    client.talk_to(*protocol.open(client), text, portion);
    return protocol.heard;
}

struct DescribingTaker final : net::LineTaker {
    bool has_room() const override { return true; }
    std::size_t portion() const override { return 100; }
    void take(const Lines& lines) override {
        has_fault |= !lines.fault.empty();
        if (has_fault) return;
        const std::string text = std::string(lines.text) + std::string(format::padding, '"');
        const std::string_view chunk(text.data(), lines.text.size());
        records += describe(decoder->decode(chunk, lines.layout.get(), nullptr), chunk, lines.first);
    }

    std::unique_ptr<format::Decoder> decoder;
    std::string records;
    bool has_fault = false;
};

void require_as_over_tcp(const format::Reader& reader, std::string_view text, std::size_t portion) {
    DescribingTaker taker;
    taker.decoder = reader.decoder();
    ScriptedClient client;
    client.talk_to(*net::make_line_session(client, reader, taker), text, portion);
    const Reading file = read_in_blocks(reader, text, text.size() + 1, false);
    if (!file.refusal.empty()) return;
    require(!taker.has_fault, "a connection may send what a file may hold");
    require_same(taker.records, file.records, "a connection gives what a file does");
}

const std::vector<ReaderPtr>& line_readers() {
    static const std::vector<ReaderPtr> readers{
        reader_of({}, wide_type()),
        reader_of({}, record_of("i: int; s: string")),
        sparing_reader_of({}),
        reader_of({.type = "text"}, record_of("line: string")),
        reader_of({.type = "bytes"}, record_of("data: bytes")),
        reader_of({.type = "regex", .nulls = {{"-"}}, .pattern = R"(^(?<s>\S+) (?<i>\S+)(?: \[(?<t>.+)\])?)"},
                  record_of("s: string; i: int; t: timestamp('%d/%b/%Y:%H:%M:%S %z')")),
        csv_readers().front(),
    };
    return readers;
}

void run_framing(std::string_view input) {
    const std::size_t choice = take_choice(input, line_readers().size() + 2);
    const std::size_t cut = take_choice(input);
    const std::size_t portion = 1 + cut / 2 + input.size() / 64;
    if (choice >= line_readers().size()) {
        const net::Guard guard{choice == line_readers().size() ? "" : "secret"};
        return require_same(requests_in(input, input.size(), guard), requests_in(input, portion, guard),
                            "no cut changes the requests");
    }
    const format::Reader& reader = *line_readers()[choice];
    if (cut >= 192) return require_as_over_tcp(reader, input, portion - 96);
    for (const row::VectorPtr& rows : read_at_any_cut(reader, input, cut)) require_round_trip({}, *rows);
}

Seeds framing_seeds() {
    const std::string texts[] = {
        std::string(wide_records()),
        "\xEF\xBB\xBF[\n {\"i\": 1, \"S\": \"]\\\\\"},\n {\"i\": \"2\", \"i\": 3.0}\n]\n",
        "{\r\n \"i\": 1e2,\r\n \"r\": {\"l\": []}\r\n}{\"s\": \"\\ud83d\\ude00\"}\r\n{\"i\": 1.5}",
        "host 200 [10/Oct/2026:13:55:36 -0700]\r\n\nother -\nlast",
        "i,s,d\n1,\"a\nb\",2\n",
        ("POST /a?b HTTP/1.1\r\nAuthorization: Bearer secret\r\nContent-Length: 2\r\n\r\n{}\r\n"
         "HEAD / HTTP/1.0\r\nOrigin: http://[::1]:80\r\nConnection: keep-alive\r\n\r\n"),
        ("POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
         "2;a=b\r\nab\r\n1\r\nc\r\n0\r\nLast: 1\r\n\r\nGET / HTTP/1.1\r\nConnection: close\r\n\r\n"),
    };
    Seeds seeds;
    for (std::size_t choice = 0; choice < line_readers().size() + 2; ++choice) {
        for (const std::string& text : texts) {
            for (const char cut : {'\3', '\xC4'}) seeds.push_back(std::string{char(choice), cut} + text);
        }
    }
    return seeds;
}

}  // namespace

const Target csv_target{"csv", run_csv, csv_seeds};
const Target framing_target{"framing", run_framing, framing_seeds};

}  // namespace keyline::fuzz
