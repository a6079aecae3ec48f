import SyncdBytes

extension Statement {
    /// Binds the next `count` encoded values from parameter 1 on. They must stay in place until the statement has run.
    package func bindEncoded(_ reader: inout ByteReader, count: Int, textIsBlob: Bool = false) {
        for index in 0..<count {
            let value = reader.value()
            if textIsBlob, case .text(let bytes) = value {
                bind(index + 1, blob: bytes, copying: false)
            } else {
                bind(index + 1, value, copying: false)
            }
        }
    }
}
