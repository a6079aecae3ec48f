import SyncEngine
import SyncdConfiguration
import SyncdInference
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

/// What `syncd init` prints for a source, loaded and run as it is.
struct InferredFeed {
    let text: String
    let configuration: Configuration
    private let directory: TemporaryDirectory

    init(_ source: String, headers: [String] = [], in directory: TemporaryDirectory? = nil) throws {
        self.directory = try directory ?? TemporaryDirectory()
        text = try Inference(source: source, headers: headers, spoolDirectory: self.directory.path, environment: [:])
            .text
        do {
            configuration = try Configuration.parse(Array(text.utf8), path: self.directory.path + "/syncd.yaml")
        } catch {
            throw Failure(.inference, "\(error.lines)\n\(text)")
        }
    }

    /// From a file of this content.
    init(document: String, name: String = "things.json") throws {
        let directory = try TemporaryDirectory()
        try self.init(try directory.write(name, document), in: directory)
    }

    /// Each entity as `name[key](field:type …)`.
    var outline: String {
        let entities = configuration.model.entities
        return entities.map { entity in
            let fields =
                entity.attributes.map { "\($0.name):\($0.type.rawValue)" }
                + entity.relationships.map { "\($0.name)>\(entities[$0.target].name)\($0.isToMany ? "*" : "")" }
            return
                "\(entity.name)[\(entity.key.map(entity.name).joined(separator: " "))](\(fields.joined(separator: " ")))"
        }.joined(separator: " ")
    }

    /// How many distinct keys a refresh sends of each entity. It must meet no problem.
    func refresh(environment: [String: String] = [:]) throws -> [Int] {
        let (feed, model) = (configuration.feeds[0], configuration.model)
        let resources = FetchResources(directory: directory.path, environment: environment)
        let fetcher = try Fetcher(feed: feed, model: model, order: FetchOrder(now: 0), resources: resources)
        let harvest = try fetcher.fetch(fetcher.dueParts(in: nil))
        #expect(
            harvest.spool.problems.isEmpty && harvest.warnings.isEmpty,
            "\(harvest.spool.problems) \(harvest.warnings)\n\(text)")
        var keys = [Set<[UInt8]>](repeating: [], count: model.entities.count)
        var reader = SpoolReader(harvest.spool)
        var offset = 0
        while offset < reader.end {
            let record = try reader.record(at: offset)
            keys[record.entity].insert(record.key.array)
            offset = record.end
        }
        return keys.map(\.count)
    }
}
