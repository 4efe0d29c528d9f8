// From a coroutine to a sink of the host's own, exactly once: kill it at any moment, and run it again.
#include <keyline/keyline.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

namespace kl = keyline;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace {

void make_durable(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const int code = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    if (code != 0) throw std::system_error(code, std::generic_category(), path);
}

/// Each transaction is a file, which is hidden in `staging` until it is committed.
class FolderSink {
public:
    explicit FolderSink(const fs::path& folder) : folder_(folder), staging_(folder / "staging") {
        file_.exceptions(std::ios::failbit | std::ios::badbit);
    }

    void write(std::uint64_t account, std::uint64_t balance) { open_file() << account << ' ' << balance << '\n'; }

    std::string prepare(std::uint64_t number) {
        std::string name = std::to_string(number) + ".txt";
        open_file().close();
        make_durable(staging_ / "open");
        fs::rename(staging_ / "open", staging_ / name);
        make_durable(staging_);
        return name;
    }

    void commit(const std::string& name) {
        if (fs::exists(staging_ / name)) fs::rename(staging_ / name, folder_ / name);  // Or else it has been done.
        make_durable(folder_);
    }

    void abort() {
        fs::remove_all(staging_);
        fs::create_directories(staging_);
    }

private:
    std::ofstream& open_file() {
        if (!file_.is_open()) file_.open(staging_ / "open");
        return file_;
    }

    fs::path folder_;
    fs::path staging_;
    std::ofstream file_;
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) {
        std::fputs("usage: exactly_once STATE_FOLDER OUTPUT_FOLDER COUNT\n", stderr);
        return 2;
    }
    const std::uint64_t count = std::stoull(argv[3]);
    using Payment = kl::KeyValue<std::uint64_t, std::uint64_t>;
    const auto pay = [count](std::uint64_t next, kl::Outlet<Payment, std::uint64_t>& out) -> kl::Task<> {
        for (; next < count; ++next) {
            out.emit({next % 100, next}, next + 1);  // A record, and where to go on after it.
            co_await out.room();
        }
    };
    const auto add_fee = [](std::uint64_t cents) -> kl::Task<std::uint64_t> {
        co_await kl::sleep_for(2ms);  // In place of a call to a service.
        co_return cents + 1;
    };
    const kl::Job job{"balances"};
    job.source(0, pay)
        .map_async(add_fee)
        .map_with_state(std::uint64_t{0}, [](std::uint64_t cents, std::uint64_t& sum) { return sum += cents; })
        .write_to([folder = fs::path(argv[2])] { return FolderSink(folder); });
    job.run({.state_dir = argv[1], .checkpoint_every = 20ms});
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
