import SyncEngine
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

extension Failure.Code {
    /// What was given is not a URL, a file or a header.
    package static let badSource = Self(rawValue: "bad_source")
    /// The feed shows too little to write a configuration from.
    package static let inference = Self(rawValue: "inference")
}

/// A configuration that is guessed from a sample of a feed. It holds no secret.
package struct Inference: Sendable {
    private static let errorNames = ["error", "errors"]

    package let text: String
    /// What the user has to do or know before the first refresh.
    package let notices: [String]

    /// Blocks while it fetches the first page or two. Each header is `NAME: VALUE`.
    package init(source: String, headers: [String], spoolDirectory: String, environment: [String: String])
        throws(Failure)
    {
        let source = try SampleSource(source, headers: headers)
        let environment = environment.merging(source.secrets.map { ($0.variable, $0.value) }) { $1 }
        let probe = try Probe(source.options, directory: spoolDirectory, environment: environment)
        do {
            self = try Self.study(source, probe)
        } catch let error as JSONError {
            throw probe.failure(from: Failure(.badDocument, "the feed is not JSON: \(error)"))
        } catch {
            throw probe.failure(from: error)
        }
    }

    private static func study(_ source: SampleSource, _ probe: Probe) throws -> Inference {
        func fetch(_ request: Probe.Request) throws -> Sample { try Sample(probe.fetch(request)) }
        let first = source.url.map(probe.firstRequest)
        let sample = try first.map(fetch) ?? Sample(probe.read(file: source.path))
        let lists = try Self.lists(in: sample, probe: probe)
        let trial = first.map { PagingTrial(sample: sample, list: lists[0], first: $0, fetch: fetch) }
        return Inference(source, sample: sample, lists: lists, paging: trial?.run() ?? .init())
    }

    private static func lists(in sample: Sample, probe: Probe) throws(Failure) -> [RecordList] {
        let document = sample.document
        let lists = sample.isNDJSON ? [RecordList(form: .array)] : ListFinder.lists(in: document)
        if let error = errorNames.compactMap({ document[$0] }).first(where: { !$0.saysNo }),
            lists.first?.form ?? .single == .single,
            Series([document]).idMember == nil
        {
            throw Failure(.serverError, "the server answered with an error: \(probe.excerpt(of: error.bytes))")
        }
        guard lists.first?.records(in: document)?.contains(where: { $0.value != .null }) == true else {
            throw Failure(
                .inference, "the feed has no records to learn from", hint: "Try a URL or a file that has some today.")
        }
        return lists
    }

    private init(_ source: SampleSource, sample: Sample, lists: [RecordList], paging: PagingTrial.Verdict) {
        let documents = [sample.document] + (paging.secondPage.map { [$0.document] } ?? [])
        var modeler = Modeler()
        var paging = paging
        let loads: [LoadDraft]
        if var resources = sample.isNDJSON ? nil : ResourceModeler(documents) {
            loads = resources.loads(with: &modeler)
            if paging.pagination == nil, source.url != nil, lists[0].form == .array {
                // JSON:API leaves this link out while there is one page.
                paging.pagination = Pagination()
                paging.pagination?.style = .nextURL(
                    Path(steps: Path(member: "links").steps + Path(member: "next").steps))
            }
        } else {
            loads = Self.worthLoading(lists, in: sample.document, isPaged: paging.secondPage != nil).map { list in
                let own = list.name.flatMap { ListFinder.usualNames.contains($0.folded) ? nil : $0 }
                let isMain = list.steps == lists[0].steps
                let name = own ?? (isMain ? source.name : list.name ?? "items")
                return LoadDraft(list, in: documents, name: name, isMain: isMain, modeler: &modeler)
            }
        }
        let feed =
            source.entries + Self.options(for: sample, paging: paging, isSingle: lists[0].form == .single)
            + (loads.count == 1 ? loads[0].entries : [.init("load", .items(loads.map(\.entries)))])
        let variables = source.secrets.map { "Set the variable \($0.variable) to \($0.meaning)." }
        let preface = [
            "Guessed by `syncd init` from a sample\(sample.isThinned ? " of evenly spaced records" : ""). "
                + "Search for \"Unsure\" to review it, then run `syncd refresh`."
        ]
        let name = source.name == "items" ? loads[0].entity.name.plural : source.name
        let lines =
            (preface + variables).flatMap { YAMLText.comment($0) } + [""]
            + YAMLText.lines([.init("entities", .block(modeler.entities.map(\.entry)))]) + [""]
            + YAMLText.lines([.init("feeds", .block([.init(name, .block(feed))]))])
        text = lines.joined(separator: "\n") + "\n"
        notices = variables + (paging.losesPages ? ["Only the first page is mirrored; see `paginate`."] : [])
    }

    /// Beside the main list: a longer one, and without paging those whose records have an identity.
    private static func worthLoading(_ lists: [RecordList], in document: JSONLiteral, isPaged: Bool) -> [RecordList] {
        let records = lists.map { $0.records(in: document)?.map(\.value) ?? [] }
        return lists.indices.filter { index in
            let describesColumns = ["fields", "columns"].contains(lists[index].name)
            let hasIdentity =
                lists[index].form == .dictionary || Series(records[index], named: lists[index].name).idMember != nil
            let isLongest = index == 1 && records[1].count > records[0].count
            return index == 0 || (!isPaged && !describesColumns && (isLongest || hasIdentity))
        }.map { lists[$0] }
    }

    private static func options(for sample: Sample, paging: PagingTrial.Verdict, isSingle: Bool) -> [YAMLText.Entry] {
        var entries = [YAMLText.Entry("every", .word("5m"), comment: "How often `syncd run` refreshes it.")]
        if let format = sample.isNDJSON ? .ndjson : sample.format { entries.append(.init("format", format.rawValue)) }
        if let encoding = sample.encoding {
            let doubt = encoding == .utf8 ? "the server says Latin-1, but the text is UTF-8." : "the feed is not UTF-8."
            entries.append(.init("encoding", encoding.rawValue, comment: EntityDraft.unsure(doubt)))
        }
        if let pagination = paging.pagination {
            entries.append(.init("paginate", pagination.written, comment: paging.doubt.map(EntityDraft.unsure)))
        }
        if !isSingle, let name = errorNames.first(where: { sample.document[$0]?.saysNo == true }) {
            entries.append(.init("error", name, comment: "Anything here fails the refresh."))
        }
        return entries
    }
}
