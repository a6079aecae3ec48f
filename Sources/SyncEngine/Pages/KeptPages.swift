import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// One part's pages in the file of `resume`.
final class KeptPages {
    private let file: ResumeFile
    private let draft: PartDraft
    private let earlier: [ResumeFile.Page]
    /// How many the file has. A page that cannot be kept ends the keeping.
    private var count: Int

    /// Nil without `resume`. If the part has pages there, it goes on at the time of their try.
    init?(of draft: PartDraft) throws {
        guard let file = draft.tools.resumeFile else { return nil }
        (self.file, self.draft, earlier) = (file, draft, try file.pages(of: draft.due.resumeKey))
        count = earlier.count
        struct Head: Decodable { let facts: PageNote.Facts }
        if let head = earlier.first.flatMap({ JSONLiteral.decode(Head.self, from: $0.note) }) {
            draft.now = head.facts.fetched
        }
    }

    func pages(from first: PageRequest) throws -> [(note: PageNote, source: any ByteSource, range: Range<Int>)] {
        guard !earlier.isEmpty else { return [] }
        let (url, pagination) = (try first.filled().url, draft.tools.plan.feed.pagination)
        let notes = earlier.compactMap { PageNote(decoding: $0.note, pagination: pagination, url: url) }
        return notes.count == earlier.count ? zip(notes, earlier).map { ($0, file.records, $1.range) } : []
    }

    /// The page's records are those in the spool since `mark`.
    func append(_ note: PageNote, number: Int, since mark: Spool.Mark, dropouts: Dropouts?) throws {
        let tools = draft.tools
        var note = note
        let added = draft.facts(since: mark)
        (note.facts.fetched, note.facts.records, note.facts.problems) = (added.fetched, added.records, added.problems)
        (note.facts.rejected, note.facts.cleared) = (added.rejected, added.cleared)
        count = min(count, number - 1)
        // A note cannot say which rows a page has left out, or failed to speak for.
        let isKeyless =
            note.answer.summary.isKeyless || (added.rejected > 0 && !tools.mapper.usage.keylessLoads.isEmpty)
        guard number == count + 1, !isKeyless, dropouts?.isEmpty != false,
            let bytes = note.encoded(for: tools.plan.feed, redactor: tools.context.redactor)
        else { return }
        try file.append(
            part: draft.due.resumeKey, number: number, note: bytes, records: mark.offset..<draft.spool.mark.offset,
            of: draft.spool.bytes)
        count = number
    }
}
