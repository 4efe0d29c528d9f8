// How keys travel through a job, and state with a serializer of its own. It prints expected/keys_and_state.txt.
#include <keyline/keyline.hpp>

#include <cstdio>

namespace {

namespace kl = keyline;

/// A function may ignore the key, read it, or return a new one. The next function sees the last that was set.
void chain_keys(const kl::Job& job) {
    struct Coupon {
        int cents;
        int issued_on_day;
    };
    using User = std::optional<std::string>;  // Not every record has a key.
    job.from_range<kl::KeyValue<User, Coupon>>({{"ada", {500, 3}}, {std::nullopt, {200, 4}}, {"ben", {300, 9}}})
        .map([](Coupon coupon) { return Coupon{2 * coupon.cents, coupon.issued_on_day}; })
        .filter([](const User& user, const Coupon&) { return user.has_value(); })
        .map([](const User& user, const Coupon& coupon) {
            return kl::KeyValue{coupon.issued_on_day + 30, *user + " has " + std::to_string(coupon.cents)};
        })
        .map([](const std::string& credit) { return credit + " cents"; })
        .gather()
        .for_each(
            [](int expires, const std::string& credit) { std::printf("%s until day %d\n", credit.c_str(), expires); });
}

struct Purchase {
    std::string customer;
    std::string card;
    std::string store;
    std::string postcode;
    std::vector<std::string> items;
};

auto purchases(const kl::Job& job) {
    return job
        .from_range<Purchase>({{"c-1333", "4111", "north", "10115", {"tea", "jam"}},
                               {"c-2040", "5500", "south", "80331", {"rye"}},
                               {"c-7001", "3400", "north", "10115", {}}})
        .key_by(&Purchase::customer);
}

/// From the customer to the store, hiding who some of the customers are.
void rekey_purchases(const kl::Job& job) {
    purchases(job)
        .map([](const std::string& customer, Purchase purchase) {
            if (customer.ends_with("333")) purchase.customer = purchase.card = "0000";
            return kl::KeyValue{purchase.store, purchase};
        })
        .gather()
        .for_each([](const std::string& store, const Purchase& purchase) {
            std::printf("%s: %s paid with %s\n", store.c_str(), purchase.customer.c_str(), purchase.card.c_str());
        });
}

/// One record for each item, by postcode.
void expand_purchases(const kl::Job& job) {
    purchases(job)
        .flat_map([](const Purchase& purchase) {
            std::vector<kl::KeyValue<std::string, std::string>> items;
            items.reserve(purchase.items.size());
            for (const std::string& item : purchase.items) items.push_back({purchase.postcode, item});
            return items;
        })
        .gather()
        .for_each([](const std::string& postcode, const std::string& item) {
            std::printf("%s bought %s\n", postcode.c_str(), item.c_str());
        });
}

/// It has a private member, so it is not stored automatically.
class Meter {
public:
    explicit Meter(long units = 0) : units_(units) {}

    long units() const { return units_; }

private:
    long units_;
};

/// Each reading gives no, one or several results. The state goes to disk when memory is short, and to checkpoints.
void bill_each_hundred(const kl::Job& job) {
    const auto bill = [](long used, Meter& meter, kl::Emitter<long>& out) {
        for (long mark = meter.units() / 100 * 100 + 100; mark <= meter.units() + used; mark += 100) out.emit(mark);
        meter = Meter(meter.units() + used);
    };
    const auto serialize = [](const Meter& meter) { return std::to_string(meter.units()); };
    const auto deserialize = [](const std::string& text) { return Meter(std::stol(text)); };
    job.from_range<kl::KeyValue<int, long>>({{1, 60}, {2, 250}, {1, 30}, {1, 15}})
        .flat_map_with_state(Meter(), bill, serialize, deserialize)
        .name("meters")
        .gather()
        .for_each([](int meter, long mark) { std::printf("meter %d passed %ld\n", meter, mark); });
}

}  // namespace

int main() {
    for (const auto build : {chain_keys, rekey_purchases, expand_purchases, bill_each_hundred}) {
        const kl::Job job{"keys-and-state"};
        build(job);
        job.run();
    }
}
