import SyncEngine
import SyncdModel
import Testing

@Suite struct LinkTests {
    private func shelves(_ options: String = "", book: String = "") -> String {
        """
        shelf: {key: id, attributes: {id: integer, size: integer},
          relationships: {books: {to: book, many: true, inverse: shelf\(options)}}},
          book: {key: id, unique: [isbn], attributes: {id: integer, isbn: text, at: date},
          relationships: {shelf: {to: shelf}}\(book)}
        """
    }

    @Test func objectsNestAndScalarsReferUnlessTheMapSaysOtherwise() throws {
        let mixed = #"[{"id":2,"isbn":"x"},"3",null,""]"#
        let cases: [(map: String, books: String, records: [String])] = [
            ("books", mixed, [" book(2) isbn=x", "shelf(1) books=[+2,3]"]),
            ("{create: true}", mixed, [" book(2) isbn=x", " book(3)", "shelf(1) books=[+2,+3]"]),
            ("{create: false}", mixed, ["shelf(1) books=[2,3]"]),
            (
                "{map: {isbn: $index}}", #"[{"id":2},"3"]"#,
                [" book(2) isbn=0", " book(3) isbn=1", "shelf(1) books=[+2,+3]"]
            ),
            ("{by: isbn, create: false}", #"[{"isbn":"x"},"y",{"id":4}]"#, ["shelf(1) books=[by x,by y,4]"]),
            ("{split: ';', nulls: ['-']}", #"";4; 5;-;""#, ["shelf(1) books=[4,5]"]),
            ("'books[*].id'", #"[{"id":4},{},{"id":[5,6]}]"#, ["shelf(1) books=[4,5,6]"]),
            ("{path: books.*, map: {id: $key, isbn: .}}", #"{"7":"x"}"#, [" book(7) isbn=x", "shelf(1) books=[+7]"]),
            ("{map: {id: '[0]'}}", "[[8]]", [" book(8)", "shelf(1) books=[+8]"]),
            ("{value: [4]}", "7", ["shelf(1) books=[4]"]),
            ("books", "null", ["shelf(1) books=[]"]), ("absent", "[]", ["shelf(1)"]),
            ("books", #"[{"id":2},"x"]"#, ["shelf(1) rejected"]),
        ]
        for (map, books, records) in cases {
            let page = try MappedPage(
                shelves(), feed: "entity: shelf, map: {books: \(map)}", #"{"id":1,"books":\#(books)}"#)
            #expect(page.records == records, "\(map)")
        }
    }

    @Test func eachChildReadsItsOwnParentAndDictionaryKey() throws {
        let page = try MappedPage(
            shelves(), feed: "entity: shelf, records: '*', map: {books: {map: {id: $parent.size, isbn: $key}}}",
            #"{"x":{"id":1,"size":10,"books":[{}]},"y":{"id":2,"size":20,"books":[{}]}}"#)
        #expect(page.records.filter { $0.hasPrefix(" ") } == [" book(10) isbn=x", " book(20) isbn=y"])
    }

    @Test func aToOneTakesOneValue() throws {
        let page = try MappedPage(
            shelves(), feed: "entity: book",
            #"[{"id":1,"shelf":[]},{"id":2,"shelf":[7]},{"id":3,"shelf":[7,8]},{"id":4,"shelf":{}}]"#)
        #expect(page.records == ["book(1) shelf=[]", "book(2) shelf=[7]", "book(3) rejected", "book(4)"])
        #expect(page.problems == ["cardinality [2].shelf", "missing_key [3].shelf.id"])
    }

    @Test func aRejectionTakesWhatIsNestedButNotWhatEncloses() throws {
        let page = try MappedPage(
            shelves(", max: 3"), feed: "entity: shelf",
            #"[{"id":1,"books":[{"id":1,"at":7},{},{"id":2}]},{"id":2,"books":[{"id":3,"at":7},4,5,6]}]"#)
        #expect(page.records == [" book(1) rejected", " book(2)", "shelf(1) books=[+1,+2]", "shelf(2) rejected"])
        #expect(page.problems == ["bad_value [0].books[0].at", "missing_key [0].books[1].id", "cardinality [1].books"])
        #expect([page.spool.rejected, page.summary.rejected] == [3, 1])
    }

    @Test func boundsCountWithoutRepeats() throws {
        let lists = ["[]", "[1,1]", "[1,2]", #"[1,{"id":1},2,3,"3"]"#, "[1,2,3,4]"]
        let body = "[" + lists.map { #"{"id":1,"books":\#($0)}"# }.joined(separator: ",") + "]"
        let bounded = try MappedPage(shelves(", min: 2, max: 3"), feed: "entity: shelf", body)
        let required = try MappedPage(shelves(", required: true"), feed: "entity: shelf", body)
        #expect(
            bounded.problems + required.problems == [
                "cardinality [1].books", "cardinality [4].books", "required [0].books",
            ])
    }

    @Test func anExpiredRecordIsLeftOutSilently() throws {
        let entities = shelves(book: ", expire: {attribute: at, after: 30d}")
        let old = #"{"id":1,"at":"2025-04-01","isbn":[],"shelf":{"id":9}}"#
        let books = "[\(old),{\"at\":\"2025-04-01\"},{\"id\":2,\"at\":\"2025-05-30\"}]"
        let listed = try MappedPage(entities, feed: "entity: book, on_reject: fail", books)
        let nested = try MappedPage(entities, feed: "entity: shelf", #"{"id":1,"books":\#(books)}"#)
        #expect(
            listed.records + nested.records == [
                "book(2) at=2025-05-30", " book(2) at=2025-05-30", "shelf(1) books=[1,+2]",
            ])
        #expect(listed.problems + nested.problems == [] && listed.summary.received == 3)
    }

    @Test func keysHoldTheWayBackAndOtherLinks() throws {
        let entities = """
            berry: {key: name, attributes: {name: text},
              relationships: {tastes: {to: taste, many: true, inverse: berry, delete: cascade}}},
              taste: {key: [berry, flavor], attributes: {note: text}, relationships: {berry: {to: berry}, flavor: {to: flavor}}},
              flavor: {key: name, attributes: {name: text}},
              detail: {key: berry, attributes: {size: integer}, relationships: {berry: {to: berry}}}
            """
        let page = try MappedPage(
            entities,
            feed: "entity: detail, map: {berry: {path: ., map: {tastes: {map: {note: $parent.$parent.$parent.by}}}}}",
            #"{"name":"fig","size":2,"by":"me","tastes":[{"flavor":{"name":"dry"}},{"flavor":"hot"},"sour",{}]}"#)
        #expect(
            page.records == [
                "   flavor(dry)", "  taste(fig/dry) note=me berry=[fig] flavor=[+dry]",
                "  taste(fig/hot) note=me berry=[fig] flavor=[hot]",
                "  taste(fig/sour) note=me berry=[fig] flavor=[sour]",
                " berry(fig) tastes=[+fig/dry,+fig/hot,+fig/sour]", "detail(fig) size=2 berry=[+fig]",
            ])
        #expect(page.problems == ["missing_key tastes[3].flavor"] && page.mapper.usage.warnings == [])
    }

    @Test func aTreeNestsAsDeepAsItsDocumentButAMapCannotLoop() throws {
        let entities = "node: {key: id, attributes: {id: integer}, relationships: {next: {to: node}}}"
        let chain = (0..<512).map { #"{"id":\#($0),"next":"# }.joined() + "null" + String(repeating: "}", count: 512)
        #expect(try MappedPage(entities, feed: "entity: node", chain).records.count == 512)
        let failure = #expect(throws: Failure.self) {
            try MappedPage(entities, feed: "entity: node, map: {next: $parent}", #"{"id":1}"#)
        }
        #expect(failure?.message.contains("deeper than 512") == true)
    }
}
