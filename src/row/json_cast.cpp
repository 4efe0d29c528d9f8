#include "row/json_cast.hpp"

#include "row/json_reader.hpp"

namespace keyline::row {

VectorPtr from_json(const Vector& texts, const Type& type, Loss loss, Failures& failures) {
    const auto owner = std::make_shared<Vector>(Type(), 0);
    owner->keep_text_of(texts);
    std::vector<JsonFault> faults;
    VectorPtr values =
        JsonReader(type, "", Zone(), loss).read(texts.values<std::string_view>(), texts.nulls(), owner, faults);
    for (JsonFault& fault : faults) failures.push_back({fault.row, std::move(fault.reason)});
    return values;
}

}  // namespace keyline::row
