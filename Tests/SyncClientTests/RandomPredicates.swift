import Foundation
import SyncdTestSupport

@testable import SyncClient

/// Hides the type of an expression, which otherwise spells its whole tree and so could not be chosen at random.
struct Part<Output>: StandardPredicateExpression, Translatable, CustomStringConvertible {
    private let expression: any StandardPredicateExpression<Output>

    init(_ expression: some StandardPredicateExpression<Output>) { self.expression = expression }

    init(from decoder: any Decoder) throws { throw PredicateError.invalidInput }
    func encode(to encoder: any Encoder) throws { throw PredicateError.invalidInput }

    var description: String { "\(expression)" }
    func evaluate(_ bindings: PredicateBindings) throws -> Output { try expression.evaluate(bindings) }
    func term(in scope: Scope) throws -> Term { try scope.term(for: expression) }

    subscript<Value>(keyPath: any KeyPath<Output, Value> & Sendable) -> Part<Value> {
        Part<Value>(PredicateExpressions.KeyPath(root: self, keyPath: keyPath))
    }
}

/// Builds the trees that `#Predicate` builds, at random.
final class RandomPredicates {
    typealias Build = PredicateExpressions
    typealias Scalar = Codable & Sendable & Equatable

    private var random: SeededGenerator
    /// For each row in scope, a way to make a test of it to a depth.
    private var rows: [(Int) -> Part<Bool>] = []

    init(seed: UInt64) { random = SeededGenerator(seed: seed) }

    func predicate<Model>(depth: Int, _ test: @escaping (Part<Model>, Int) -> Part<Bool>) -> Predicate<Model> {
        Predicate { body(of: Part($0), depth: depth, test) }
    }

    func film(_ film: Part<Film>, depth: Int) -> Part<Bool> {
        switch roll(depth > 0 ? 15 : 8) {
        case 0: optional(film[\.title], RandomCatalogue.texts, text)
        case 1: integer(film[\.year])
        case 2: optional(film[\.score], RandomCatalogue.reals, real)
        case 3: optional(film[\.rating], Film.Rating.allCases, rating)
        case 4: optional(film[\.released], RandomCatalogue.dates, date)
        case 5: optional(film[\.animated], [true, false]) { $0 }
        case 6: Part(Build.Equal(lhs: film[\.extra], rhs: Build.NilLiteral()))
        case 7: optional(film[\.studioID], [0, 1, 7], integer)
        case 8:
            optional(Part(Build.build_flatMap(film[\.studio]) { Part($0)[\.name] }), RandomCatalogue.texts, text)
        case 9, 10: toOne(film[\.studio], depth: depth, studio)
        case 11, 12, 13: toMany(film[\.characters], depth: depth, character)
        default: toMany(film[\.reviews], depth: depth, review)
        }
    }

    func studio(_ studio: Part<Studio>, depth: Int) -> Part<Bool> {
        switch roll(depth > 0 ? 7 : 3) {
        case 0: integer(studio[\.id])
        case 1: optional(studio[\.name], RandomCatalogue.texts, text)
        case 2: optional(studio[\.founded], RandomCatalogue.days) { ordered($0, RandomCatalogue.days) }
        case 3: toOne(studio[\.owner], depth: depth, self.studio)
        case 4: toMany(studio[\.subsidiaries], depth: depth, self.studio)
        default: toMany(studio[\.films], depth: depth, film)
        }
    }

    func character(_ character: Part<Character>, depth: Int) -> Part<Bool> {
        switch roll(depth > 0 ? 5 : 2) {
        case 0: text(character[\.name])
        case 1: optional(character[\.voice], RandomCatalogue.texts, text)
        case 2: toMany(character[\.studios], depth: depth, studio)
        default: toMany(character[\.films], depth: depth, film)
        }
    }

    func review(_ review: Part<Review>, depth: Int) -> Part<Bool> {
        depth > 0 && roll(2) == 0 ? film(review[\.film], depth: depth - 1) : optional(review[\.stars], [0, 2], integer)
    }

    // MARK: Logic and relationships

    private func body<Row>(of row: Part<Row>, depth: Int, _ test: @escaping (Part<Row>, Int) -> Part<Bool>) -> Part<
        Bool
    > {
        rows.append { test(row, $0) }
        defer { rows.removeLast() }
        return logic(size: roll(3), depth: depth)
    }

    private func logic(size: Int, depth: Int) -> Part<Bool> {
        // Mostly of the innermost row, and now and then of one outside the closure.
        guard size > 0 else { return roll(6) == 0 ? pick(rows)(min(depth, 1)) : rows[rows.count - 1](depth) }
        func part() -> Part<Bool> { logic(size: roll(size), depth: depth) }
        return switch roll(9) {
        case 0, 1: Part(Build.Conjunction(lhs: part(), rhs: part()))
        case 2, 3: Part(Build.Disjunction(lhs: part(), rhs: part()))
        case 4, 5: Part(Build.Negation(part()))
        case 6: Part(Build.Conditional(test: part(), trueBranch: part(), falseBranch: part()))
        case 7: Part(Build.Equal(lhs: part(), rhs: part()))
        default: Part(Build.NotEqual(lhs: part(), rhs: value(roll(2) == 0)))
        }
    }

    private func toOne<Row: Scalar>(
        _ row: Part<Row?>, depth: Int, _ test: @escaping (Part<Row>, Int) -> Part<Bool>
    ) -> Part<Bool> {
        unwrapping(row) { body(of: $0, depth: depth - 1, test) }
    }

