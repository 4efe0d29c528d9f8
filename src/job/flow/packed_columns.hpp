#pragma once

#include "row/vector.hpp"

/// The bytes of `expr::packed`, for a whole vector at a time. No bytes stand for a row that is absent.
namespace keyline::job {

/// `absent` is a vector of booleans, or unset.
ByteRows pack(const row::Vector& values, const row::VectorPtr& absent = nullptr);

/// The values of `type` that were packed, with null where one is absent. Of records, at any depth, it gives only the
/// fields that `wanted` has. The result owns its text.
row::VectorPtr unpack(ByteRows packed, const row::Type& type, const row::Type& wanted);

/// Appends the packed record `after`, but with the fields that are marked in `unchanged` from `before`. It throws
/// `Error` if that is absent.
void patch_record(const row::Type& type, std::string_view before, std::string_view after, std::string_view unchanged,
                  Array<char>& out);

/// True where a row is absent.
std::shared_ptr<row::Vector> absences(const ByteRows& packed);

}  // namespace keyline::job
