#include "state/simulated_store.hpp"

#include "runtime/file.hpp"

#include <map>

namespace keyline::state {
namespace {

using runtime::Access;
using runtime::File;

class SimulatedStore final : public Store {
public:
    SimulatedStore(runtime::FileSystem& files, const StoreOptions& options)
        : files_(files), scratch_(files, "simulated-store", Access::write_private) {
        if (options.snapshot.empty()) return;
        const File file(files, options.snapshot + "/entries", Access::read);
        const std::string bytes = file.read_now(0, file.status().size);
        for (std::string_view in = bytes; !in.empty();) {
            const std::string_view key = stored::read_text(in);
            entries_.emplace(key, stored::read_text(in));
        }
    }

    void get(std::span<const std::string_view> keys,
             const std::function<void(std::size_t, std::string_view)>& found) override {
        scratch_.read_now(0, 1);
        for (std::size_t index = 0; index < keys.size(); ++index) {
            KEYLINE_CHECK(index == 0 || keys[index - 1] < keys[index]);
            if (const auto entry = entries_.find(keys[index]); entry != entries_.end()) found(index, entry->second);
        }
    }

    void scan(std::string_view from, std::string_view to,
              const std::function<bool(std::string_view, std::string_view)>& visit) override {
        scratch_.read_now(0, 1);
        auto entry = entries_.lower_bound(from);
        while (entry != entries_.end() && entry->first < to && visit(entry->first, entry->second)) ++entry;
    }

    void write(std::size_t count, const std::function<Entry(std::size_t)>& entry) override {
        scratch_.write_now("x", 0);
        for (std::size_t index = 0; index < count; ++index) {
            const auto [key, value, replaces] = entry(index);
            KEYLINE_CHECK(index == 0 || entry(index - 1).key < key);
            if (value) {
                entries_[std::string(key)] = *value;
            } else {
                entries_.erase(std::string(key));
            }
        }
    }

    void discard(std::string_view from, std::string_view to) override {
        scratch_.write_now("x", 0);
        entries_.erase(entries_.lower_bound(from), entries_.lower_bound(to));
    }

    void snapshot(const std::string& folder) override {
        Array<char> bytes;
        for (const auto& [key, value] : entries_) {
            stored::write_text(bytes, key);
            stored::write_text(bytes, value);
        }
        KEYLINE_CHECK(!files_.status(folder));
        files_.make_folder(folder);
        const File file(files_, folder + "/entries", Access::write_private);
        file.write_now(stored::view(bytes), 0);
        file.sync();
        files_.sync_folder(folder);
    }

private:
    runtime::FileSystem& files_;
    File scratch_;
    std::map<std::string, std::string, std::less<>> entries_;
};

}  // namespace

std::unique_ptr<Store> open_simulated_store(runtime::FileSystem& files, const StoreOptions& options) {
    return std::make_unique<SimulatedStore>(files, options);
}

}  // namespace keyline::state
