import SyncdModel
import SyncdPosix

/// How a feed cuts time into parts.
///
/// With `from: 2024-01-15`, `to: 2024-03-10` and `step: month`, the windows are 15 to 31 January, all of February, and
/// 1 to 10 March.
package struct Windows: Sendable, Equatable {
    package enum Bound: Sendable, Equatable {
        case fixed(Int64)
        case fromNow(Duration)

        func moment(now: Int64) -> Int64 {
            switch self {
            case .fixed(let moment): moment
            case .fromNow(let offset): now + offset.microseconds
            }
        }
    }

    package enum Step: Sendable, Equatable {
        /// Whole days are those of the calendar, however long.
        case duration(Duration)
        case month
    }

    /// The most parts that a feed with windows or listed values may have.
    package static let partLimit = 1_000_000

    package var from: Bound
    /// The last instant.
    package var to = Bound.fromNow(.zero)
    package var step: Step
    package var lookback = Duration.zero
    /// Nil for `never`.
    package var fullEvery: Duration? = .seconds(30 * 86400)
    package var calendar = LocalCalendar(nil)

    package init(from: Bound, step: Step) { (self.from, self.step) = (from, step) }

    /// Nil if they run backwards.
    package func count(now: Int64) -> Int? { numbers(now: now)?.count }

    /// In the order of time.
    func all(now: Int64) -> [TimeWindow] {
        let last = to.moment(now: now)
        let earliest = if case .fixed(let moment) = from { moment } else { Int64.min }
        return (numbers(now: now) ?? 0..<0).compactMap { number in
            let (start, next) = (max(boundary(number), earliest), boundary(number + 1))
            // A zone can skip a whole day.
            return start < next ? TimeWindow(from: start, to: min(next - 1, last), next: next) : nil
        }
    }

    private func numbers(now: Int64) -> Range<Int>? {
        let (first, last) = (from.moment(now: now), to.moment(now: now))
        return first <= last ? number(at: first)..<number(at: last) + 1 : nil
    }

    /// Of the window that the moment lies in.
    private func number(at moment: Int64) -> Int {
        var number =
            switch step {
            case .month: calendar.month(of: moment)
            case .duration(let length): Int((moment - boundary(0)) / length.microseconds)
            }
        while boundary(number) > moment { number -= 1 }
        while boundary(number + 1) <= moment { number += 1 }
        return number
    }

    /// Where the window with this number starts. They count from a fixed `from`, or else from 1970.
    private func boundary(_ number: Int) -> Int64 {
        guard case .duration(let length) = step else { return calendar.start(ofMonth: number) }
        let distance = Int64(number) * length.microseconds
        let isInDays = length.microseconds.isMultiple(of: LocalCalendar.day)
        guard case .fixed(let origin) = from else { return isInDays ? calendar.moment(ofLocal: distance) : distance }
        return isInDays && number != 0 ? calendar.moment(ofLocal: calendar.local(origin) + distance) : origin + distance
    }
}

/// One of a feed's windows.
package struct TimeWindow: Sendable, Equatable {
    package enum Edge: String, Sendable, CaseIterable { case from, to, next }

    /// Its first instant.
    let from: Int64
    /// Its last instant, but not after `Windows.to`.
    let to: Int64
    /// The first instant of the following window.
    let next: Int64

    subscript(edge: Edge) -> Int64 {
        switch edge {
        case .from: from
        case .to: to
        case .next: next
        }
    }
}
