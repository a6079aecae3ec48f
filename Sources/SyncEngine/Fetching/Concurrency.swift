/// How many requests may be under way. It halves when the server throttles, and grows back one at a time.
struct Concurrency {
    /// The answers in a row that earn one more request after the first halving.
    static let firstProof = 20

    private(set) var current: Int
    private let limit: Int
    /// It doubles with each halving, since a try at a limit that lasts costs a refusal and often a pause.
    private var proof = firstProof / 2
    private var answersInARow = 0
    /// When it last halved. The answer to a request sent before then is no news.
    private var slowedAt = Duration.zero

    init(limit: Int) { (self.limit, current) = (limit, limit) }

    /// The times are uptimes.
    mutating func noteAnswer(isThrottled: Bool, sent: Duration, now: Duration) {
        guard sent > slowedAt else { return }
        answersInARow = isThrottled ? 0 : answersInARow + 1
        if isThrottled, current > 1 {
            (current, proof, slowedAt) = (current / 2, proof * 2, now)
        } else if answersInARow >= proof {
            (current, answersInARow) = (min(current + 1, limit), 0)
        }
    }
}
