#include "io/registry/http_client.hpp"

#include "base/shared_library.hpp"
#include "format/format.hpp"

#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>

namespace keyline::io {
namespace {

constexpr long connect_seconds = 3;
constexpr long answer_seconds = 5;

struct Curl {
    Curl() { curl_global_init(CURL_GLOBAL_DEFAULT); }

    SharedLibrary library{"libcurl.so.4", "a schema registry", "libcurl4"};
    KEYLINE_LOADED(library, curl_global_init);
    KEYLINE_LOADED(library, curl_easy_init);
    KEYLINE_LOADED(library, curl_easy_cleanup);
    KEYLINE_LOADED(library, curl_easy_setopt);
    KEYLINE_LOADED(library, curl_easy_getinfo);
    KEYLINE_LOADED(library, curl_easy_perform);
    KEYLINE_LOADED(library, curl_easy_strerror);
    KEYLINE_LOADED(library, curl_slist_append);
    KEYLINE_LOADED(library, curl_slist_free_all);
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
    std::string& text = *static_cast<std::string*>(body);
    text.append(bytes, size);
    return text.size() > format::most_record_bytes ? 0 : size;
}

}  // namespace

HttpAnswer ask_http(const std::string& url, const std::string& content_type, const std::optional<std::string>& body) {
    static const Curl curl;
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl.curl_slist_append(nullptr, ("Content-Type: " + content_type).c_str()), curl.curl_slist_free_all);
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl.curl_easy_init(), curl.curl_easy_cleanup);
    const auto set = [&](CURLoption option, auto value) { (curl.curl_easy_setopt)(handle.get(), option, value); };
    HttpAnswer answer;
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
    set(CURLOPT_TIMEOUT, answer_seconds);
    set(CURLOPT_WRITEFUNCTION, receive);
    set(CURLOPT_WRITEDATA, &answer.body);
    if (const char* const authorities = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, authorities);
    if (body) {
        set(CURLOPT_HTTPHEADER, headers.get());
        set(CURLOPT_POSTFIELDS, body->c_str());
    }
    const CURLcode code = curl.curl_easy_perform(handle.get());
    if (code != CURLE_OK) return {0, curl.curl_easy_strerror(code)};
    (curl.curl_easy_getinfo)(handle.get(), CURLINFO_RESPONSE_CODE, &answer.status);
    return answer;
}

std::string url_escaped(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        const bool is_plain = absl::ascii_isalnum(c) || std::string_view("-._~").find(c) != std::string_view::npos;
        escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    return escaped;
}

}  // namespace keyline::io
