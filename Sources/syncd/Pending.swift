import LocalStore
import Model

extension Store { func close() {} }

extension Failure.Code { static let noStore = Self(rawValue: "no_store") }
