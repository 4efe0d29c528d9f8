#pragma once

#include "format/format.hpp"

#include <functional>

/// What each format gives to the table in `format.cpp`.
namespace keyline::format {

/// A reader is two factories. They must own what they use, as what they make may outlive the reader.
struct Factories {
    std::function<std::unique_ptr<Framer>()> framer;
    std::function<std::unique_ptr<Decoder>()> decoder;
};

Factories json_reader(const Options& options, const Schema& schema);
Factories csv_reader(const Options& options, const Schema& schema);
Factories text_reader(const Options& options, const Schema& schema);
Factories regex_reader(const Options& options, const Schema& schema);

std::shared_ptr<const Writer> json_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> csv_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> text_writer(const Options& options, const row::Type& type);

row::Type text_schema();

}  // namespace keyline::format
