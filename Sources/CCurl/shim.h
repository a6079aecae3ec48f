// Swift cannot call variadic functions, so each type of argument gets a function of its own.
#pragma once
#include <curl/curl.h>

static inline CURLcode syncd_curl_set_number(CURL *handle, CURLoption option, long value) {
    return curl_easy_setopt(handle, option, value);
}

static inline CURLcode syncd_curl_set_text(CURL *handle, CURLoption option, const char *value) {
    return curl_easy_setopt(handle, option, value);
}

static inline CURLcode syncd_curl_set_pointer(CURL *handle, CURLoption option, const void *value) {
    return curl_easy_setopt(handle, option, value);
}

static inline CURLcode syncd_curl_set_callback(CURL *handle, CURLoption option, curl_write_callback value) {
    return curl_easy_setopt(handle, option, value);
}

static inline long syncd_curl_number(CURL *handle, CURLINFO info) {
    long value = 0;
    curl_easy_getinfo(handle, info, &value);
    return value;
}

static inline const char *syncd_curl_text(CURL *handle, CURLINFO info) {
    char *value = NULL;
    curl_easy_getinfo(handle, info, &value);
    return value;
}

static inline struct curl_slist *syncd_curl_list(CURL *handle, CURLINFO info) {
    struct curl_slist *value = NULL;
    curl_easy_getinfo(handle, info, &value);
    return value;
}

static inline CURLcode syncd_curl_set_debugger(CURL *handle, curl_debug_callback value) {
    return curl_easy_setopt(handle, CURLOPT_DEBUGFUNCTION, value);
}

static const long SYNCD_CURLAUTH_DIGEST = CURLAUTH_DIGEST;

static inline CURLMcode syncd_curl_multi_set_number(CURLM *multi, CURLMoption option, long value) {
    return curl_multi_setopt(multi, option, value);
}

/// libcurl reads a host name in the thread's locale, which in syncd is "C". The caller frees the result.
#include <locale.h>
static inline char *syncd_curl_punycode_host(CURLU *url) {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode) return NULL;
    locale_t earlier = uselocale(unicode);
    char *host = NULL;
    curl_url_get(url, CURLUPART_HOST, &host, CURLU_PUNYCODE);
    uselocale(earlier);
    freelocale(unicode);
    return host;
}

/// O_PATH, which Swift's Glibc module lacks.
#include <fcntl.h>
static const int SYNCD_O_PATH = __O_PATH;
