#include "io/requests/port.hpp"

#include "connector/filter.hpp"
#include "connector/kafka/messages.hpp"
#include "connector/net/http_server.hpp"
#include "io/requests/source.hpp"
#include "row/json_writer.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::io::requests {
namespace {

namespace net = connector::net;

class Exchanges final : public Callers {
public:
    Exchanges(net::HttpProtocol& http, bool is_service) : http_(http), is_service_(is_service) {}

    void add(net::Exchange exchange) { exchanges_.push_back(exchange); }
    void turn_away() {
        for (const net::Exchange exchange : exchanges_)
            http_.refuse(exchange, 503, "the job is stopping, and has not taken this request");
    }

    void reply(std::size_t request, const Replies& replies, std::uint32_t row) override {
        const int status = replies.statuses.empty() ? 200 : replies.statuses[row];
        const bool has_body = status != 204 && status != 205 && status != 304;
        http_.respond(exchanges_[request], {status, has_body ? replies.bodies[row] : "", replies.content_type});
    }

    void tell(std::size_t request, const Verdict& verdict) override {
        const net::Exchange exchange = exchanges_[request];
        switch (verdict.kind) {
            case Verdict::Kind::accepted: return accept(exchange, verdict);
            case Verdict::Kind::dropped:
                return is_service_ ? http_.refuse(exchange, 422, verdict.text()) : http_.respond(exchange, {204});
            case Verdict::Kind::failed: return http_.refuse(exchange, 400, verdict.text());
            case Verdict::Kind::timed_out:
            case Verdict::Kind::stopped: return http_.refuse(exchange, 504, verdict.text());
        }
    }

private:
    void accept(net::Exchange exchange, const Verdict& verdict) {
        Array<char> body;
        body.append(fmt::format("{{\"accepted\":{}", verdict.records - verdict.rejected));
        if (verdict.rejected != 0) {
            body.append(fmt::format(",\"rejected\":{},\"reason\":", verdict.rejected));
            row::write_json_string(as_utf8(verdict.reason), body);
        }
        body.append(std::string_view("}\n"));
        http_.respond(exchange, {200, stored::view(body)});
    }

    net::HttpProtocol& http_;
    bool is_service_;
    Array<net::Exchange> exchanges_;
};

/// Stops a little beyond the limit of a body.
Array<char> filtered_body(connector::Filter& filter, std::string_view body) {
    Array<char> out;
    while (out.size() <= net::most_body_bytes && filter.run_some(body, true, out)) {
    }
    return out;
}

void write_request_headers(const net::Request& request, ByteRows& out) {
    std::string name;
    for (std::size_t index = 0; index < request.header_count(); ++index) {
        const net::Request::Header header = request.header(index);
        name = header.name;
        absl::AsciiStrToLower(&name);
        if (name != "authorization" && name != "proxy-authorization")
            connector::kafka::Header{name, header.value}.write(out.bytes());
    }
    out.end_row();
}

}  // namespace

/// One shard's part. The requests of a turn for one source are one parcel.
class Port::Front final : public net::HttpProtocol {
public:
    Front(const Port& port, runtime::Shard& shard) : HttpProtocol(port.guard_), shard_(shard) {
        for (Source* source : port.sources_) trays_.push_back({source});
    }

    bool has_room() const override {
        return std::ranges::all_of(
            trays_, [](const Tray& tray) { return tray.source->has_room() || tray.source->is_stopping(); });
    }

    void handle(const net::Request& request, net::Exchange exchange) override {
        const std::string_view path = request.path();
        const auto tray =
            std::ranges::find_if(trays_, [&](const Tray& one) { return one.source->spec().route->path == path; });
        if (tray == trays_.end()) return refuse(exchange, 404, "no source has this path");
        if (request.method() != "POST") return refuse(exchange, 405, "send records with POST", "Allow: POST\r\n");
        const std::string_view coding = request.header("content-encoding");
        if (coding.empty() && tray->source->spec().source.format.encoding.empty()) {
            add(*tray, request, request.body(), exchange);
        } else {
            add_converted(*tray, request, absl::AsciiStrToLower(std::string(coding)), exchange);
        }
    }

    bool has_news() const override { return std::ranges::any_of(trays_, &Tray::is_ready); }
    void end_turn() override {
        for (Tray& tray : trays_) {
            if (tray.is_ready()) hand_over(tray);
        }
    }

private:
    struct Tray {
        /// Until its last parcel has been taken the next one grows, or else a backlog would be of tiny chunks for good.
        bool is_ready() const { return parcel && (source->has_taken(last_chunks) || source->is_stopping()); }

        Source* source;
        std::shared_ptr<Parcel> parcel;
        std::unique_ptr<Exchanges> callers;
        std::uint64_t last_chunks = 0;
    };

    void add_converted(Tray& tray, const net::Request& request, const std::string& coding, net::Exchange exchange) {
        const auto decompressor = connector::decompressor_for(coding == "gzip"   ? ".gz"
                                                              : coding == "zstd" ? ".zst"
                                                                                 : "");
        if (!decompressor && !coding.empty() && coding != "identity")
            return refuse(exchange, 415, "a body is plain, or has the Content-Encoding gzip or zstd");
        const auto transcoder = connector::transcoder_from(tray.source->spec().source.format.encoding);
        Array<char> converted;
        std::string_view body = request.body();
        try {
            for (connector::Filter* filter : {decompressor.get(), transcoder.get()}) {
                if (filter == nullptr) continue;
                converted = filtered_body(*filter, body);
                body = stored::view(converted);
                if (body.size() > net::most_body_bytes)
                    return refuse(exchange, 413, "the body unpacks to over the limit of 64MiB");
            }
        } catch (const Error& error) {
            return refuse(exchange, 400, fmt::format("the body cannot be read: {}", error.what()));
        }
        add(tray, request, body, exchange);
    }

    void add(Tray& tray, const net::Request& request, std::string_view body, net::Exchange exchange) {
        const Spec& spec = tray.source->spec();
        // A large body goes alone, so that a bad one beside it does not have it checked twice.
        if (body.size() >= Parcel::piece_bytes) hand_over(tray);
        if (!tray.parcel) {
            tray.parcel = std::make_shared<Parcel>();
            tray.callers = std::make_unique<Exchanges>(*this, spec.calls != nullptr);
        }
        Parcel& parcel = *tray.parcel;
        parcel.add_body(body);
        if (spec.source.with_headers) write_request_headers(request, parcel.headers);
        tray.callers->add(exchange);
        if (parcel.bodies.joined().size() + parcel.headers.joined().size() >= Parcel::piece_bytes ||
            parcel.size() == batch_rows)
            hand_over(tray);
    }

    void hand_over(Tray& tray) {
        if (!tray.parcel) return;
        if (tray.source->is_stopping()) {
            tray.parcel.reset();
            return tray.callers->turn_away();
        }
        tray.source->admit(shard_, std::exchange(tray.parcel, nullptr), std::move(tray.callers));
        tray.last_chunks = tray.source->chunks_queued();
    }

    runtime::Shard& shard_;
    std::vector<Tray> trays_;
};

Port::Port(const Route& route, const runtime::Shards& shards) : guard_(route.guard), server_(route.listener, shards) {}

Port::~Port() = default;

runtime::Task<> Port::serve(runtime::Shard& shard) {
    return server_.serve(shard, *fronts_.emplace_back(std::make_unique<Front>(*this, shard)));
}

}  // namespace keyline::io::requests
