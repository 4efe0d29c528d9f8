#include "connector/net/line_listener.hpp"

#include "connector/net/line_session.hpp"
#include "connector/net/server.hpp"

#include <deque>
#include <mutex>

namespace keyline::connector::net {
namespace {

class LineListener final : public dataflow::Source {
public:
    LineListener(const Address& address, std::shared_ptr<const format::Reader> format,
                 const dataflow::SourceSetup& setup, std::unique_ptr<TextChunks> chunks)
        : shards_(setup.shards),
          format_(std::move(format)),
          chunks_(std::move(chunks)),
          piece_bytes_(setup.chunk_bytes),
          most_ready_bytes_(2 * piece_bytes_ * shards_.size()),
          server_(address, shards_) {}

    runtime::Task<> pump(runtime::Shard& shard, const std::function<void()>& arrived) override {
        return server_.serve(shard, collectors_.emplace_back(*this, arrived));
    }

    void wind_down() override {
        is_winding_down_ = true;
        server_.wind_down();
    }
    bool is_drained() override { return server_.is_drained() && ready_bytes_ == 0; }

    std::shared_ptr<dataflow::Chunk> take() override {
        if (ready_bytes_ == 0) return nullptr;
        std::unique_lock lock(mutex_);
        PlacedPiece piece = std::move(ready_.front());
        ready_.pop_front();
        ready_bytes_ -= weight_of(piece);
        ++taken_;
        lock.unlock();
        shards_.notify_all();
        return chunks_->wrap(std::move(piece));
    }

    bool has_ended() override { return false; }
    bool is_behind() override { return ready_bytes_ != 0; }
    bool has_read_present() override { return true; }
    bool has_clients() const override { return true; }
    std::string save() override { return {}; }

    void report(Summary& summary) const override { chunks_->report(summary); }
    void measure(SourceMetrics& metrics) const override {
        metrics.lag_bytes = ready_bytes_;
        metrics.address = server_.address().text();
        metrics.connections = server_.connections();
    }

private:
    /// Joins the lines that one shard gets from its clients in one turn.
    class Collector final : public Protocol, LineTaker {
    public:
        Collector(LineListener& listener, const std::function<void()>& arrived)
            : listener_(listener), arrived_(arrived) {}

        std::unique_ptr<Session> open(Client& client) override {
            return make_line_session(client, *listener_.format_, *this);
        }
        bool has_room() const override { return listener_.ready_bytes_ < listener_.most_ready_bytes_; }
        /// Until its last piece has been taken the next one grows, or else a backlog would be of tiny chunks for good.
        bool has_news() const override {
            return !next_.passages.empty() && (listener_.taken_ >= last_piece_ || listener_.is_winding_down_);
        }
        void end_turn() override {
            if (has_news()) hand_over();
            if (std::exchange(has_handed_over_, false)) arrived_();
        }

    private:
        std::size_t portion() const override { return listener_.piece_bytes_ / 2; }

        void take(const Lines& lines) override {
            const bool is_bad = !lines.fault.empty();
            // A layout is that of one client's text.
            if (is_bad || lines.layout) hand_over();
            next_.piece.layout = lines.layout;
            next_.piece.end.line += lines.count;
            next_.fault = lines.fault;
            next_.passages.push_back({std::string(lines.peer), lines.first, text_.size()});
            text_.reserve(text_.size() + lines.text.size() + 1 + format::padding);
            text_.append(lines.text);
            if (!is_bad && !lines.text.ends_with('\n')) text_.push_back('\n');
            if (is_bad || lines.layout || text_.size() >= portion()) hand_over();
        }

        void hand_over() {
            if (next_.passages.empty()) return;
            std::fill_n(text_.end(), format::padding, '\0');
            next_.piece.memory = std::make_shared<const Array<char>>(std::exchange(text_, {}));
            next_.piece.text = stored::view(*next_.piece.memory);
            const std::lock_guard lock(listener_.mutex_);
            listener_.ready_bytes_ += weight_of(next_);
            listener_.ready_.push_back(std::exchange(next_, {}));
            last_piece_ = listener_.taken_ + listener_.ready_.size();
            has_handed_over_ = true;
        }

        LineListener& listener_;
        const std::function<void()>& arrived_;
        PlacedPiece next_;
        Array<char> text_;
        std::uint64_t last_piece_ = 0;
        bool has_handed_over_ = false;
    };

    static std::size_t weight_of(const PlacedPiece& piece) { return piece.piece.text.size() + sizeof piece; }

    const runtime::Shards& shards_;
    const std::shared_ptr<const format::Reader> format_;
    const std::unique_ptr<TextChunks> chunks_;
    const std::size_t piece_bytes_;
    const std::size_t most_ready_bytes_;

    std::mutex mutex_;
    std::deque<PlacedPiece> ready_;
    std::atomic<std::size_t> ready_bytes_ = 0;
    std::atomic<std::uint64_t> taken_ = 0;
    std::atomic<bool> is_winding_down_ = false;
    std::deque<Collector> collectors_;
    Server server_;
};

}  // namespace

std::unique_ptr<dataflow::Source> make_line_listener(const Address& address,
                                                     std::shared_ptr<const format::Reader> format,
                                                     const dataflow::SourceSetup& setup,
                                                     std::unique_ptr<TextChunks> chunks) {
    return std::make_unique<LineListener>(address, std::move(format), setup, std::move(chunks));
}

}  // namespace keyline::connector::net
