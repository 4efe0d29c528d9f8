#include "cli/status/page_files.hpp"
#include "cli/status/texts.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <openssl/sha.h>

namespace keyline::cli {
namespace {

/// How a policy names the one script or style that it allows.
std::string hash_source(std::string_view text) {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
           reinterpret_cast<unsigned char*>(digest.data()));
    return fmt::format("'sha256-{}'", absl::Base64Escape(digest));
}

}  // namespace

const StatusPage& status_page() {
    static const StatusPage page{
        absl::StrReplaceAll(std::string(page_html),
                            {{"<style></style>", fmt::format("<style>{}</style>", page_style)},
                             {"<script></script>", fmt::format("<script>{}</script>", page_script)}}),
        fmt::format("Content-Security-Policy: default-src 'none'; script-src {}; style-src {}; img-src data:; "
                    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                    "require-trusted-types-for 'script'\r\n",
                    hash_source(page_script), hash_source(page_style))};
    return page;
}

}  // namespace keyline::cli
