// Must not compile. Each line that ends in a comment gives exactly one error, which holds the words of that comment.
#include <keyline/keyline.hpp>


namespace kl = keyline;

struct WithPointer { int count; const char* name; };
struct WithArray { int counts[4]; };
struct WithLists { std::array<kl::List<int>, 2> lists; };
struct Unnamed { int field; };
class Private { int field_ = 0; };
struct alignas(128) Aligned {};

void misuse(const kl::Job& job, const kl::Stream<int, int>& keyed, const kl::Stream<kl::NoKey, int>& unkeyed, const kl::RunningJob& running) {
    keyed.map([](std::string) { return 1; });  // must take (value) or (key, value)
    keyed.map([](int& key, int) { return ++key; });  // take the key by value or as const
    unkeyed.filter([](auto key, auto value) { return key == value; });  // unless key_by sets one first
    keyed.map([](int) {});  // use inspect or for_each
    keyed.filter([](int) {});  // must return whether the record passes
    keyed.filter_map([](int value) { return value; });  // must return a std::optional
    keyed.flat_map([](int value) { return value; });  // must return a range
    keyed.map([](int) { return std::string_view(); });  // cannot be a view
    keyed.map([](int) { return std::unique_ptr<int>(); });  // hold what cannot be copied in a std::shared_ptr
    keyed.map([](int) { return Aligned{}; });  // lower its alignas
    keyed.for_each([owned = std::unique_ptr<int>()](int) {});  // each shard gets a copy of the function
    keyed.key_by([](int) { return "text"; });  // a key must be
    keyed.with_time([](int value) { return value; });  // a time needs a unit
    keyed.merge(unkeyed);  // map them to those first
    keyed.for_each_with_state(0, [](int value, int sum) { static_cast<void>(sum + value); });  // take it as State&
    keyed.for_each_with_state(WithPointer{}, [](int, auto&) {});  // cannot hold a pointer or a view
    keyed.for_each_with_state(std::vector<std::string_view>{}, [](int, auto&) {});  // cannot hold a pointer or a view
    keyed.for_each_with_state(WithArray{}, [](int, auto&) {});  // without C arrays
    keyed.for_each_with_state(Private{}, [](int, auto&) {});  // pass a serializer and a deserializer
    keyed.for_each_with_state(kl::List<int>{}, [](int, auto&) {});  // use process
    keyed.count(std::chrono::seconds(1));  // this is no option
    keyed.flat_map_with_state(0, [](int, int&, auto&) {});  // give T as a template argument
    keyed.process<WithLists>([](int, WithLists&, kl::Context<int>&) {});  // make it a member of the state
    keyed.fold(0, [](int value) { return value; });  // must take (accumulator, value)
    keyed.fold(0, [](int sum, int value) { static_cast<void>(sum + value); });  // take it by reference
    keyed.fold(0, [](int sum, int value) { return sum + value / 2.0; });  // start from 0.0
    keyed.window(kl::tumbling(std::chrono::seconds(1))).reduce(std::plus{}, kl::ttl({}));  // leave out kl::ttl
    keyed.count().map([](auto count) { return kl::KeyValue{count, 1}; });  // call updates() first
    running.get(keyed.count().final(), 1);  // pass the table that final() was called on
    job.read<Unnamed>("in.csv");  // KEYLINE_FIELDS(Type, a, b)
    job.generate(1, [] { return 1; });  // must take the record's index
    job.source(0, [](int, kl::Outlet<int, int>&) {});  // returns kl::Task<>
    running.scan(keyed.count().final(), [](int, int) {});  // keeps no state to scan
}

using Unordered = kl::Stream<int, int, kl::Order::none>;
using Repeating = kl::Stream<int, int, kl::Order::total, kl::Delivery::at_least_once>;
using Fixed = kl::KeyedSingleton<int, int, kl::Bound::bounded_value>;

