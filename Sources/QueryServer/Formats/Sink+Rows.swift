import SyncdLocalStore

extension Sink {
    /// Writes all the rows, and counts them in `deadline`. For one object it writes the first, and counts the others.
    func putAll(_ rows: Rows, as format: Format, deadline: Deadline) throws {
        stripsNulls = format.stripsNulls
        if format.kind == .array { put("[") }
        if format.kind == .csv { putCSVHeader(rows) }
        while try rows.next() {
            switch format.kind {
            case .array:
                if deadline.rows > 0 { put(",") }
                try putObject(rows)
            case .object:
                if deadline.rows == 0 { try putObject(rows) }
            case .ndjson:
                try putObject(rows)
                put("\n")
            case .csv:
                try putCSV(rows)
            }
            deadline.rows += 1
            try flushIfFull()
        }
        if format.kind == .array { put("]") }
        guard format.kind == .object, deadline.rows != 1 else { return }
        // PostgREST's clients read the number in the details.
        throw RequestError(
            .notOneRow, "one object was asked for, and there is not exactly one row",
            details: "The result contains \(deadline.rows) rows")
    }
}
