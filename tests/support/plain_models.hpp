#pragma once

#include "support/program.hpp"

#include <functional>
#include <limits>
#include <memory>

// The plain loop's tables, joins and windows. They keep everything, and look through it all for each record.
namespace keyline::testing {

inline constexpr Time never = std::numeric_limits<Time>::max();
inline constexpr Time no_watermark = std::numeric_limits<Time>::min();

using Push = std::function<void(const Record&)>;

class Model {
public:
    struct Surroundings {
        Push emit;
        std::function<Time()> watermark;
        std::function<void(Number key, Time due)> wake;
        std::function<void()> late;
        std::function<void()> bad;
    };

    virtual ~Model() = default;
    virtual void add(const Record& record, bool is_right) = 0;
    virtual void fire(Number /*key*/, Time /*due*/) {}

    const Step* step = nullptr;
    Surroundings loop;
};

std::unique_ptr<Model> make_model(const Step& step, Model::Surroundings loop);

}  // namespace keyline::testing
