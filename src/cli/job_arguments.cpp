#include "cli/job_arguments.hpp"

#include <keyline/error.hpp>

#include <fmt/core.h>

namespace keyline::cli {
namespace {

job::Addresses::ByName read_addresses(const Arguments& arguments, std::string_view option) {
    job::Addresses::ByName addresses;
    for (const std::string& pair : arguments.all(option)) {
        const std::size_t equals = pair.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == pair.size()) {
            throw Error(fmt::format("{0} takes NAME=ADDRESS\n  help: write `{0} events=events.jsonl`", option));
        }
        addresses[pair.substr(0, equals)].push_back(pair.substr(equals + 1));
    }
    return addresses;
}

}  // namespace

job::Job read_job(const Arguments& arguments) {
    const job::Addresses addresses{read_addresses(arguments, "--source"), read_addresses(arguments, "--sink")};
    for (const auto& [name, places] : addresses.sinks) {
        if (places.size() > 1) throw Error(fmt::format("--sink gives `{}` more than one address", name));
    }
    return {arguments.text("JOB"), addresses};
}

}  // namespace keyline::cli
