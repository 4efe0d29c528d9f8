#pragma once

#include "row/vector.hpp"

#include <keyline/detail/typed/description.hpp>

/// A user's objects to run-time typed values and back, by their descriptions.
namespace keyline::io {

using detail::Description;

/// Throws `Error` if `format` has no valid spelling of times or dates.
row::Type type_of(const Description& description, const Format& format = {});

/// A null where the object is no optional.
class NullField : public Error {
public:
    explicit NullField(std::string_view field);

    std::string field;
};

/// Sets `object` from a row. Throws `Error`, naming `field`, if the value does not fit. A `std::string` serves for
/// bytes and json too.
void read_object(const Description& description, std::string_view field, const row::Vector& from, std::size_t row,
                 void* object);

/// An object to write, or null, and the row of the batch that it is part of.
struct Part {
    const void* object;
    std::uint32_t row;
};

/// What cannot be written becomes null, and adds a failure. Those are in no order, and name `field` or one
/// within it.
row::VectorPtr to_vector(const Description& description, const row::Type& type, std::span<const Part> parts,
                         Failures& failures, std::string_view field = {});

}  // namespace keyline::io
