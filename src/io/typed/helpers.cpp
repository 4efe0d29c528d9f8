// What the templates call so as not to compile it anew in each program.
#include "base/thrown.hpp"

#include <keyline/detail/typed/marker_checks.hpp>
#include <keyline/detail/typed/packing.hpp>
#include <keyline/detail/typed/table_node.hpp>
#include <keyline/error.hpp>

namespace keyline::detail {

void note_failure(Failures& failures, std::size_t row) {
    std::string reason;
    try {
        throw;
    } catch (const StoreFailure&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& failure) {
        reason = failure.what();
    } catch (...) {
        reason = "the function threw something that is no std::exception";
    }
    failures.push_back({static_cast<std::uint32_t>(row), std::move(reason)});
}

void fail_job(std::string_view doing) {
    Failures failures;
    note_failure(failures, 0);
    throw StoreFailure{joined({doing, ": ", failures.front().reason})};
}

void throw_error(const char* message) { throw Error(message); }

void require_reason(std::string_view why) {
    if (why.empty()) throw Error("a reason cannot be empty; say why this is safe");
}

std::string read_key_text(std::string_view& in) {
    Array<char> text;
    ordered::read_text(in, text);
    return std::string(stored::view(text));
}

std::string joined(std::initializer_list<std::string_view> parts) {
    std::string text;
    for (const std::string_view part : parts) text += part;
    return text;
}

StateSpec state_spec(const StateType* owned, bool word_keys, const std::string& key, const std::string& state) {
    std::shared_ptr<const StateType> type(owned);
    return {std::move(type), word_keys, state + " by " + key, {}};
}

}  // namespace keyline::detail