    private func toMany<Row>(
        _ list: Part<[Row]>, depth: Int, _ test: @escaping (Part<Row>, Int) -> Part<Bool>
    ) -> Part<Bool> {
        func closure(_ row: Build.Variable<Row>) -> Part<Bool> { body(of: Part(row), depth: depth - 1, test) }
        let list = roll(4) == 0 ? Part(Build.build_filter(list, closure)) : list
        return switch roll(8) {
        case 0: list[\.isEmpty]
        case 1: ordered(list[\.count], [-1, 0, 1, 2, 3, .max])
        case 2, 3, 4: Part(Build.build_allSatisfy(list, closure))
        default: Part(Build.build_contains(list, where: closure))
        }
    }

    // MARK: Optionals

    private func optional<Value: Scalar>(
        _ part: Part<Value?>, _ values: [Value], _ test: (Part<Value>) -> Part<Bool>
    ) -> Part<Bool> {
        switch roll(4) {
        case 0: equatable(part, values + [nil])
        case 1: test(Part(Build.NilCoalesce(lhs: part, rhs: value(pick(values)))))
        default: unwrapping(part, test)
        }
    }

    private func unwrapping<Value: Scalar>(_ part: Part<Value?>, _ test: (Part<Value>) -> Part<Bool>) -> Part<Bool> {
        let isNil = Part(Build.Equal(lhs: part, rhs: Build.NilLiteral()))
        func forced() -> Part<Bool> { test(Part(Build.ForcedUnwrap(part))) }
        func mapped() -> Part<Bool?> { Part(Build.build_flatMap(part) { test(Part($0)) }) }
        return switch roll(6) {
        case 0: Part(Build.Conjunction(lhs: Build.Negation(isNil), rhs: forced()))
        case 1: Part(Build.Disjunction(lhs: isNil, rhs: forced()))
        case 2: equatable(mapped(), [true, false, nil])
        default: Part(Build.NilCoalesce(lhs: mapped(), rhs: value(roll(2) == 0)))
        }
    }

    // MARK: Values

    private func text(_ part: Part<String>) -> Part<Bool> {
        switch roll(6) {
        case 0, 1: Part(Build.CollectionContainsCollection(base: part, other: value(pick(RandomCatalogue.texts))))
        case 2: Part(Build.SequenceStartsWith(base: part, prefix: value(pick(RandomCatalogue.texts))))
        case 3 where roll(3) == 0: part[\.isEmpty]
        default: ordered(part, RandomCatalogue.texts)
        }
    }

    private func integer(_ part: Part<Int>) -> Part<Bool> { ordered(part, RandomCatalogue.integers) }

    private func real(_ part: Part<Double>) -> Part<Bool> {
        roll(4) == 0
            ? comparison(part, value(pick([.nan, .infinity, -.infinity]))) : ordered(part, RandomCatalogue.reals)
    }

    private func date(_ part: Part<Date>) -> Part<Bool> {
        let between = RandomCatalogue.dates.map { $0 + 4e-7 }
        let far = [Date.distantPast, .distantFuture] + [-1e15, 1e15].map(Date.init(timeIntervalSince1970:))
        return ordered(part, RandomCatalogue.dates + between + far)
    }

    private func rating(_ part: Part<Film.Rating>) -> Part<Bool> {
        roll(3) == 0 ? ordered(part[\.rawValue], ["G", "PG", "R"]) : equatable(part, Film.Rating.allCases)
    }

    private func ordered<Value: Scalar & Comparable>(_ part: Part<Value>, _ values: [Value]) -> Part<Bool> {
        let ends = [pick(values), pick(values)].sorted()
        return switch roll(10) {
        case 0: Part(Build.RangeExpressionContains(range: value(ends[0]..<ends[1]), element: part))
        case 1:
            Part(
                Build.RangeExpressionContains(
                    range: Build.ClosedRange(lower: value(ends[0]), upper: value(ends[1])), element: part))
        case 2: Part(Build.RangeExpressionContains(range: value(ends[0]...), element: part))
        case 3, 4: equatable(part, values)
        case 5: Part(Build.build_contains(value(ends), where: { comparison(part, Part($0)) }))
        default: comparison(part, value(pick(values)))
        }
    }

    private func comparison<Value: Comparable>(_ left: Part<Value>, _ right: Part<Value>) -> Part<Bool> {
        let kinds: [Build.ComparisonOperator] = [.lessThan, .lessThanOrEqual, .greaterThan, .greaterThanOrEqual]
        let sides = [left, right].shuffled(using: &random)
        return Part(Build.Comparison(lhs: sides[0], rhs: sides[1], op: pick(kinds)))
    }

    private func equatable<Value: Scalar>(_ part: Part<Value>, _ values: [Value]) -> Part<Bool> {
        switch roll(3) {
        case 0: Part(Build.Equal(lhs: value(pick(values)), rhs: part))
        case 1: Part(Build.NotEqual(lhs: part, rhs: value(pick(values))))
        default: Part(Build.SequenceContains(sequence: value((0..<roll(6)).map { _ in pick(values) }), element: part))
        }
    }

    private func value<Value: Codable & Sendable>(_ value: Value) -> Part<Value> { Part(Build.Value(value)) }
    private func roll(_ count: Int) -> Int { Int.random(in: 0..<count, using: &random) }
    private func pick<Value>(_ values: [Value]) -> Value { values[roll(values.count)] }
}
