import SyncdBytes

extension Statement {
    /// Binds the next `count` encoded values from parameter `first` on. They must stay in place until the statement has run.
    package func bindEncoded(_ reader: inout ByteReader, count: Int, from first: Int = 1, textIsBlob: Bool = false) {
        for index in first..<first + count {
            let value = reader.value()
            if textIsBlob, case .text(let bytes) = value {
                bind(index, blob: bytes, copying: false)
            } else {
                bind(index, value, copying: false)
            }
        }
    }
}
