import Foundation
import SyncdBytes
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdPosix

@testable import SyncEngine

/// The input is conditions without their braces, and after `|` a document in JSON or XML that is also the one record.
/// `where` reads all of it, and `error` and `when` an outline, but they must agree.
func fuzzConditions(_ input: [UInt8]) {
    let parts = input.split(separator: UInt8(ascii: "|"), maxSplits: 1, omittingEmptySubsequences: false)
    guard parts.count == 2, !parts[0].contains(where: { $0 < 0x20 }) else { return }
    let (conditions, body) = ("{\(String(decoding: parts[0], as: UTF8.self))}", Array(parts[1]))
    let yaml = """
        entities: {a: {key: id, attributes: {id: integer}}}
        feeds:
          a:
            url: http://a
            entity: a
            format: \(body.first == UInt8(ascii: "<") ? "xml" : "json")
            map: {id: $index}
            where: \(conditions)
            responses:
              - then: fail
                when: \(conditions)
        """
    guard let configuration = try? Configuration.parse(Array(yaml.utf8), path: "syncd.yaml") else { return }
    let (feed, model, directory) = (configuration.feeds[0], configuration.model, NSTemporaryDirectory())
    // An open quote makes one text of all that lies between the two places.
    guard feed.responses.first?.conditions == feed.mapping.loads[0].conditions else { return }
    let page = Page(body: ArraySource(body))
    func map(_ feed: Feed) -> Result<PageSummary, Failure> {
        let mapper = PageMapper(feed: feed, model: model, now: 0, wanted: [], cancellation: nil)
        return Result { () throws(Failure) in try mapper.map(page, into: Spool(directory: directory)) }
    }
    let judge = ResponseJudge(feed: feed, model: model, now: 0, directory: directory, cancellation: Cancellation())
    let fits = judge.ruling(on: page, status: 200) != nil
    guard let kept = try? map(feed).get(), "{<".utf8.contains(body.first ?? 0) else { return }
    check(fits == (kept.accepted == 1), "`when` says \(fits), but `where` keeps \(kept.accepted)")
    var failing = feed
    failing.mapping.error = .all(feed.responses[0].conditions)
    check(fits == ((try? map(failing).get()) == nil), "`when` says \(fits), and `error` the opposite")
}
