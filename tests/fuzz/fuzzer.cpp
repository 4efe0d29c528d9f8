#include "fuzz/target.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

// libFuzzer's entry points. It leaves arguments that start with `--` alone:
//   --target=NAME   the one to run; without it, the names are printed
//   --seeds=FOLDER  where to write its seeds first
namespace {

const keyline::fuzz::Target* chosen = nullptr;

std::string_view argument(std::span<char*> arguments, std::string_view lead) {
    for (const std::string_view given : arguments) {
        if (given.starts_with(lead)) return given.substr(lead.size());
    }
    return {};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names them.
extern "C" int LLVMFuzzerInitialize(int* count, char*** texts) {
    const std::span<char*> arguments(*texts, *count);
    const std::string_view name = argument(arguments, "--target=");
    for (const keyline::fuzz::Target* target : keyline::fuzz::all_targets) {
        if (target->name == name) chosen = target;
    }
    if (chosen == nullptr) {
        for (const keyline::fuzz::Target* target : keyline::fuzz::all_targets) std::puts(target->name.data());
        std::exit(name.empty() ? 0 : 2);
    }
    if (const std::string folder(argument(arguments, "--seeds=")); !folder.empty()) {
        int number = 0;
        for (const std::string& seed : chosen->seeds()) std::ofstream(folder + "/" + std::to_string(++number)) << seed;
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    chosen->run({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