void misuse_markers(const kl::Stream<int, int>& keyed, const kl::Stream<int, int, kl::Order::per_key>& topic, const Unordered& unordered, const Repeating& repeating) {
    const auto add = [](int sum, int value) { return sum + value; };
    keyed.merge(keyed).first();  // this operator depends on the order of records
    topic.key_by(std::negate{}).latest();  // call sorted_by_time() or assume_ordered(why) first
    unordered.window(kl::counting(2));  // this operator depends on the order of records
    repeating.first();  // call deduplicate(id, horizon) or assume_exactly_once(why) first
    repeating.count();  // this operator would see repeats
    unordered.fold(0, add);  // promise kl::commutative(f)
    unordered.window(kl::tumbling({})).reduce(std::minus{});  // promise kl::commutative(f)
    unordered.for_each_with_state(0, [](int, int&) {});  // promise kl::commutative(f)
    unordered.fold_early_stop(0, [](int&, int) { return true; });  // promise kl::commutative(f)
    keyed.cogroup(keyed).fold(0, kl::commutative(add), add);  // promise kl::commutative(f)
    repeating.reduce(kl::commutative(add));  // promise kl::idempotent(f)
    repeating.process<int>([](int, int&, kl::Context<int>&) {});  // promise kl::idempotent(f)
}

void misuse_tables(const kl::Stream<int, int>& keyed, const kl::Table<int, int>& table, const Fixed& fixed, const kl::Table<std::string, int>& by_name, const kl::Stream<std::string, int>& named) {
    table.entries();  // call updates() or changes()
    table.keys();  // keys() needs a table whose values are fixed
    table.reaches(1);  // reaches needs values that only grow
    keyed.count(kl::horizon({}));  // only first and fold_early_stop take kl::horizon
    keyed.into_table();  // otherwise use latest()
    keyed.fold_early_stop(0, [](int sum, int value) { return sum + value; });  // return a bool that says whether the key is complete
    keyed.cogroup(named);  // call key_by on them first
    keyed.cogroup(keyed).fold(0, std::plus{});  // one function for each of the cogrouped streams
    table.group_by(std::negate{}).sum([](int) { return std::string(); });  // sum adds numbers
    table.group_by(std::negate{}, 0, std::plus{}, std::minus{}, kl::ttl({}));  // give kl::ttl to the table that is grouped
    keyed.join(named, kl::forever);  // both sides must have keys of one type
    keyed.join(table, kl::forever);  // for a table, use lookup
    keyed.left_join(keyed, kl::forever, [](int left, int right) { return left + right; });  // a std::optional for each side that may be missing
    keyed.map([](int) { return WithPointer{}; }).sorted_by_time();  // this operator stores its records
    keyed.lookup(by_name);  // return that from kl::on(f)
    table.join(keyed);  // call stream.lookup(table)
    table.outer_join(table, kl::on(std::negate{}));  // by foreign key, use join or left_join
    keyed.window(kl::counting(2)).late();  // leave out late()
    kl::slice(fixed, table, [](const auto& batch, const auto&) { return batch; });  // say why that is safe
    kl::slice(table, "why", [](const auto& batch) { return batch; });  // pass a table that changes after it
    kl::slice(fixed, keyed, "why", [](const auto& batch, const auto&) { return batch; });  // call latest() on a stream
    kl::slice(fixed, by_name, "why", [](const auto& batch, const auto&) { return batch; });  // use lookup_keyed_singleton
    kl::slice(fixed, "why", [](const auto&) {});  // must return a kl::Batch or another range
    keyed.map_async([](int value) { return value; });  // a coroutine that returns a kl::Task<T>
    keyed.map_async([](int) -> kl::Task<> { co_return; });  // co_return the new value
    keyed.map_async([](const long& value) -> kl::Task<long> { co_return value; });  // or as exactly their types
    keyed.map_async([](int) -> kl::Task<int> { co_await std::suspend_always(); co_return 1; });  // give it the callback() of a kl::Completion
    keyed.write_to([](int) {});  // for a plain function, use for_each
    keyed.write_to(std::unique_ptr<int>());  // pass a function that makes one
}
