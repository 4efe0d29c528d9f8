#include "cli/commands.hpp"

#ifdef KEYLINE_MIMALLOC
#include "runtime/resident.hpp"

#include <mimalloc.h>
#endif

int main(int argc, char** argv) {
#ifdef KEYLINE_MIMALLOC
    keyline::runtime::set_allocator_trim([] {
        // With a delay, a thread that has gone to sleep keeps its free pages until it next allocates.
        mi_option_set(mi_option_decommit_delay, 0);
        mi_collect(true);
    });
#endif
    return keyline::cli::main(argc, argv, KEYLINE_VERSION);
}
