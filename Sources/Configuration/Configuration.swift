import Glibc
import SyncEngine
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// A checked configuration file. Its paths are absolute.
package struct Configuration: Sendable, Equatable {
    static let sizeLimit = 4 << 20

    package var path: String
    package var storePath: String
    package var socketPath: String
    package var socketMode: UInt32 = 0o660
    package var listen: Listen?
    /// How long followers can still learn of a deletion.
    package var history: Duration = .seconds(7 * 86400)
    package var model: Model
    /// In the order of the file.
    package var feeds: [Feed]
    /// Likely slips, each with its place.
    package var warnings: [String] = []

    package var setup: Store.Setup { Store.Setup(model: model, feeds: feeds.map(\.policy), history: history) }

    package func feed(named name: String) throws(Failure) -> Feed {
        let found = try Scheduler.select([name], among: feeds.map(\.name))
        return feeds.filter { found.contains($0.name) }[0]
    }

    /// The path of the file to load. One that is named, by `explicit` or `$SYNCD_CONFIG`, need not exist.
    package static func locate(explicit: String?, environment: [String: String]) throws(ConfigurationErrors) -> String {
        func variable(_ name: String) -> String? { environment[name].flatMap { $0.isEmpty ? nil : $0 } }
        if let named = explicit ?? variable("SYNCD_CONFIG") { return named }
        let home = variable("XDG_CONFIG_HOME") ?? variable("HOME").map { $0 + "/.config" }
        let candidates = ["syncd.yaml", home.map { $0 + "/syncd/syncd.yaml" }, "/etc/syncd/syncd.yaml"].compactMap(
            \.self)
        // A file that may be there but is closed to us is taken, so that loading it gives the reason.
        if let found = candidates.first(where: { access($0, F_OK) == 0 || errno == EACCES }) { return found }
        throw ConfigurationErrors(
            path: "syncd.yaml",
            "there is no configuration here, nor at \(candidates.dropFirst().joined(separator: " or ")). "
                + "Name one with --config, or make one with `syncd init URL > syncd.yaml`")
    }

    package static func load(path: String) throws(ConfigurationErrors) -> Configuration {
        try parse(read(path: path), path: path)
    }

    static func read(path: String) throws(ConfigurationErrors) -> [UInt8] {
        do {
            return try File(path: path).readAll(limit: sizeLimit)
        } catch let error as SystemError where error.code == EFBIG {
            throw ConfigurationErrors(path: path, "the file is larger than \(sizeLimit >> 20) MiB")
        } catch let error as SystemError {
            // The line starts with the path already.
            throw ConfigurationErrors(path: path, SystemError(error.code, "read the configuration").description)
        } catch {
            throw ConfigurationErrors(path: path, "\(error)")
        }
    }

    /// Relative paths in the text are relative to `path`, which errors name as it is given.
    package static func parse(_ bytes: [UInt8], path: String) throws(ConfigurationErrors) -> Configuration {
        let log = ErrorLog(path: path)
        let root: YAMLNode?
        let directory: Directory
        do {
            root = try TreeBuilder.tree(of: bytes, log: log)
        } catch {
            throw ConfigurationErrors(path: path, items: [.init(place: error.place, message: error.message)])
        }
        do {
            directory = try Directory(containing: path)
        } catch {
            throw ConfigurationErrors(path: path, "\(error)")
        }
        guard let root else {
            log.report("the file is empty. It needs `entities` and `feeds`; `syncd init URL` writes them", at: .start)
            throw log.errors(path: path)
        }
        let name = FileSystem.name(of: path)
        let node = Node(yaml: root, key: name, keyPlace: root.place, log: log)
        let section = Section<TopKey>(node, "a mapping with `entities` and `feeds`") { $0.hasPrefix("x-") }
        let configuration = section.map {
            Configuration($0, Includes(of: $0, size: bytes.count), path: directory.resolve(name), in: directory)
        }
        guard var configuration, log.count == 0 else { throw log.errors(path: path) }
        configuration.warnings = log.warnings(path: path)
        return configuration
    }
}

extension Configuration {
    private init(_ section: Section<TopKey>, _ files: Includes, path: String, in directory: Directory) {
        let catalog = Catalog(
            files[.entities] ?? section.require(.entities, "{item: {key: id, attributes: {id: integer}}}"))
        self.init(
            path: path, storePath: section[.store]?.file(in: directory) ?? directory.resolve("cache.db"),
            socketPath: section[.socket]?.file(in: directory) ?? directory.resolve("syncd.sock"), model: catalog.model,
            feeds: files[.feeds].map { FeedSet.read($0, catalog: catalog, directory: directory) } ?? [])
        model.views = catalog.views(files[.views])
        socketMode = section[.socketMode]?.fileMode() ?? socketMode
        listen = section[.listen]?.listen(in: directory)
        history = section[.history]?.duration(allowingZero: true) ?? history
        if Set([path, storePath, socketPath]).count < 3 {
            (storePath == path ? section[.store] : section[.socket] ?? section[.store])?
                .report("the store, the socket and this file must each have a path of their own")
        }
    }
}
