// Writes events of the Nexmark auction site as JSON Lines: nexmark_events EVENTS SEED FILE...
// The files take equal stretches of time, in order.
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/os.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace {

using Number = std::int64_t;

// Each round has one person, then three auctions, and then 46 bids.
constexpr Number round_events = 50;
constexpr Number round_auctions = 3;
constexpr Number events_per_ms = 10;
constexpr Number first_ms = 1'767'225'600'000;
constexpr Number first_id = 1000;

constexpr Number active_people = 1000;
constexpr Number open_auctions = 100;
/// An event may name a person or an auction that is up to this far from being announced.
constexpr Number lead = 10;
/// Another person or auction becomes the hot one after this many.
constexpr Number hot_spell = 100;

// The average sizes of the values, to which `extra` fills an event.
constexpr Number person_bytes = 200;
constexpr Number auction_bytes = 500;
constexpr Number bid_bytes = 100;

constexpr std::array states{"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array cities{"Tucson", "Fresno", "San Diego", "Nampa",  "Eugene",
                            "Salem",  "Tacoma", "Spokane",   "Casper", "Santa Rosa"};
constexpr std::array given_names{"Ada",   "Bruno", "Chloe", "Dev",   "Elif", "Femi",
                                 "Greta", "Hiro",  "Ines",  "Jonas", "Kim"};
constexpr std::array surnames{"Alvarez", "Brandt", "Chen", "Dubois", "Eze", "Fischer", "Gupta", "Haddad", "Ito"};
constexpr std::array hot_channels{"Apple", "Baidu", "Facebook", "Google"};
constexpr Number other_channels = 10'000;

class Site {
public:
    explicit Site(std::uint64_t seed) : random_(seed) {
        for (char& letter : filler_) letter = static_cast<char>('a' + below(26));
        for (const char* name : hot_channels) channels_.push_back({name, url()});
        for (Number i = 0; i < other_channels; ++i) {
            channels_.push_back({fmt::format("channel-{}", i), url()});
            if (below(10) != 0) channels_.back().url += fmt::format("&channel_id={}", below(Number{1} << 31));
        }
    }

    std::string event(Number number) {
        const Number round = number / round_events;
        const Number place = number % round_events;
        const Number ms = first_ms + number / events_per_ms;
        const Number newest_auction = round * round_auctions + std::min(place, round_auctions) - 1;
        if (place == 0)
            return fmt::format(R"("event_type":0,"person":{{{}}},"auction":null,"bid":null)", person(round, ms));
        if (place <= round_auctions) {
            return fmt::format(R"("event_type":1,"person":null,"auction":{{{}}},"bid":null)",
                               auction(newest_auction, round, ms));
        }
        return fmt::format(R"("event_type":2,"person":null,"auction":null,"bid":{{{}}})",
                           bid(newest_auction, round, ms));
    }

private:
    struct Channel {
        std::string name;
        std::string url;
    };

    // Each draw has a statement to itself, since the order in which arguments are evaluated is the compiler's choice.

    std::string person(Number id, Number ms) {
        std::string name = pick(given_names);
        name += fmt::format(" {}", pick(surnames));
        std::string email = words(7, '.');
        email += '@' + words(5, '-') + ".example";
        std::string card = fmt::format("{:04}", below(10'000));
        for (int group = 1; group < 4; ++group) card += fmt::format(" {:04}", below(10'000));
        const std::string_view city = pick(cities);
        const std::string_view state = pick(states);
        const std::size_t used = sizeof id + name.size() + email.size() + card.size() + city.size() + state.size();
        return fmt::format(
            R"("id":{},"name":"{}","email_address":"{}","credit_card":"{}","city":"{}","state":"{}","date_time":"{}",)"
            R"("extra":"{}")",
            first_id + id, name, email, card, city, state, time_text(ms), extra(person_bytes, used));
    }

    std::string auction(Number id, Number newest_person, Number ms) {
        const Number seller = below(4) != 0 ? hot(newest_person) : recent(newest_person, active_people);
        const Number category = 10 + below(5);
        const Number initial_bid = price();
        const Number reserve = initial_bid + price();
        // On average it lasts as long as it takes to announce as many auctions as are open.
        const Number expires = ms + 1 + below(2 * open_auctions * round_events / round_auctions / events_per_ms);
        const std::string item = words(20, ' ');
        const std::string description = words(100, ' ');
        const std::size_t used = 6 * sizeof id + item.size() + description.size();
        return fmt::format(
            R"("id":{},"item_name":"{}","description":"{}","initial_bid":{},"reserve":{},"date_time":"{}",)"
            R"("expires":"{}","seller":{},"category":{},"extra":"{}")",
            first_id + id, item, description, initial_bid, reserve, time_text(ms), time_text(expires),
            first_id + seller, category, extra(auction_bytes, used));
    }

    std::string bid(Number newest_auction, Number newest_person, Number ms) {
        const Number auction = below(2) != 0 ? hot(newest_auction) : recent(newest_auction, open_auctions + 1);
        const Number bidder = below(4) != 0 ? hot(newest_person) + 1 : recent(newest_person, active_people);
        const Number amount = price();
        constexpr Number few = hot_channels.size();
        const Channel& channel = channels_[below(2) != 0 ? below(few) : few + below(other_channels)];
        return fmt::format(
            R"("auction":{},"bidder":{},"price":{},"channel":"{}","url":"{}","date_time":"{}","extra":"{}")",
            first_id + auction, first_id + bidder, amount, channel.name, channel.url, time_text(ms),
            extra(bid_bytes, 4 * sizeof amount));
    }

    /// The standard fixes the engine's numbers, but not those of its distributions.
    Number below(Number bound) { return static_cast<Number>(random_() % bound); }

    template <std::size_t Size>
    const char* pick(const std::array<const char*, Size>& choices) {
        return choices[below(Size)];
    }

    static Number hot(Number newest) { return newest - newest % hot_spell; }

    Number recent(Number newest, Number most) {
        const Number count = std::min(newest + 1, most);
        return newest + 1 - count + below(count + lead);
    }

    /// In cents, from one dollar to a million, with each power of ten as likely as any other.
    Number price() {
        constexpr Number steps = Number{1} << 40;
        return std::llround(std::pow(10.0, 2 + 6 * static_cast<double>(below(steps)) / steps));
    }

    /// From three characters to fewer than `bound`.
    std::string words(Number bound, char gap) {
        std::string text = filler_.substr(below(filler_starts), 3);
        for (Number more = below(bound - 3); more > 0; --more)
            text += more > 1 && below(13) == 0 ? gap : static_cast<char>('a' + below(26));
        return text;
    }

    std::string url() {
        std::string text = "https://auctions.example/";
        for (int folder = 0; folder < 3; ++folder) text += words(5, '_') + '/';
        return text + "item.htm?query=1";
    }

    /// Within a fifth of what is missing.
    std::string_view extra(Number average, std::size_t used) {
        const Number missing = average - static_cast<Number>(used);
        const Number size = missing - missing / 5 + below(2 * (missing / 5));
        return std::string_view(filler_).substr(below(filler_starts), size);
    }

    static std::string time_text(Number ms) { return fmt::format("{:%F %T}.{:03}", fmt::gmtime(ms / 1000), ms % 1000); }

    static constexpr Number filler_starts = 1 << 20;

    std::mt19937_64 random_;
    std::string filler_ = std::string(filler_starts + 2 * auction_bytes, ' ');
    std::vector<Channel> channels_;
};

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 3) throw std::invalid_argument("usage: nexmark_events EVENTS SEED FILE...");
    const Number events = std::stoll(arguments[0]);
    const auto files = static_cast<Number>(arguments.size()) - 2;
    Site site(std::stoull(arguments[1]));
    for (Number file = 0, number = 0; file < files; ++file) {
        // Whole rounds, so that no two files share a millisecond.
        const Number end = file + 1 == files ? events : events / round_events * (file + 1) / files * round_events;
        auto out = fmt::output_file(arguments[2 + file], fmt::buffer_size = 1 << 20);
        for (; number < end; ++number) out.print("{{{}}}\n", site.event(number));
        out.close();
    }
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
}
