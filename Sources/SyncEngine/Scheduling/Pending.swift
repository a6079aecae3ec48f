import LocalStore
import Model

extension Store {
    func standing(of feed: String) throws(Failure) -> MergeResult { throw Failure(.store, "not built") }
}
