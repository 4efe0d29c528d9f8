#include "connector/filter.hpp"

#include <gtest/gtest.h>

#include <random>

namespace keyline::connector {
namespace {

using namespace std::string_literals;

std::string through(Filter& filter, std::string_view input, std::size_t block_bytes, std::size_t most) {
    std::string result;
    for (bool at_end = false; !at_end;) {
        at_end = input.size() < block_bytes;
        std::string_view block = input.substr(0, block_bytes);
        input.remove_prefix(block.size());
        Array<char> out;
        do {
            out.clear();
            filter.run(block, at_end, out, most);
            EXPECT_LE(out.size(), most);
            result.append(out.begin(), out.end());
        } while (!block.empty() || !out.empty());
    }
    return result;
}

std::string sample(std::size_t size) {
    std::mt19937 random(size);
    std::string text;
    while (text.size() < size) text.append(1 + random() % 20, static_cast<char>(random()));
    return text;
}

TEST(Filter, SeveralMembersComeBackInPiecesOfAnySize) {
    for (const char* const path : {"a.gz", "a.csv.ZST"}) {
        for (const auto& [block, most] : {std::pair{1, 16}, {7, 1000}, {1 << 20, 100}, {1 << 20, 1 << 20}}) {
            const auto compressor = compressor_for(path);
            std::string packed = through(*compressor, "", block, most);
            EXPECT_FALSE(packed.empty());
            packed += through(*compressor, sample(20'000), block, most);
            packed += through(*compressor, sample(10), block, most);
            EXPECT_LT(packed.size(), 10'000U);
            EXPECT_EQ(through(*decompressor_for(path), packed, block, most), sample(20'000) + sample(10));
        }
    }
    EXPECT_EQ(decompressor_for("a.gz.csv"), nullptr);
    EXPECT_EQ(compressor_for("gz"), nullptr);
}

TEST(Filter, ReadsWhatTheCommandLineToolsWrite) {
    const auto gzip = "\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\xe4\x02\0\x7a\x7a\x6f\xed\x03\0\0\0"s;
    EXPECT_EQ(through(*decompressor_for("a.gz"), gzip, 5, 16), "hi\n");
    const auto named = "\x1f\x8b\x08\x1c\0\0\0\0\0\x03\x02\0xyname\0remark\0"s + gzip.substr(10);
    const auto members = named + gzip + named;
    for (const std::size_t block : {1, 3, 100})
        EXPECT_EQ(through(*decompressor_for("a.gz"), members, block, 16), "hi\nhi\nhi\n");
    EXPECT_EQ(through(*decompressor_for("a.zst"), "\x28\xb5\x2f\xfd\0\x58\x19\0\0hi\n"s, 5, 16), "hi\n");
}

TEST(Filter, AStreamMayRestForAnyNumberOfCalls) {
    for (const char* const path : {"a.gz", "a.zst"}) {
        const std::string packed = through(*compressor_for(path), sample(500), 1000, 1000);
        const auto filter = decompressor_for(path);
        std::string_view start = std::string_view(packed).substr(0, 30);
        Array<char> out;
        for (int call = 0; call < 100; ++call) filter->run(start, false, out, 1000);
        EXPECT_EQ(std::string(out.begin(), out.end()) + through(*filter, packed.substr(30), 1000, 1000), sample(500));
    }
}

TEST(Filter, ACutOrDamagedStreamIsAnError) {
    for (const char* const path : {"a.gz", "a.zst"}) {
        const std::string packed = through(*compressor_for(path), sample(500), 1000, 1000);
        for (std::size_t size = 1; size < packed.size(); ++size) {
            EXPECT_THROW(through(*decompressor_for(path), packed.substr(0, size), 64, 64), Error) << path << size;
        }
        std::string damaged = packed;
        damaged[packed.size() / 2] ^= 4;
        for (const std::string& bytes : {damaged, packed + "more", "plain text"s}) {
            EXPECT_THROW(through(*decompressor_for(path), bytes, 64, 64), Error) << path;
        }
    }
}

TEST(Filter, TranscodesCharactersThatBlocksCutInTwo) {
    std::string utf16 = "\xff\xfe";
    std::string utf8;
    for (int i = 0; i < 20; ++i) {
        utf16 += "a\0\xe9\0\x3d\xd8\0\xde"s;
        utf8 += "aé😀";
    }
    for (const std::size_t block : {1, 3, 1000}) EXPECT_EQ(through(*transcoder_from("utf-16"), utf16, block, 16), utf8);
    EXPECT_EQ(through(*transcoder_from("windows-1252"), "\x80\xe9", 1, 16), "€é");
    EXPECT_THROW(through(*transcoder_from("utf-16"), utf16 + "a", 3, 16), Error);
    EXPECT_THROW(through(*transcoder_from("ascii"), "a\xe9", 3, 16), Error);
    EXPECT_THROW(transcoder_from("klingon"), Error);
    EXPECT_EQ(transcoder_from(""), nullptr);
}

}  // namespace
}  // namespace keyline::connector
