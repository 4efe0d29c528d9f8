#include "cli/commands.hpp"
#include "cli/generate.hpp"
#include "job/functions/functions.hpp"

#include <keyline/runner.hpp>

#ifdef KEYLINE_MIMALLOC
#include "runtime/resident.hpp"

#include <mimalloc.h>
#endif

namespace keyline::detail {

int runner_main(int argc, const char* const* argv, const std::vector<CompiledFunction>& functions,
                const char* library) {
#ifdef KEYLINE_MIMALLOC
    runtime::set_allocator_trim([] {
    // With a delay, a thread that has gone to sleep keeps its free pages until it next allocates.
#if MI_MALLOC_VERSION >= 212
        mi_option_set(mi_option_purge_delay, 0);
#else
        mi_option_set(mi_option_decommit_delay, 0);
#endif
        mi_collect(true);
    });
#endif
    job::set_compiled_functions(functions);
    cli::set_library_places({library, KEYLINE_LIBDIR});
    return cli::main(argc, argv, KEYLINE_VERSION);
}

}  // namespace keyline::detail
