#include "connector/net/line_session.hpp"

#include "connector/cutter.hpp"

namespace keyline::connector::net {
namespace {

/// What is set aside of a record that is too long.
constexpr std::size_t shown_start_bytes = 1024;

class LineSession final : public Session {
public:
    LineSession(Client& client, const format::Reader& format, LineTaker& taker)
        : client_(client), peer_(client.peer()), format_(format), taker_(taker), framer_(format.framer()) {}

    Wish advance() override {
        if (is_skipping_) skip_line();
        while (offered_ < input().size() || (offered_ != 0 && client_.state() != Client::Input::open)) {
            if (!taker_.has_room()) return Wish::room;
            frame();
            if (is_skipping_) skip_line();
        }
        return Wish::input;
    }

private:
    std::string_view input() const { return {client_.input().data(), client_.input().size()}; }

    void frame() {
        const bool has_offered_all = offered_ == input().size();
        if (has_offered_all && client_.state() == Client::Input::cut)
            return set_aside(offered_, "the connection was cut before this line had ended");
        offered_ = std::min({input().size(), offered_ + taker_.portion(), format::most_record_bytes + 1});
        const std::string_view text = input().substr(0, offered_);
        format::Frame frame;
        try {
            frame = framer_->cut(text, has_offered_all);
        } catch (const Error& error) {
            const std::size_t last_end = has_offered_all ? std::string_view::npos : text.rfind('\n');
            return set_aside(last_end == std::string_view::npos ? offered_ : last_end + 1,
                             std::string("the input cannot be read: ") + error.what());
        }
        if (frame.end == 0 && offered_ > format::most_record_bytes) {
            is_skipping_ = true;
            taker_.take({peer_, text.substr(0, shown_start_bytes), line_, 1, nullptr,
                         "this record is over the limit of 64 MiB, and only its start is kept"});
            line_ += count_line_feeds(text);
            return start_over(offered_);
        }
        const std::string_view records = text.substr(frame.begin, frame.end - frame.begin);
        const std::uint64_t first = line_ + count_line_feeds(text.substr(0, frame.begin));
        line_ = first + count_line_feeds(records);
        if (!records.empty()) taker_.take({peer_, records, first, line_ - first, std::move(frame.layout)});
        client_.drop(frame.end);
        offered_ -= frame.end;
    }

    void set_aside(std::size_t size, const std::string& fault) {
        const std::string_view text = input().substr(0, size);
        taker_.take({peer_, text, line_, 1, nullptr, fault});
        line_ += count_line_feeds(text);
        start_over(size);
    }

    /// The new framer knows what the old one had learnt from whole records, such as a header.
    void start_over(std::size_t dropped) {
        const std::string learnt = framer_->save();
        framer_ = format_.framer();
        framer_->restore(learnt);
        client_.drop(dropped);
        offered_ = 0;
    }

    void skip_line() {
        const std::size_t end = input().find('\n');
        is_skipping_ = end == std::string_view::npos;
        client_.drop(is_skipping_ ? input().size() : end + 1);
        line_ += is_skipping_ ? 0 : 1;
    }

    Client& client_;
    const std::string peer_;
    const format::Reader& format_;
    LineTaker& taker_;
    std::unique_ptr<format::Framer> framer_;
    /// How much of the input the framer has seen without finding the end of a record.
    std::size_t offered_ = 0;
    std::uint64_t line_ = 1;
    bool is_skipping_ = false;
};

}  // namespace

std::unique_ptr<Session> make_line_session(Client& client, const format::Reader& format, LineTaker& taker) {
    return std::make_unique<LineSession>(client, format, taker);
}

}  // namespace keyline::connector::net
