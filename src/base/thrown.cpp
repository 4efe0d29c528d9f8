#include "base/thrown.hpp"

#include <new>

namespace keyline {

Error thrown_error() {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        return Error("out of memory; give the job a smaller budget");
    } catch (const std::exception& failure) {
        return Error(failure.what());
    } catch (const StoreFailure& failure) {
        return Error(failure.message);
    } catch (...) {
        return Error("a function of the job threw something that is no std::exception");
    }
}

}  // namespace keyline
