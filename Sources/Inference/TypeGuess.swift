import SyncdJSONStream
import SyncdModel

/// The type that holds every sampled value of a field, and is likely to hold tomorrow's.
struct TypeGuess {
    var type: AttributeType
    /// The `format` of a time that is a number.
    var format: String?
    var doubt: String?

    /// What is measured, and so has fractions sooner or later.
    private static let measures: Set = [
        "price", "amount", "cost", "fee", "balance", "rate", "ratio", "percent", "percentage", "pct", "score", "rating",
        "average", "avg", "mean", "weight", "height", "depth", "distance", "area", "speed", "temperature", "temp",
        "mag",
        "magnitude", "lat", "latitude", "lon", "lng", "longitude", "altitude", "elevation",
    ]
    /// What is whole even where an export writes it as `1.0`.
    private static let labels: Set = ["id", "uid", "objectid", "key", "code", "number", "no", "year"]
    private static let timeWords: Set = [
        "time", "timestamp", "date", "datetime", "epoch", "unix", "ts", "dt", "at", "utc", "when", "since", "until",
        "created", "updated", "modified", "edited", "published", "generated", "expires", "expiry", "deleted", "seen",
        "start", "started", "end", "ended", "reported", "mtime", "sunrise", "sunset",
    ]

    init(_ type: AttributeType, doubt: String? = nil) { (self.type, self.doubt) = (type, doubt) }

    init(_ values: [JSONLiteral], name: String) {
        let words = name.nameWords
        if values.isEmpty {
            self.init(.json, doubt: "always null in the sample, and json takes whatever comes.")
        } else if values.contains(where: { $0.scalarText == nil }) {
            self.init(.json)
        } else if values.allSatisfy(\.isNumber) {
            self.init(numbers: values, words: words)
        } else if values.allSatisfy(\.isString) {
            self.init(strings: values.compactMap(\.keyText))
        } else if values.allSatisfy({ !$0.isString && !$0.isNumber }) {
            self.init(.boolean)
        } else {
            self.init(.text, doubt: "the sample has several kinds of value here, and text takes them all.")
        }
    }

    private init(numbers: [JSONLiteral], words: [String]) {
        if let epoch = Self.epoch(numbers, words: words) {
            self = epoch
            return
        }
        let texts = numbers.compactMap(\.scalarText)
        let whole = texts.filter { !$0.utf8.contains(where: ".eE".utf8.contains) }
        let integers = whole.compactMap { Int64($0) }
        let fitsReal =
            integers.count == whole.count && integers.allSatisfy { $0.magnitude <= 1 << 53 }
            && Self.accepts(numbers, as: .real)
        if integers.count == texts.count {
            let isMeasure = fitsReal && words.last.map(Self.measures.contains) == true
            self.init(
                isMeasure ? .real : .integer,
                doubt: isMeasure ? "only whole numbers in the sample, but the name suggests fractions." : nil)
        } else if Self.labels.contains(words.last ?? ""), Self.accepts(texts.map(JSONLiteral.string), as: .integer) {
            self.init(.integer, doubt: "written like fractions, but all are whole in the sample.")
        } else {
            self.init(
                fitsReal ? .real : .text, doubt: fitsReal ? nil : "some numbers are too large for any other type.")
        }
    }

    /// Numeric strings stay text: "007" is not 7, and tomorrow's may be "unknown".
    private init(strings: [String]) {
        guard !strings.isEmpty, strings.allSatisfy({ Double($0) == nil && Timestamp.parse($0) != nil }) else {
            self.init(.text)
            return
        }
        if strings.allSatisfy({
            $0.utf8.count <= 30 && !$0.contains(":") && !$0.contains("(") && !$0.dropFirst(8).hasPrefix("T")
        }), Self.accepts(strings.map(JSONLiteral.string), as: .date) {
            self.init(.date)
            return
        }
        let lacksOffset = strings.contains { text in
            let clock = text.drop { $0 != ":" }
            return !clock.isEmpty && !clock.contains { $0.isLetter && !"AaPpMm".contains($0) || $0 == "+" || $0 == "-" }
        }
        self.init(
            .timestamp, doubt: lacksOffset ? "times without an offset are read as UTC; `zone` names another." : nil)
    }

    /// A number is a time only if both its name and its size say so.
    private static func epoch(_ numbers: [JSONLiteral], words: [String]) -> TypeGuess? {
        guard words.contains(where: timeWords.contains), !["id", "by", "count", "size"].contains(words.last ?? "")
        else {
            return nil
        }
        let sizes = numbers.compactMap { $0.scalarText.flatMap(Double.init) }.filter { $0 != 0 }
        let units: [(String, ValueReading.TimeFormat, Double, String)] = [
            ("epoch_s", .epochSeconds, 1, "seconds"), ("epoch_ms", .epochMilliseconds, 1e3, "milliseconds"),
            ("epoch_us", .epochMicroseconds, 1e6, "microseconds"),
        ]
        for (format, timeFormat, scale, unit) in units {
            var reading = ValueReading()
            reading.timeFormat = timeFormat
            // The years 1985 to 2100.
            guard !sizes.isEmpty, sizes.allSatisfy({ (4.7e8...4.2e9).contains($0 / scale) }),
                accepts(numbers, as: .timestamp, reading: reading)
            else { continue }
            var guess = TypeGuess(.timestamp, doubt: "numbers that look like \(unit) since 1970.")
            guess.format = format
            return guess
        }
        return nil
    }

    private static func accepts(_ values: [JSONLiteral], as type: AttributeType, reading: ValueReading = .init())
        -> Bool
    {
        let attribute = Attribute(name: "sample", type: type)
        return values.allSatisfy { (try? attribute.value(from: $0, reading: reading)) != nil }
    }
}
