import SyncdHTTPClient
import SyncdLocalStore
import SyncdModel

/// The requests of one list: the one that its pager wants now, and those that it is expected to want after that.
///
/// An expected request is only a guess. Its answer is used if the pager comes to ask for that very request, and is
/// otherwise dropped, so a wrong guess costs a request and never a record.
final class PageQueue {
    struct Entry {
        let request: FilledRequest
        let exchange: Exchange
        /// What a 304 would stand for.
        let known: KnownPages.Known?
    }

    private(set) var current: Entry?
    private(set) var guesses: [Entry] = []
    /// How often the guesses were wrong. Each time halves how far it looks ahead.
    private var misses = 0
    private let draft: PartDraft
    private let known: KnownPages
    private var tools: FetchTools { draft.tools }

    init(for draft: PartDraft, known: KnownPages) { (self.draft, self.known) = (draft, known) }

    /// Makes the request that the pager wants the current one.
    func want(_ pager: Pager) throws(Failure) {
        let request = try pager.request.filled()
        if guesses.first?.request.identity == request.identity {
            current = guesses.removeFirst()
            return
        }
        if !guesses.isEmpty { misses += 1 }
        dropAll()
        current = submit(pager.request, as: request, number: pager.pages + 1)
    }

    /// The current entry, once it has its outcome.
    func takeAnswered() -> (entry: Entry, outcome: Result<Download, any Error>)? {
        guard let entry = current, let outcome = entry.exchange.outcome else { return nil }
        current = nil
        return (entry, outcome)
    }

    /// Asks for one more numbered page, if there is reason to.
    func readAhead(of position: ListPosition) -> Bool {
        let (distance, pager) = (guesses.count + 1, position.pager)
        let isTotalKnown = pager.isTotalKnown
        guard current != nil, position.pageSize > 0, isTotalKnown || tools.plan.feed.concurrency != nil else {
            return false
        }
        // With a total nothing is wasted, so it goes on while an early page is slow.
        let reach = isTotalKnown ? tools.requester.concurrency * 2 : tools.requester.concurrency - 1
        guard distance <= reach >> misses, distance <= tools.context.meter.pagesLeft,
            let page = pager.request(ahead: distance, pageSize: position.pageSize), let request = try? page.filled()
        else { return false }
        guesses.append(submit(page, as: request, number: pager.pages + 1 + distance))
        return true
    }

    /// Sends the request that a page leads to, before that page is mapped.
    func follow(_ answer: Pager.Answer, from pager: Pager) {
        guard guesses.isEmpty, tools.context.meter.pagesLeft > 0, let page = pager.request(foreseenAfter: answer),
            let request = try? page.filled()
        else { return }
        guesses.append(submit(page, as: request, number: pager.pages + 2))
        tools.requester.send()
    }

    /// Asks for the pager's page again, without conditions, and keeps the guesses.
    func askAgain(_ pager: Pager) throws(Failure) {
        current = submit(pager.request, as: try pager.request.filled(), number: pager.pages + 1)
    }

    func dropAll() {
        for entry in [current].compactMap(\.self) + guesses { tools.requester.drop(entry.exchange) }
        (current, guesses) = (nil, [])
    }

    private func submit(_ page: PageRequest, as request: FilledRequest, number: Int) -> Entry {
        let found = known.page(number)
        let exchange = Exchange(page, context: tools.context) { [known] url in
            found.flatMap { $0.subject == known.subject(of: request, at: url) ? $0.conditions : nil } ?? [:]
        } judge: { [draft] download in
            draft.tools.judge.verdict(on: download, page: draft.placing(download.page))
        }
        tools.requester.submit(exchange)
        return Entry(request: request, exchange: exchange, known: found)
    }
}
