import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// A record that is being mapped. There is one frame for each depth, and its buffers serve record after record.
/// The outermost frame holds what `$parent` means for a listed record.
final class Frame {
    struct KeyPart: BitwiseCopyable {
        let start: Int
        let end: Int
        let isNested: Bool
    }

    /// 0 for a listed record.
    let depth: Int
    unowned(unsafe) let parent: Frame?
    @exclusivity(unchecked) private var inner: Frame?
    @exclusivity(unchecked) var item: Item? { didSet { generation &+= 1 } }
    /// Tells one item from the next.
    @exclusivity(unchecked) private(set) var generation = 0
    /// `$key`, if a dictionary lies between the enclosing record and this one.
    @exclusivity(unchecked) var dictionaryKey: JSONString?
    /// `$index`
    @exclusivity(unchecked) var index = 0
    /// The length of its JSON path.
    @exclusivity(unchecked) var pathLength = 0
    @exclusivity(unchecked) var key = ByteBuffer()
    @exclusivity(unchecked) var keyParts = PlainArray<KeyPart>()
    @exclusivity(unchecked) var body = ByteBuffer()
    /// The decoded text of the field at hand, which must outlast the records nested there.
    @exclusivity(unchecked) var text = ByteBuffer()
    @exclusivity(unchecked) private var keyText = ByteBuffer()
    @exclusivity(unchecked) private var indexText = ByteBuffer()

    /// In the outermost frame, the edges of the window as text, and where each lies in it.
    private var windowText = ByteBuffer()
    private var windowEdges: [TimeWindow.Edge: Range<Int>] = [:]

    init(parent: Frame? = nil) {
        self.parent = parent
        depth = parent.map { $0.depth + 1 } ?? -1
    }

    @inline(__always) var child: Frame {
        if let inner { return inner }
        let made = Frame(parent: self)
        inner = made
        return made
    }

    func ancestor(_ levels: Int) -> Frame? {
        var frame: Frame? = self
        for _ in 0..<min(levels, depth + 2) { frame = frame?.parent }
        return frame
    }

    func keyItem() -> Item? {
        guard let dictionaryKey else { return parent?.keyItem() }
        return dictionaryKey.decoded(scratch: &keyText).map { .scalar(Scalar(.string, $0)) }
    }

    func enter(_ window: TimeWindow, in calendar: LocalCalendar) {
        windowText.removeAll()
        for edge in TimeWindow.Edge.allCases {
            let start = windowText.count
            windowText.append(calendar.text(of: window[edge]))
            windowEdges[edge] = start..<windowText.count
        }
    }

    func windowItem(_ edge: TimeWindow.Edge) -> Item? {
        guard let range = windowEdges[edge] else { return parent?.windowItem(edge) }
        return .scalar(Scalar(.string, windowText.slice.part(range)))
    }

    func indexItem() -> Item {
        indexText.removeAll()
        indexText.appendJSONNumber(Int64(index))
        return .scalar(Scalar(.number, indexText.slice))
    }
}
