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
}
