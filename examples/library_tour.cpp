// The examples of docs/library.md. Run it in this folder; it prints expected/library_tour.txt.
#include <keyline/keyline.hpp>

#include <cinttypes>
#include <cstdio>
#include <memory>
#include <set>

namespace {

namespace kl = keyline;
using namespace std::chrono_literals;

struct Visit {
    std::string user;
    std::string page;
    kl::Time at;
    std::optional<int> rating;
};
KEYLINE_FIELDS(Visit, user, page, at, rating)

using Visits = kl::Stream<std::string, Visit>;

Visits read_visits(const kl::Job& job) {
    return job.read<std::string, Visit>("data/visits.csv", {.key = "user"}).with_time(&Visit::at, 5s);
}

void ratings(const Visits& visits) {
    visits
        .filter_map([](const Visit& visit) { return visit.rating; })                          // The key stays.
        .map([](const std::string& user, int rating) { return kl::KeyValue{rating, user}; })  // A new key.
        .gather()
        .for_each([](int rating, const std::string& user) { std::printf("%s gave %d\n", user.c_str(), rating); });
}

void first_visits(const Visits& visits) {
    const auto is_new = [](const Visit& visit, std::set<std::string>& seen) { return seen.insert(visit.page).second; };
    visits.filter_with_state(std::set<std::string>{}, is_new, kl::ttl(24h)).name("pages-seen").write("-");
}

void trails(const Visits& visits) {
    using Trail = std::shared_ptr<const std::string>;
    const auto extend = [](const Visit& visit, Trail& trail, kl::Emitter<std::string>& out) {
        trail = std::make_shared<const std::string>(*trail + visit.page);
        if (visit.page == "/pay") out.emit(*trail);
    };
    const auto serialize = [](const Trail& trail) { return *trail; };
    const auto deserialize = [](std::string_view bytes) { return std::make_shared<const std::string>(bytes); };
    visits.flat_map_with_state(deserialize(""), extend, serialize, deserialize).write("-", {.key = "user"});
}

void visits_per_minute(const Visits& visits) {
    visits.key_by(&Visit::page).window(kl::tumbling(1min)).count().write("-", {.type = "csv", .key = "page"});
}

void sessions(const Visits& visits) {
    struct Session {
        kl::Time ends;
        kl::List<std::string> pages;
    };
    const auto on_visit = [](const Visit& visit, Session& session, kl::Context<std::string>& context) {
        context.cancel_timer(session.ends);
        session.ends = std::max(session.ends, visit.at + 30s);
        context.set_timer(session.ends);
        session.pages.push_back(visit.page);
    };
    const auto on_quiet = [](kl::Time, Session& session, kl::Context<std::string>& context) {
        context.emit(session.pages.front() + " to " + session.pages.back());
        context.erase();
    };
    visits.process<Session>(on_visit, kl::on_timer(on_quiet)).write("-", {.key = "user"});
}

void totals(const Visits& visits) {
    const auto add_rating = [](int& sum, const Visit& visit) { sum += visit.rating.value_or(0); };
    visits.fold(0, add_rating, kl::commutative(std::plus{})).final().updates().write("-", {.key = "user"});
}

void look_up() {
    const kl::Job job{"visit-counts"};
    const kl::Table<std::string, std::uint64_t> counts = read_visits(job).count();
    kl::RunningJob running = job.start();
    running.wait();
    std::printf("ada came %" PRIu64 " times\n", running.get(counts, "ada").value_or(0));
}

}  // namespace

int main() {
    for (const auto build : {ratings, first_visits, trails, visits_per_minute, sessions, totals}) {
        const kl::Job job{"tour"};
        build(read_visits(job));
        job.run();
        std::fflush(stdout);
    }
    look_up();
}
