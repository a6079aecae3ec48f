import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

extension Sink {
    /// `{"version", "more", "changes"}`
    func putPage(_ page: ChangePage, in snapshot: Snapshot) throws {
        bytes.append(#"{"version":"\#(page.version)","more":\#(page.hasMore),"changes":["#)
        var tables: [Int: Rows] = [:]
        for (index, change) in page.changes.enumerated() {
            if index > 0 { put(",") }
            try putChange(change, in: snapshot, tables: &tables)
        }
        bytes.append("]}")
    }

    /// A server-sent event for each change.
    func putEvents(_ page: ChangePage, in snapshot: Snapshot) throws {
        var tables: [Int: Rows] = [:]
        for change in page.changes {
            bytes.append("id: \(change.version)\ndata: ")
            try putChange(change, in: snapshot, tables: &tables)
            bytes.append("\n\n")
        }
    }

    private func putChange(_ change: ChangePage.Change, in snapshot: Snapshot, tables: inout [Int: Rows]) throws {
        let table = snapshot.schema.tables[change.entity]
        bytes.append(#"{"entity":"#)
        bytes.appendJSONString(table.name)
        switch change.operation {
        case .upsert(let rowid):
            let rows = try tables[change.entity] ?? snapshot.runner.rowsByID(of: change.entity, in: snapshot.schema)
            tables[change.entity] = rows
            rows.start(at: rowid)
            guard try rows.next() else { throw Failure(.store, "the history names a \(table.name) that is not there") }
            bytes.append(#","op":"upsert","key":"#)
            try putObject(rows, fields: table.key)
            bytes.append(#","row":"#)
            try putObject(rows)
        case .delete(let key, let cause):
            bytes.append(#","op":"delete","key":{"#)
            for (index, value) in zip(table.key, key) {
                if index != table.key.first { put(",") }
                bytes.appendJSONString(table.columns[index].name)
                put(":")
                value.withView { putJSON($0, as: table.columns[index].type) }
            }
            bytes.append(#"},"cause":"#)
            bytes.appendJSONString(cause)
        }
        bytes.append(#","at":"#)
        if let time = change.time {
            put("\"")
            bytes.appendTimestamp(time)
            put("\"")
        } else {
            bytes.append("null")
        }
        put("}")
        try flushIfFull()
    }
}
