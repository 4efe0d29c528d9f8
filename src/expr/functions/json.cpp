#include "expr/functions/json_path.hpp"
#include "expr/functions/prepared.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/cast_kernel.hpp"

namespace keyline::expr {
namespace {

/// The result for a value that was looked for. As text, a string loses its quotes and JSON's null is null.
Text extracted(const Cell& cell, Text value, bool as_text, std::string& scratch) {
    if (value.empty() || (as_text && value == "null")) return cell.null();
    if (!as_text || value.front() != '"') return value;
    const Text content = unquoted(value, scratch);
    return content.data() == scratch.data() ? cell.copy(content) : content;
}

std::vector<Overload> extractions(bool as_text) {
    const Binder bind = json_extraction(as_text);
    if (as_text) {
        return {{"json, string -> string", bind},
                {"json, int -> string", bind},
                {"string, string -> string", bind},
                {"string, int -> string", bind}};
    }
    return {{"json, string -> json", bind},
            {"json, int -> json", bind},
            {"string, string -> json", bind},
            {"string, int -> json", bind}};
}

void bind_array_length(Binding& binding) {
    binding.arguments[0] = convert(std::move(binding.arguments[0]), Type(Kind::json));
    binding.step.kernel = lift([](Text json) { return JsonPath::length(json); });
}

}  // namespace

Binder json_extraction(bool as_text) {
    return [as_text](Binding& binding) {
        binding.arguments[0] = convert(std::move(binding.arguments[0]), Type(Kind::json));
        if (binding.arguments[1].kind() == Kind::integer) {
            binding.step.kernel.run = [as_text](const Call& call) -> VectorPtr {
                std::string scratch;
                return each_row(call, [&](Cell cell, Text json, Int index) {
                    return extracted(cell, JsonPath::element(json, index), as_text, scratch);
                });
            };
            return;
        }
        const Prepared<JsonPath> path(binding, 1, [](Text text) { return JsonPath(text); });
        binding.step.kernel.run = [as_text, path](const Call& call) -> VectorPtr {
            std::string scratch;
            auto paths = path.for_batch();
            return each_row(call, [&](Risky cell, Text json, Text text) {
                const JsonPath* const found = paths.get(cell, text);
                return found == nullptr ? Text() : extracted(cell, found->find(json), as_text, scratch);
            });
        };
    };
}

Functions json_functions() {
    return {
        {"->", "json_extract", "The JSON value at a name, an index from 0, or a path.",
         "('{\"a\": [7]}' -> '$.a[0]')::int = 7", extractions(false)},
        {"->>", "json_extract_string", "As `->`, but as a string without its quotes.",
         "('{\"a\": \"x\"}' ->> 'a') = 'x'", extractions(true)},
        {"json_array_length",
         "",
         "The number of elements, or 0 for what is not an array.",
         "json_array_length('[7, 8]') = 2",
         {{"json -> int", bind_array_length}, {"string -> int", bind_array_length}}},
        {"to_json",
         "",
         "Any value as JSON.",
         "to_json({a: 'x'})::string = '{\"a\":\"x\"}'",
         {{"any -> json", Kernel{to_json}}}},
    };
}

}  // namespace keyline::expr
