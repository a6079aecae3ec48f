import SyncdBytes
import SyncdCCurl

/// The easy handle of one transfer. One thread uses it at a time.
final class CurlHandle {
    let reception = Reception()
    let easy: UnsafeMutableRawPointer
    private let errorText: UnsafeMutablePointer<CChar>
    private var headerList: UnsafeMutablePointer<curl_slist>?

    deinit {
        curl_easy_cleanup(easy)
        curl_slist_free_all(headerList)
        errorText.deallocate()
    }

    init() throws(HTTPError) {
        guard let easy = curl_easy_init() else { throw HTTPError(.invalid, "libcurl cannot start") }
        self.easy = easy
        errorText = .allocate(capacity: Int(CURL_ERROR_SIZE))
        errorText.pointee = 0
        let context = Unmanaged.passUnretained(reception).toOpaque()
        syncd_curl_set_pointer(easy, CURLOPT_ERRORBUFFER, errorText)
        syncd_curl_set_pointer(easy, CURLOPT_HEADERDATA, context)
        syncd_curl_set_pointer(easy, CURLOPT_WRITEDATA, context)
        syncd_curl_set_callback(easy, CURLOPT_HEADERFUNCTION) { start, _, count, context in
            guard let context else { return 0 }
            let reception = Unmanaged<Reception>.fromOpaque(context).takeUnretainedValue()
            return reception.receive(headerLine: ByteSlice(unsafe: start, count: count)) ? count : 0
        }
        syncd_curl_set_callback(easy, CURLOPT_WRITEFUNCTION) { start, _, count, context in
            guard let context else { return 0 }
            let reception = Unmanaged<Reception>.fromOpaque(context).takeUnretainedValue()
            reception.receive(body: ByteSlice(unsafe: start, count: count))
            return count
        }
    }

    func set(_ option: CURLoption, _ number: Int) { syncd_curl_set_number(easy, option, number) }

    func set(_ option: CURLoption, _ text: String?) { syncd_curl_set_text(easy, option, text) }

    func set(headerLines: [String]) {
        for line in headerLines { headerList = curl_slist_append(headerList, line) }
        syncd_curl_set_pointer(easy, CURLOPT_HTTPHEADER, headerList)
    }

    func set(body: [UInt8]) {
        set(CURLOPT_POSTFIELDSIZE, body.count)
        // A null pointer, as from an empty array, would make libcurl read standard input.
        syncd_curl_set_pointer(easy, CURLOPT_COPYPOSTFIELDS, body + [0])
    }

    /// libcurl shows the headers that it makes only to a debugger.
    func noteSentHeaders() {
        set(CURLOPT_VERBOSE, 1)
        syncd_curl_set_pointer(easy, CURLOPT_DEBUGDATA, Unmanaged.passUnretained(reception).toOpaque())
        syncd_curl_set_debugger(easy) { _, kind, start, count, context in
            guard kind == CURLINFO_HEADER_OUT, let context else { return 0 }
            let reception = Unmanaged<Reception>.fromOpaque(context).takeUnretainedValue()
            reception.note(sentHeaders: ByteSlice(unsafe: start, count: count))
            return 0
        }
    }

    var cookies: [HTTPCookie] {
        guard let list = syncd_curl_list(easy, CURLINFO_COOKIELIST) else { return [] }
        defer { curl_slist_free_all(list) }
        return sequence(first: list) { $0.pointee.next }.map { HTTPCookie(line: String(cString: $0.pointee.data)) }
    }

    var hasAuthorityDirectory: Bool { syncd_curl_text(easy, CURLINFO_CAPATH) != nil }

    func error(_ code: CURLcode) -> HTTPError {
        let errno = Int32(truncatingIfNeeded: syncd_curl_number(easy, CURLINFO_OS_ERRNO))
        return HTTPError(code, errno: errno, detail: String(cString: errorText))
    }
}
