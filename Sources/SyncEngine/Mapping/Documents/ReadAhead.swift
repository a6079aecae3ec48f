import SyncdJSONStream
import SyncdPosix

/// Scans a long list on a second thread while the caller maps it. The two cost about the same.
///
/// The caller sees the same values and the same error, in the same order, as if it had called `next` itself.
final class ReadAhead: @unchecked Sendable {
    private enum Ending {
        case end
        /// Too large to copy, so the thread has stopped and left it with the reader.
        case large(JSONValue)
        case failed(any Error)
    }

    private struct Exchange {
        var empty = (0..<4).map { _ in JSONBatch() }
        var full: [JSONBatch] = []
        var isFinished = false
        var isAbandoned = false
    }

    /// A list is read in place for so many bytes, which spares most pages a thread.
    private static let threshold = 1 << 20
    private static let batchSize = 1 << 18

    private let next: () throws -> JSONValue?
    private let exchange = Monitor(Exchange())
    /// Written by the thread, and read once that is over.
    private var ending = Ending.end

    private init(_ next: @escaping () throws -> JSONValue?) { self.next = next }

    /// `next` may run on another thread, so `body` must touch nothing that it does.
    static func forEach(of next: @escaping () throws -> JSONValue?, _ body: (JSONValue) throws -> Void) throws {
        var bytes = 0
        while let value = try next() {
            try body(value)
            bytes += value.raw.count
            guard bytes >= threshold, value.raw.count < batchSize else { continue }
            bytes = 0
            switch try ReadAhead(next).run(body) {
            case .end?: return
            case .large(let value)?: try body(value)
            case .failed(let error)?: throw error
            case nil: break
            }
        }
    }

    /// Nil if no thread can be had.
    private func run(_ body: (JSONValue) throws -> Void) throws -> Ending? {
        guard let worker = try? Worker({ self.scan() }) else { return nil }
        do {
            defer {
                exchange.update { $0.isAbandoned = true }
                worker.join()
            }
            while let batch = nextFullBatch() {
                for index in 0..<batch.count { try body(batch[index]) }
                exchange.update { $0.empty.append(batch) }
            }
        }
        return ending
    }

    private func nextFullBatch() -> JSONBatch? {
        exchange.wait { $0.full.isEmpty ? ($0.isFinished ? .some(nil) : nil) : $0.full.removeFirst() }
    }

    private func nextEmptyBatch() -> JSONBatch? {
        exchange.wait { $0.isAbandoned ? .some(nil) : $0.empty.popLast().map { $0 } }
    }

    private func scan() {
        while let batch = nextEmptyBatch() {
            let found = fill(batch)
            if let found { ending = found }
            exchange.update {
                $0.full.append(batch)
                $0.isFinished = found != nil
            }
            if found != nil { return }
        }
    }

    /// Nil if there is more to read.
    private func fill(_ batch: JSONBatch) -> Ending? {
        batch.removeAll()
        do {
            while batch.size < Self.batchSize {
                guard let value = try next() else { return .end }
                guard value.raw.count < Self.batchSize else { return .large(value) }
                batch.append(value)
            }
            return nil
        } catch {
            return .failed(error)
        }
    }
}
