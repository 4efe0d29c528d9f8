#pragma once

namespace keyline {

/// Specialise this to store a type that is not stored automatically, wherever it appears in a state:
///
///     template <>
///     struct keyline::Codec<Sketch> {
///         static constexpr const char* name = "sketch 1";  // Optional. Saved state with another name is refused.
///         static std::string serialize(const Sketch& sketch);
///         static Sketch deserialize(std::string_view bytes);
///     };
///
/// Any thread may call the functions. If one throws, the job fails.
template <class T>
struct Codec {};

}  // namespace keyline
