#include "row/key.hpp"

#include "row/words.hpp"
#include "row/zone.hpp"

namespace keyline::row {
namespace {

void write_wide(Int128 value, Array<char>& out) {
    ordered::write_word(out, ordered::from_signed(static_cast<std::int64_t>(value >> 64)));
    ordered::write_word(out, static_cast<std::uint64_t>(value));
}

void write_present_word(std::uint64_t word, Array<char>& out) {
    char* const first = out.extend(1 + sizeof word);
    *first = ordered::present;
    word = __builtin_bswap64(word);
    std::memcpy(first + 1, &word, sizeof word);
}

[[gnu::always_inline]] inline void write_present_text(std::string_view text, Array<char>& out) {
    if (words::any_of(text, [](words::Word word) { return words::any_below(word, 2); })) [[unlikely]] {
        out.push_back(ordered::present);
        return ordered::write_text(out, text);
    }
    char* const first = out.extend(text.size() + 2);
    *first = ordered::present;
    if (!text.empty()) detail::copy_bytes(first + 1, text.data(), text.size());
    first[text.size() + 1] = 0;
}

Int128 read_wide(std::string_view& in) {
    const Int128 high = ordered::to_signed(ordered::read_word(in));
    return high * (Int128{1} << 64) + ordered::read_word(in);
}

// Intervals compare by their length with months of 30 days, so that is all their key holds.

constexpr Int128 micros_per_month = 30 * Int128{micros_per_day};

/// Builds a vector of one type from keys, one at a time.
class KeyReader {
public:
    explicit KeyReader(const Type& type) : out_(std::make_shared<Vector>(type, 0)) {
        if (type.kind() == Kind::list) children_.emplace_back(type.element());
        for (const Field& field : type.fields()) children_.emplace_back(field.type);
    }

    void read(std::string_view& in) {
        if (ordered::read_tag(in) == ordered::absent) return add_null();
        out_->resize(++size_);
        switch (out_->type().kind()) {
            case Kind::null: break;
            case Kind::boolean: return set(static_cast<std::uint8_t>(ordered::read_tag(in)));
            case Kind::integer:
            case Kind::date:
            case Kind::timestamp: return set(ordered::to_signed(ordered::read_word(in)));
            case Kind::floating: return set(ordered::to_float(ordered::read_word(in)));
            case Kind::decimal: return set(read_wide(in));
            case Kind::string:
            case Kind::bytes:
            case Kind::json:
                text_.clear();
                ordered::read_text(in, text_);
                return set(out_->arena().copy({text_.data(), text_.size()}));
            case Kind::interval: {
                const Int128 micros = read_wide(in);
                return set(Interval{static_cast<std::int32_t>(micros / micros_per_month),
                                    static_cast<std::int32_t>(micros % micros_per_month / Int128{micros_per_day}),
                                    static_cast<std::int64_t>(micros % Int128{micros_per_day})});
            }
            case Kind::list: {
                KeyReader& elements = children_.front();
                const std::uint32_t begin = elements.size_;
                while (in.front() != ordered::list_end) elements.read(in);
                in.remove_prefix(1);
                return set(ListRange{begin, elements.size_ - begin});
            }
            case Kind::record:
                for (KeyReader& field : children_) field.read(in);
        }
    }

    VectorPtr finish() {
        for (KeyReader& child : children_) out_->children().push_back(child.finish());
        return std::move(out_);
    }

private:
    template <class T>
    void set(T value) {
        out_->values<T>().back() = value;
    }

    void add_null() {
        out_->resize(++size_);
        out_->set_null(size_ - 1);
        if (out_->type().kind() != Kind::record) return;
        for (KeyReader& field : children_) field.add_null();
    }

    std::shared_ptr<Vector> out_;
    std::uint32_t size_ = 0;
    std::vector<KeyReader> children_;
    Array<char> text_;
};

void write_rare_key(const Vector& values, std::size_t row, Array<char>& out) {
    out.push_back(ordered::present);
    switch (values.type().kind()) {
        case Kind::boolean: return out.push_back(static_cast<char>(values.values<std::uint8_t>()[row]));
        case Kind::decimal: return write_wide(values.values<Int128>()[row], out);
        case Kind::interval: {
            const Interval value = values.values<Interval>()[row];
            return write_wide(value.months * micros_per_month + value.days * Int128{micros_per_day} + value.micros,
                              out);
        }
        case Kind::list: {
            const ListRange list = values.values<ListRange>()[row];
            for (std::uint32_t i = 0; i < list.size; ++i) write_key(values.child(0), list.begin + i, out);
            return out.push_back(ordered::list_end);
        }
        default:
            for (const VectorPtr& field : values.children()) write_key(*field, row, out);
    }
}

/// Numbers and text, which most keys are made of, take no call.
[[gnu::always_inline]] inline void write_key_part(const Vector& values, std::size_t row, Array<char>& out) {
    if (values.is_null(row)) return out.push_back(ordered::absent);
    switch (values.type().kind()) {
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return write_present_word(ordered::from_signed(values.values<std::int64_t>()[row]), out);
        case Kind::floating: return write_present_word(ordered::from_float(values.values<double>()[row]), out);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return write_present_text(values.values<std::string_view>()[row], out);
        default: return write_rare_key(values, row, out);
    }
}

}  // namespace

void write_key(const Vector& values, std::size_t row, Array<char>& out) { write_key_part(values, row, out); }

void write_keys(const Vector& values, ByteRows& out) {
    const bool is_whole_record = values.type().kind() == Kind::record && !values.may_have_nulls();
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (is_whole_record) {
            out.bytes().push_back(ordered::present);
            for (const VectorPtr& field : values.children()) write_key_part(*field, row, out.bytes());
        } else {
            write_key_part(values, row, out.bytes());
        }
        out.end_row();
        // Growing by doubling would copy long keys again and again.
        if (row == 0) out.bytes().reserve(std::min(out.joined().size() * values.size(), Buffer::largest_recycled));
    }
}

VectorPtr read_keys(const Type& type, std::span<const std::string_view> keys) {
    KeyReader reader(type);
    for (std::string_view key : keys) reader.read(key);
    return reader.finish();
}

}  // namespace keyline::row
