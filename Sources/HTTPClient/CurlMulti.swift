import SyncdCCurl

/// A multi handle, which keeps connections and shares them among its transfers. One thread uses it at a time, but any
/// may call `wake`.
final class CurlMulti: @unchecked Sendable {
    private static let isInitialized = curl_global_init(Int(CURL_GLOBAL_DEFAULT)) == CURLE_OK

    private let multi: UnsafeMutableRawPointer

    init() throws(HTTPError) {
        guard Self.isInitialized, let multi = curl_multi_init() else {
            throw HTTPError(.invalid, "libcurl cannot start")
        }
        self.multi = multi
    }

    deinit { curl_multi_cleanup(multi) }

    /// Past this many, it closes the one that has been idle longest.
    func keep(connections count: Int) { syncd_curl_multi_set_number(multi, CURLMOPT_MAXCONNECTS, count) }

    func add(_ handle: CurlHandle) { curl_multi_add_handle(multi, handle.easy) }

    /// Ends the transfer if it is not over.
    func remove(_ handle: CurlHandle) { curl_multi_remove_handle(multi, handle.easy) }

    /// Does what can be done without waiting, and gives the outcomes of the transfers that are over, by `CurlHandle.easy`.
    func perform() throws(HTTPError) -> [UnsafeMutableRawPointer: CURLcode] {
        var count: Int32 = 0
        let status = curl_multi_perform(multi, &count)
        guard status == CURLM_OK else { throw HTTPError(.invalid, String(cString: curl_multi_strerror(status))) }
        var outcomes: [UnsafeMutableRawPointer: CURLcode] = [:]
        while let message = curl_multi_info_read(multi, &count)?.pointee {
            if let easy = message.easy_handle { outcomes[easy] = message.data.result }
        }
        return outcomes
    }

    func wait(atMost duration: Duration) {
        curl_multi_poll(multi, nil, 0, Int32(clamping: max(duration.microseconds, 0) / 1000 + 1), nil)
    }

    func wake() { curl_multi_wakeup(multi) }
}
