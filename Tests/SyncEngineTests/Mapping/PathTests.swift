import SyncEngine
import SyncdModel
import Testing

@Suite struct PathTests {
    @Test func pathsParseAndPrint() throws {
        let same = [
            "a.b", "a[0]", "a[*].id", "a.*", "*.x", "[0][1]", ".", "$key", "$index", "$parent", "$parent.$parent.a",
            "$last.id", "@id", "é-1:x", #"["odd.name"].b"#, #"a["\"\n"]"#, #"["$ref"]"#, #"[""]"#, #"["a b"]"#,
        ]
        #expect(try same.map { try Path(parsing: $0).description } == same)
        let respelled = ["$": ".", "$.a": "a", "$.[0]": "[0]", "$[*]": "[*]", #"["\u0061"]"#: "a", "a b": #"["a b"]"#]
        #expect(try respelled.keys.map { try Path(parsing: $0).description } == Array(respelled.values))
        let steps: [Path.Step] = [.member([0x61]), .element(2), .everyMember]
        #expect(try Path(parsing: "$parent.$parent.a[2].*") == Path(root: .parent(levels: 2), steps: steps))
    }

    @Test func aBadPathSaysWhatAndWhere() {
        let cases = [
            "": "empty", "a..b": "a name at character 3", "a.": "a name at the end", "a[": "an index",
            "a[-1]": "from 0",
            "a[0": "expected ']'", "a[0]b": "at character 5", #"["a]"#: "JSON string", "$key.a": "nothing can follow",
            "$parnet.a": "Did you mean $parent?", "a[99999999999999999999]": "an index", "a*": "odd characters",
        ]
        for (text, words) in cases {
            #expect(
                #expect(throws: Failure.self) { try Path(parsing: text) }?.description.contains(words) == true,
                "\(text)")
        }
    }
}
