import SyncdBytes
import SyncdPosix

/// Turns one text into another, a piece at a time and from start to end.
protocol TextStage: AnyObject {
    /// Appends the next piece, which may be empty. Gives false with the last one.
    func produce(into output: inout ByteBuffer) throws -> Bool
}

/// What a stage produces, made when it is first read and kept so that it can be read again from anywhere.
final class StagedText: ByteSource {
    static let pieceSize = 1 << 16

    private let stage: any TextStage
    private let kept: SpillBuffer
    private var piece = ByteBuffer()
    private var hasMore: Result<Bool, any Error> = .success(true)

    init(_ stage: any TextStage, directory: String) {
        self.stage = stage
        kept = SpillBuffer(directory: directory)
    }

    func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        while offset >= kept.count, try hasMore.get() { hasMore = Result { try keepNextPiece() } }
        try kept.read(at: offset, upTo: limit, into: &buffer)
    }

    private func keepNextPiece() throws -> Bool {
        piece.removeAll()
        let hasMore = try stage.produce(into: &piece)
        try kept.append(piece.slice)
        return hasMore
    }
}
