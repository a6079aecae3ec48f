import SyncEngine
import SyncdLocalStore
import SyncdModel
import Testing

@Suite struct XMLTests {
    private static let options = "entity: item, format: xml, records: r.row"

    @Test(
        arguments: [
            ("text", "v", "<v> a &amp; <![CDATA[<b>]]>\n</v>", "a & <b>"), ("text", "v", "<v u='g'>2</v>", "2"),
            ("text", "v.#text", "<v>2</v>", "2"), ("text", "v.@u", "<v u='g'/>", "g"), ("text", "v", "<v u='g'/>", ""),
            ("text", "v[0]", "<v u='g'>a</v>", "a"), ("text", "v[1]", "<v>a</v><w/><v>b</v>", "b"),
            ("text", "v[@k=b].@h", "<v k='b' h='1'/>", "1"), ("text", "v[@k=b]", "<v k='a'>1</v><v k='b'>2</v>", "2"),
            ("text", "v", "<p:v>a</p:v>", "a"), ("text", "p:v", "<p:v>a</p:v>", "a"), ("text", "p:v", "<v>a</v>", nil),
            ("text", "v", "<p:v>a</p:v><v>b</v>", "b"), ("text", "p:v", "<p:v>a</p:v><v>b</v>", "a"),
            ("json", "v[*]", "<v>a</v>", #"["a"]"#), ("json", "v[*]", "", "[]"),
            ("json", "v[*].@k", "<v k='1'/>", #"["1"]"#),
            (
                "json", "v", "<v k='1' xmlns='urn:x'><a>1</a>x<b/><a>2</a></v>",
                ##"{"#text":"x","@k":"1","a":["1","2"],"b":""}"##
            ),
            ("text", "$parent.r.title", "", "Top"),
        ] as [(String, String, String, String?)])
    func pathsReadElements(type: String, path: String, inside: String, value: String?) throws {
        let page = try MappedPage(
            "item: {key: id, attributes: {id: integer, value: \(type)}}",
            feed: "\(Self.options), map: {value: '\(path)'}",
            "\n<?xml version='1.0'?><r><row><id>1</id>\(inside)</row><title lang='en'>Top</title></r>")
        #expect(page.records == ["item(1)" + (value.map { " value=\($0)" } ?? "")])
    }

    @Test func oneElementIsAListOfOneAndNoneIsEmpty() throws {
        let entities =
            "item: {key: id, attributes: {id: integer}, relationships: {tags: {to: tag, many: true}}}, tag: {key: id, attributes: {id: text}}"
        let rows = ["<t><tag>a</tag><x/><tag k='1'>b</tag></t>", "<t><tag k='1'>c</tag></t>", "<t/>", ""]
        let body = rows.enumerated().map { "<row><id>\($0)</id>\($1)</row><note/>" }.joined()
        let page = try MappedPage(entities, feed: "\(Self.options), map: {tags: t.tag}", "<r>\(body)</r>")
        #expect(page.records == ["item(0) tags=[a,b]", "item(1) tags=[c]", "item(2) tags=[]", "item(3)"])
        for empty in ["<r/>", "<r n='0'><note/></r>"] {
            #expect(try MappedPage(feed: Self.options, empty).records == [])
        }
    }

    @Test func pagingReadsTheDocument() throws {
        let page = try MappedPage(
            feed: Self.options, wanted: ["r.link[@rel=next].@href", "r.total"],
            "<r><a:link rel='next' href='?p=2'/><o:total exact='1'>9</o:total></r>")
        #expect(page.summary.found.values.map(\.description).sorted() == [#""9""#, #""?p=2""#])
    }

    @Test func aProblemNamesTheLineOfItsElement() throws {
        let page = try MappedPage(
            "item: {key: id, attributes: {id: integer, value: real}}", feed: Self.options,
            "<r>\n<row><id>1</id></row><x/>\n<row><id>2</id>\n<value>big</value></row>\n<row>\n<value/></row></r>")
        #expect(page.spool.problems.map { $0.message.prefix(7) } == ["line 4:", "line 5:"])
    }

    @Test(arguments: [
        ("<r>\n<row><id>1</id></row>", "cut short: the XML ends unexpectedly at line 2"), ("", "empty"),
        ("<r>\n\n<row></r>", "mismatched tag at line 3"), ("<r/><r/>", "junk"), (#"{"r":[]}"#, "`format: json`"),
        ("<Error><Code>Slow</Code></Error>", #"its root is "Error""#), ("<r>Back soon</r>", "`r` is a string"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'note.txt'>]><r>&e;</r>", "never loads"),
        ("<!DOCTYPE r SYSTEM 'r.dtd'><r>&nbsp;</r>", "never loads"),
        ("<!DOCTYPE r SYSTEM 'r.dtd'><r a='caf&eacute;s'/>", "never loads"),
        ("<!DOCTYPE r SYSTEM 'r.dtd' [<!ENTITY e '&f;'><!ENTITY f 'caf&eacute;'>]><r a='&e;'/>", "never loads"),
        (#"<!DOCTYPE r SYSTEM 'r.dtd' [<!ENTITY e '<b a="&eacute;"/>'>]><r>&e;</r>"#, "never loads"),
        ("<!DOCTYPE r [<!ENTITY e '&eacute;'><!ENTITY % p SYSTEM 'p.dtd'>%p;]><r a='&e;'/>", "never loads"),
        ("<!DOCTYPE r SYSTEM 'r.dtd' [<!ATTLIST r a CDATA 'caf&eacute;'>]><r/>", "never loads"),
        (String(repeating: "<r>", count: 251), "250 levels"),
    ])
    func whatIsNotTheDocumentFails(body: String, words: String) {
        let failure = MappedPage.failure(feed: Self.options, body)
        #expect(failure.contains(words), "\(failure)")
    }

    @Test func anAttributeTakesTheDocumentsOwnEntitiesBesideAnOutsideDTD() throws {
        let declarations = "<!ENTITY one '1'><!ATTLIST r id CDATA '&one;'><!ENTITY unused '&nbsp;'>"
        let body =
            "<!DOCTYPE r SYSTEM 'r.dtd' [\(declarations)<!ENTITY e '&x;'><!ENTITY x 'x'>]><r v='&e;&amp;&#233;'/>"
        let feed = "entity: item, format: xml, records: r, map: {id: '@id', value: '@v'}"
        #expect(try MappedPage(feed: feed, body).records == ["item(1) value=x&é"])
    }

    @Test func entitiesAreBounded() {
        func failure(levels: Int, uses: Int) -> String {
            let entities = (0..<levels).map { "<!ENTITY e\($0 + 1) '\(String(repeating: "&e\($0);", count: uses))'>" }
            let first = String(repeating: "x", count: 1000)
            return MappedPage.failure(
                feed: Self.options,
                "<!DOCTYPE r [<!ENTITY e0 '\(first)'>\(entities.joined())]><r><a>&e\(levels);</a></r>")
        }
        #expect(failure(levels: 9, uses: 10).contains("expand too far"))
        #expect(
            failure(levels: 1000, uses: 1).contains("1000 entities")
                && failure(levels: 999, uses: 1) == "no failure: []")
    }

    @Test func defaultAttributesAreBounded() {
        let declaration = "<!DOCTYPE r [<!ATTLIST b v CDATA '\(String(repeating: "x", count: 10_000))'>]>"
        let body = declaration + "<r>" + String(repeating: "<b/>", count: 1000) + "</r>"
        #expect(MappedPage.failure(feed: Self.options, body).contains("default attributes expand too far"))
    }

    @Test func anErrorInXMLIsNoEmptyListForAJSONFeed() {
        for options in ["where: {kind: a}", "records: '*'", "records: data, absent_is_empty: true"] {
            let failure = MappedPage.failure(feed: "entity: item, \(options)", "<Error><Code/></Error>") {
                $0.contentType = "text/xml"
            }
            #expect(failure.hasPrefix("bad_records"), "\(options)")
        }
    }

    @Test func aLargeDocumentKeepsItsOrderAcrossTheFile() throws {
        let padding = String(repeating: "x", count: 500)
        let body = (0..<3000).map { "<row><id>\($0)</id><value>\(padding)\($0)</value></row><note>\(padding)</note>" }
        let page = try MappedPage(feed: Self.options, "<r>\(body.joined())</r>")
        #expect(page.records == (0..<3000).map { "item(\($0)) value=\(padding)\($0)" })
    }
}
