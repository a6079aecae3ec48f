import SyncEngine
import SyncdConfiguration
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
    /// The names that an existing configuration uses, which the new ones must differ from.
    package struct TakenNames {
        fileprivate var tables: [String] = []
        fileprivate var feeds: [String] = []
        fileprivate var variables: [String] = []

        package init() {}

        package init(in file: ConfigurationFile) {
            tables = file.configuration.model.entities.flatMap { entity in
                [entity.name] + entity.originalNames
                    + (entity.relationships.map(\.name) + ["history"]).map { "\(entity.name)_\($0)" }
            }
            tables += (file.configuration.model.views ?? []).map(\.name)
            (feeds, variables) = (file.configuration.feeds.map(\.name), file.words)
        }
    }

    private static let errorNames = ["error", "errors"]
    private static let namedListLimit = 50

    /// A whole configuration.
    package let text: String
    /// Its entities and its feed, for a configuration that has others.
    package let entities: ConfigurationPart
    package let feeds: ConfigurationPart
    package let feedName: String
    /// What the user has to do or know before the first refresh.
    package let notices: [String]

    /// Blocks while it fetches the first page or two. Each header is `NAME: VALUE`.
    package init(
        source: String, headers: [String], spoolDirectory: String, environment: [String: String],
        taken: TakenNames = TakenNames()
    ) throws(Failure) {
        let source = try SampleSource(source, headers: headers, takenVariables: taken.variables)
        let environment = environment.merging(source.secrets.map { ($0.variable, $0.value) }) { $1 }
        let probe = try Probe(source.options, directory: spoolDirectory, environment: environment)
        func fetch(_ request: Probe.Request) throws -> Sample {
            try Sample(probe.fetch(request), directory: spoolDirectory)
        }
        do {
            let first = source.url.map(probe.firstRequest)
            let sample = try first.map(fetch) ?? Sample(probe.read(file: source.path), directory: spoolDirectory)
            let lists = try Self.lists(in: sample, probe: probe)
            let trial = first.map { PagingTrial(sample: sample, list: lists[0], first: $0, fetch: fetch) }
            self = Inference(source, sample: sample, lists: lists, paging: trial?.run() ?? .init(), taken: taken)
        } catch let error as JSONError {
            throw probe.failure(from: Failure(.badDocument, "the feed is not JSON, CSV or XML: \(error)"))
        } catch {
            throw probe.failure(from: error)
        }
    }

    private static func lists(in sample: Sample, probe: Probe) throws(Failure) -> [RecordList] {
        let document = sample.document
        let lists =
            sample.isBare ? [RecordList(form: .array)] : ListFinder.lists(in: document, isXML: sample.format == .xml)
        if let error = (errorNames + ["Error"]).compactMap({ document[$0] }).first(where: { !$0.saysNo }),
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

    private init(
        _ source: SampleSource, sample: Sample, lists: [RecordList], paging: PagingTrial.Verdict, taken: TakenNames
    ) {
        let documents = [sample.document] + (paging.secondPage.map { [$0.document] } ?? [])
        var modeler = Modeler(documents: documents, format: sample.format)
        for name in taken.tables { _ = modeler.tables.reserve(name) }
        var paging = paging
        let loads: [LoadDraft]
        if var resources = sample.format == .json ? ResourceModeler(documents) : nil {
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
        let main = loads[0].entity
        main.comment =
            (main.comment.map { $0 + " " } ?? "") + "To keep the past versions of its rows, add `keep_history: 90d`."
        var feedNames = NamePool()
        for name in taken.feeds { _ = feedNames.reserve(name) }
        feedName = feedNames.claim([source.name == "items" ? main.name.plural : source.name])
        let options =
            source.entries + Self.options(for: sample, paging: paging, list: lists[0])
            + (loads.count == 1 ? loads[0].entries : [.init("load", .items(loads.map(\.entries)))])
        let remarks = sample.remarks + Self.remarks(on: sample.document, lists: lists, loads: loads)
        let feed = YAMLText.Entry(
            feedName, .block(options),
            comment: remarks.isEmpty ? nil : EntityDraft.unsure(remarks.joined(separator: " ")))
        (entities, feeds) = (YAMLText.part(modeler.entities.map(\.entry)), YAMLText.part([feed]))
        let variables = source.secrets.map { "Set the variable \($0.variable) to \($0.meaning)." }
        let preface =
            "Guessed by `syncd init` from a sample\(sample.isThinned ? " of evenly spaced records" : ""). "
            + "Search for \"Unsure\" to review it, then run `syncd refresh`."
        var lines = ([preface] + variables).flatMap { YAMLText.comment($0) }
        lines += [""] + YAMLText.lines([.init("entities", .block(modeler.entities.map(\.entry)))])
        lines += [""] + YAMLText.lines([.init("feeds", .block([feed]))])
        text = lines.joined(separator: "\n") + "\n"
        notices = variables + (paging.losesPages ? ["Only the first page is mirrored; see `paginate`."] : [])
    }

    /// Names the lists that no load reads.
    private static func remarks(on document: JSONLiteral, lists: [RecordList], loads: [LoadDraft]) -> [String] {
        let loaded = loads.map { Array($0.records.steps.prefix { $0 != .everyElement && $0 != .everyMember }) }
        let keyed = lists.filter { $0.form != .array && !loaded.contains($0.steps) }
        let others =
            keyed.map { (path: $0.path, count: $0.records(in: document)?.count ?? 0) }
            + ListFinder.otherLists(in: document, beside: loaded + keyed.map(\.steps))
        guard !others.isEmpty else { return [] }
        let named = others.prefix(namedListLimit).map { "`\($0.path)` (\($0.count))" }.joined(separator: ", ")
        let rest = others.count > namedListLimit ? " and \(others.count - namedListLimit) more" : ""
        return ["These lists are not loaded: \(named)\(rest). Each needs an entity and an item of `load`."]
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

    private static func options(for sample: Sample, paging: PagingTrial.Verdict, list: RecordList) -> [YAMLText.Entry] {
        var entries = [YAMLText.Entry("every", .word("5m"), comment: "How often `syncd run` refreshes it.")]
        entries += sample.options
        if let pagination = paging.pagination {
            entries.append(.init("paginate", pagination.written, comment: paging.doubt.map(EntityDraft.unsure)))
        }
        let isGoogle =
            sample.document["nextPageToken"] != nil || sample.document["kind"]?.keyText?.contains("#") == true
        let omitsList = paging.omitsEmptyList || isGoogle && list.form == .array && list.steps.count == 1
        if omitsList {
            let doubt = EntityDraft.unsure("Google's APIs leave out an empty list, and this looks like one of them.")
            let comment = paging.omitsEmptyList ? "The server leaves out an empty list." : doubt
            entries.append(.init("absent_is_empty", .word("true"), comment: comment))
        }
        // An error lacks the list too, and must not pass for an empty one.
        let usualError = omitsList && sample.document["error"] == nil ? "error" : nil
        if list.form != .single,
            let name = errorNames.first(where: { sample.document[$0]?.saysNo == true }) ?? usualError
        {
            entries.append(.init("error", name, comment: "Anything here fails the refresh."))
        }
        return entries
    }
}
