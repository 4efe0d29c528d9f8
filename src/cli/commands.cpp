#include "cli/commands.hpp"

namespace keyline::cli {

std::span<const Command* const> commands() {
    static constexpr const Command* all[] = {
        &init_command,     &run_command,  &check_command,      &test_command,   &state_command,
        &generate_command, &help_command, &completion_command, &schema_command,
    };
    return all;
}

}  // namespace keyline::cli
