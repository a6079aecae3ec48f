import SyncdBytes
import SyncdModel

/// A regular expression that is matched in one pass over the text, following all ways at once.
/// Neither Swift's `Regex` nor glibc's can be interrupted, and both have short patterns that run for minutes.
package struct RegularExpression: TextTest {
    /// Of the program, in which a repetition is written out.
    package static let sizeLimit = 10_000

    private enum Instruction {
        case take(set: Int)
        case assert(RegexSyntax.Anchor)
        case fork(Int, Int)
        case jump(Int)
    }

    /// It has matched when it gets past its last instruction.
    private var program: [Instruction] = []
    private let sets: [ScalarSet]
    private var work = 0

    package init(_ pattern: String, foldsCase: Bool) throws(Failure) {
        var syntax = try RegexSyntax(pattern, foldsCase: foldsCase)
        let root = try syntax.parse()
        sets = syntax.sets
        try compile(root)
    }

    package func matches(_ text: ByteSlice, pause: () throws -> Void) rethrows -> Bool {
        let isAnchored = if case .assert(.start)? = program.first { true } else { false }
        // The position at which each instruction was last reached.
        var reached = [Int](repeating: -1, count: program.count)
        var (pending, advanced) = ([0], [Int]())
        var (position, steps) = (0, 0)
        var previous: Unicode.Scalar?
        while !pending.isEmpty {
            let current = position < text.count ? text.character(at: position) : nil
            while let place = pending.popLast() {
                if place == program.count { return true }
                if reached[place] == position { continue }
                reached[place] = position
                steps += 1
                if steps & 0xffff == 0 { try pause() }
                switch program[place] {
                case .take(let set):
                    if let current, sets[set].contains(current.value) { advanced.append(place + 1) }
                case .assert(let anchor):
                    if anchor.holds(between: previous, and: current?.value) { pending.append(place + 1) }
                case .fork(let first, let second):
                    pending.append(first)
                    pending.append(second)
                case .jump(let target):
                    pending.append(target)
                }
            }
            guard let current else { break }
            (previous, position) = current
            swap(&pending, &advanced)
            if !isAnchored { pending.append(0) }
        }
        return false
    }

    private mutating func compile(_ node: RegexSyntax.Node) throws(Failure) {
        work += 1
        guard work <= Self.sizeLimit else {
            throw Failure(
                .badPattern, "the expression has over \(Self.sizeLimit) parts, with its repetitions written out")
        }
        switch node {
        case .set(let index):
            program.append(.take(set: index))
        case .anchor(let anchor):
            program.append(.assert(anchor))
        case .sequence(let parts):
            for part in parts { try compile(part) }
        case .choice(let options):
            var exits: [Int] = []
            for option in options.dropLast() {
                let fork = placeholder()
                try compile(option)
                exits.append(placeholder())
                program[fork] = .fork(fork + 1, program.count)
            }
            if let last = options.last { try compile(last) }
            for exit in exits { program[exit] = .jump(program.count) }
        case .repetition(let part, let least, let most):
            for _ in 0..<least { try compile(part) }
            var forks: [Int] = []
            for _ in least..<(most ?? least + 1) {
                forks.append(placeholder())
                try compile(part)
            }
            if most == nil { program.append(.jump(forks[0])) }
            for fork in forks { program[fork] = .fork(fork + 1, program.count) }
        }
    }

    private mutating func placeholder() -> Int {
        program.append(.jump(0))
        return program.count - 1
    }
}
