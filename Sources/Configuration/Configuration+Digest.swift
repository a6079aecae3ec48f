import SyncEngine
import SyncdLocalStore
import SyncdPosix

extension Configuration {
    /// Equal for two files that declare the same model and would store the same records.
    package var digest: String {
        String(Term.of("\(StoreView.fingerprint(of: model))", feeds.map(\.outcomeTerm)).digest, radix: 16)
    }
}

extension Feed {
    /// Its fingerprint leaves out what makes no part due again, such as which parts there are.
    fileprivate var outcomeTerm: Term {
        .of(
            name, "\(policy.fingerprint)", values?.map(\.name), windows?.from, windows?.to, keepsFailedParts,
            "\(policy.maxShrink)", request.maxBytes, request.maxPages)
    }
}

extension Windows.Bound: Hashed {
    var term: Term {
        switch self {
        case .fixed(let moment): .of("fixed", "\(moment)")
        case .fromNow(let offset): .of("now", "\(offset.microseconds)")
        }
    }
}
