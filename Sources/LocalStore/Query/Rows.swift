import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdSQLite

/// A cursor over the rows of a query, of one of its embeds, or of a caller's own SQL.
package final class Rows {
    package struct Field: Sendable {
        package enum Kind: Sendable {
            case value(AttributeType)
            /// From the user's own SQL, which can give a blob, or text of any bytes.
            case unchecked(AttributeType)
            case embed(isToMany: Bool)
            /// A list of one field of the embedded rows.
            case spread(field: Int)
        }

        package let name: String
        package let kind: Kind

        init(name: String, kind: Kind) { (self.name, self.kind) = (name, kind) }

        init(name: String, showing term: Term) {
            self.init(name: name, kind: term.isDerived ? .unchecked(term.type) : .value(term.type))
        }
    }

    /// What writing a field as JSON needs for every row, with no reference to count.
    package struct Member: BitwiseCopyable {
        /// Its name in quotes, and the colon.
        package let label: ByteSlice
        /// Nil unless its kind is `value`.
        package let type: AttributeType?
    }

    package let fields: [Field]
    let tieWatch: TieWatch?
    @exclusivity(unchecked) private var labels = ByteBuffer()
    /// By field, made when first asked for.
    @exclusivity(unchecked) private var members = PlainArray<Member>()
    /// The parameters that hold the values which its rows are compared with, in the order of the conditions.
    private var comparisons: [Int] = []
    private let statement: Statement
    private let runner: QueryRunner
    private let origin: (scope: Scope, schema: QuerySchema)?
    /// By field, made when first asked for.
    private var embeds: [Rows?] = []

    init(
        _ scope: Scope, from source: Select.Source, schema: QuerySchema, runner: QueryRunner, tieWatch: TieWatch? = nil
    ) throws {
        var select = Select(scope, from: source, schema: schema, runner: runner)
        statement = try runner.lease(tieWatch == nil ? select.outputs() : select.outputsWithTies(), select.values)
        (self.runner, self.tieWatch) = (runner, tieWatch)
        origin = (scope, schema)
        comparisons = select.comparisons
        fields = scope.query.isWholeRow ? scope.table.allFields : scope.query.outputs.map(Self.field)
    }

    private static func field(for output: Output) -> Field {
        switch output.content {
        case .value(let term): Field(name: output.name, showing: term)
        case .embed(_, _, let isToMany):
            Field(name: output.name, kind: output.listed.map(Field.Kind.spread) ?? .embed(isToMany: isToMany))
        }
    }

    /// Of a caller's own statement.
    init(_ statement: Statement, runner: QueryRunner) {
        self.statement = statement
        self.runner = runner
        (origin, tieWatch) = (nil, nil)
        fields = (0..<statement.columnCount).map { Field(name: statement.columnName($0), kind: .unchecked(.text)) }
    }

    /// Moves to the next row. After it has given false it must not be called again, except after `start`.
    package func next() throws -> Bool {
        try runner.step(statement) && tieWatch?.admits(statement.value(statement.columnCount - 1)) != false
    }

    /// Valid as long as the rows are.
    package func member(_ field: Int) -> Member {
        if members.count == 0 { makeMembers() }
        return members[field]
    }

    @inline(never) private func makeMembers() {
        let ranges = fields.map { field in
            let start = labels.count
            labels.appendJSONString(field.name)
            labels.append(UInt8(ascii: ":"))
            return start..<labels.count
        }
        for (field, range) in zip(fields, ranges) {
            let type: AttributeType? = if case .value(let type) = field.kind { type } else { nil }
            members.append(Member(label: labels.slice.part(range), type: type))
        }
    }

    /// Valid until `next`.
    package func value(_ field: Int) -> ValueView { statement.value(field) }

    package func isBlob(_ field: Int) -> Bool { statement.isBlob(field) }

    /// Starts over, with the rows for this rowid.
    package func start(at rowid: Int64) {
        statement.reset()
        statement.bind(1, .integer(rowid))
    }

    /// Before a run, gives another value to one of the comparisons in the query's conditions.
    func compare(_ comparison: Int, with value: Value) {
        value.withView { statement.bind(comparisons[comparison], $0) }
    }

    /// The current row's related rows. Nil where they belong to a spread row that is missing.
    package func embedded(_ field: Int) throws -> Rows? {
        guard let (scope, schema) = origin, case .embed(let index, let via, _) = scope.query.outputs[field].content,
            case .integer(let parent) = value(field)
        else { return nil }
        if embeds.isEmpty { embeds = Array(repeating: nil, count: fields.count) }
        let rows =
            try embeds[field] ?? Rows(scope.embed(at: via + [index]), from: .related, schema: schema, runner: runner)
        embeds[field] = rows
        rows.start(at: parent)
        return rows
    }
}
