import SyncEngine
import SyncdPosix

/// `listen`: where the daemon serves over TCP, and whom.
package struct Listen: Sendable, Equatable {
    package let address: TCPAddress
    package let token: Secret?
    package let origins: [String]
    /// As `file:line:column`, for what can only go wrong when the daemon starts.
    package let addressPlace: String
    package let tokenPlace: String
}

enum ListenKey: String, Vocabulary { case address, token, origins }

extension Node {
    func listen(in directory: Directory) -> Listen? {
        let section = isMapping ? Section<ListenKey>(self, "a mapping with `address`") : nil
        let addressNode = isMapping ? section?.require(.address, "\"127.0.0.1:8080\"") : self
        let address = addressNode?.parsed(as: "an IP address and a port, as in \"127.0.0.1:8080\" or \"[::1]:8080\"") {
            TCPAddress($0).flatMap { $0.port == 0 ? nil : $0 }
        }
        let tokenNode = section?[.token]
        let token = tokenNode?.scalar == "none" ? nil : tokenNode?.secret(in: directory)
        let origins = section?[.origins]?.items.compactMap { $0.origin() } ?? []
        guard let addressNode, let address else { return nil }
        if tokenNode == nil, !address.isLoopback, section?.strays.isEmpty != false {
            addressNode.report(
                "other machines can reach this address, so it needs a token, as in `{address: \"\(address)\", token: "
                    + "{file: reader.token}}`. To let anyone read, write `token: none`")
        }
        return Listen(
            address: address, token: token, origins: origins, addressPlace: log.name(addressNode.yaml.place),
            tokenPlace: log.name((tokenNode ?? self).yaml.place))
    }

    /// It is matched exactly, so one that no browser would send is a mistake.
    private func origin() -> String? {
        let form = "origins as a browser sends them, such as `https://charts.example.com` or `http://localhost:3000`"
        return parsed(as: form + ", in lower case and with no path, wildcard or default port") { text in
            let parts = text.split(separator: "/", omittingEmptySubsequences: false)
            guard parts.count == 3, parts[0].count > 1, parts[0].hasSuffix(":"), parts[1].isEmpty, !parts[2].isEmpty,
                text.allSatisfy({ $0.isASCII && ($0.isLowercase || $0.isNumber || "+-._:/[]".contains($0)) }),
                !(parts[0] == "http:" && text.hasSuffix(":80")), !(parts[0] == "https:" && text.hasSuffix(":443"))
            else { return nil }
            return text
        }
    }
}
