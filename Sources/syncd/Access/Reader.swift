import SyncdConfiguration
import SyncdLocalStore
import SyncdModel

/// The way to read: the file itself where this user can, since that is quickest and waits for no one.
enum Reader {
    case daemon(DaemonClient)
    case local(StoreReader)

    /// If the store has never had `entity`, it is read as empty.
    init(_ destination: Destination, entity: String? = nil) throws {
        switch destination {
        case .socket(let daemon):
            self = .daemon(daemon)
        case .configuration(let configuration):
            do {
                let store = try StoreReader.open(configuration.storePath)
                let isUseful = try store?.read { try Self.canAnswer($0, about: entity, under: configuration) }
                self = .local(try store.flatMap { isUseful == true ? $0 : nil } ?? .empty(configuration))
            } catch {
                guard let daemon = try? destination.daemon() else { throw error }
                self = .daemon(daemon)
            }
        }
    }

    var responder: any Responder {
        switch self {
        case .daemon(let daemon): daemon
        case .local(let store): store
        }
    }

    private static func canAnswer(_ view: StoreView, about entity: String?, under configuration: Configuration) throws
        -> Bool
    {
        guard try view.header().modelFingerprint != StoreView.fingerprint(of: configuration.model) else { return true }
        Console.warn(
            "the store's model is not the one in \(configuration.path), and this answer follows the store's. "
                + "To change it, run syncd migrate, or syncd reload while a daemon runs")
        if configuration.model.views?.contains(where: { $0.name == entity }) == true {
            return try view.model().views?.contains { $0.name == entity } == true
        }
        guard let wanted = configuration.model.entities.first(where: { $0.name == entity }) else { return true }
        let stored = try view.model()
        return ([wanted.name] + wanted.originalNames).contains { stored.entityIndex(named: $0) != nil }
    }
}
