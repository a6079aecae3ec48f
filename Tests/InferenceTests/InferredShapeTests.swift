import Foundation
import SyncEngine
import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncdInference

struct InferredShapeTests {
    /// Quotes are written as apostrophes.
    struct Case: Sendable, CustomTestStringConvertible {
        let document: String
        let outline: String
        let rows: [Int]

        init(_ document: String, _ outline: String, _ rows: Int...) {
            (self.document, self.outline, self.rows) = (document.replacing("'", with: "\""), outline, rows)
        }

        var testDescription: String { outline }
    }

    static let shapes = [
        Case("[{'id':1},{'id':2},{'id':2}]", "thing[id](id:integer)", 2),
        Case("{'id':'r','meta':{'x':[{'a':1}]},'result':{'items':[{'id':'a'}]}}", "thing[id](id:text)", 1),
        Case("[{'page':1},[{'id':1},{'id':2},{'id':3}]]", "thing[id](id:integer)", 3),
        Case("{'cats':[{'id':1}],'dogs':[{'id':1},{'id':2}]}", "dog[id](id:integer) cat[id](id:integer)", 2, 1),
        Case("{'id':7,'tags':['a','b','c']}", "thing[id](id:integer tags:json)", 1),
        Case("{'data':{'up':true,'load':0.5}}", "thing[position](position:integer up:boolean load:real)", 1),
        Case("{'a':{'n':1},'b':{'n':1}}", "thing[key](key:text n:integer)", 2),
        Case("{'base':'EUR','rates':{'USD':1.1,'CHF':1}}", "rate[key](key:text value:real)", 2),
        Case("{'2024':[{'id':1},{'id':2}],'2025':[{'id':3}]}", "thing[id](id:integer key:text)", 3),
        Case("{'days':{'day':['2025-01-01','2025-01-02'],'mm':[0,1.5]}}", "day[day](day:date mm:real)", 2),
        Case("[null,{'id':1}]", "thing[id](id:integer)", 1),
        Case("[3,1,2]", "thing[value](value:integer)", 3),
        Case("{'words':['a','a']}", "word[position](position:integer value:text)", 2),
        Case("[[1,'a'],[2,'a']]", "thing[column_0](column_0:integer column_1:text)", 2),
        Case("[['state','people'],['AL','5'],['AK','7']]", "thing[state](state:text people:text)", 2),
        Case("{'columns':['n','id'],'rows':[[1,5],[1,6]]}", "thing[id](id:integer n:integer)", 2),
        Case("{'id':1}\r\n\r\n{'id':2}\n", "thing[id](id:integer)", 2),
        Case("[1,'a']\n[2,'b']", "thing[column_1](column_1:text column_0:integer)", 2),
        Case("{'edges':[{'cursor':'x','node':{'id':1}}]}", "thing[id](id:integer cursor:text)", 1),
        Case("[{'a':'x','b':'p'},{'a':'x','b':'q'},{'a':'y','b':'p'}]", "thing[a b](a:text b:text)", 3),
        Case("[{'id':1,'n':1},{'id':1,'n':2}]", "thing[position](position:integer id:integer n:integer)", 2),
        Case(
            "[{'id':1.0,'name':'a','shop_id':5.0,'n':1.0},{'id':2.0,'name':'b','shop_id':5,'n':2.0}]",
            "thing[id](id:integer name:text shop_id:integer n:real)", 2),
        Case("[{'id':1.0,'tag':{'id':7.0}}]", "thing[id](id:integer tag>tag) tag[id](id:integer things>thing*)", 1, 1),
        Case("[{'n':1.5,'sku':'a'},{'n':2.5,'sku':'b'}]", "thing[sku](sku:text n:real)", 2),
    ]

    static let fields = [
        Case(
            "[{'id':1,'zip':'007','day':'2025-01-01','at':'2025-01-01T10:00Z','created':1750000000,'size':1750000000}]",
            "thing[id](id:integer zip:text day:date at:timestamp created:timestamp size:integer)", 1),
        Case(
            "[{'id':1,'a':null,'b':1,'c':1,'d':1,'price':3},{'id':2,'b':'x','c':[],'d':18446744073709551616}]",
            "thing[id](id:integer a:json b:text c:json d:text price:real)", 2),
        Case(
            #"[{'id':1,'A b':1,'a_b':1,'2fa':1,'+1':1,'rowid':1,'名':1,'':1,'null':1,'$ref':1,'x: #\n\u0085\u2028':1}]"#,
            "thing[id](id:integer A_b_2:integer a_b:integer field_2fa:integer plus_1:integer field_rowid:integer "
                + "field:integer field_2:integer null:integer ref:integer x:integer)", 1),
        Case(
            "[{'id':1,'size':{'w':1,'h':2},'by_year':{'2024':1}},{'id':2,'size':null}]",
            "thing[id](id:integer size_w:integer size_h:integer by_year:json)", 2),
        Case(
            "{'features':[{'type':'Feature','id':'a','properties':{'type':'x'},'geometry':{'type':'Point','coordinates':[1,2]}}]}",
            "feature[id](id:text type:text longitude:real latitude:real)", 1),
        Case(
            "[{'type':'Feature','properties':{'id':1},'geometry':{'type':'LineString','coordinates':[[1,2]]}}]",
            "thing[id](id:integer geometry:json)", 1),
    ]

    static let relationships = [
        Case(
            "[{'id':1,'user_id':5,'user':{'id':5},'owners':[{'id':5},{'id':6}],'tag':{'id':5,'things':2}}]",
            "thing[id](id:integer user>user owners>user* tag>tag) user[id](id:integer things>thing* owner_of>thing*) "
                + "tag[id](id:integer things:integer tag_of>thing*)", 1, 2, 1),
        Case(
            "[{'id':1,'lines':[{'id':1,'n':1}]},{'id':2,'lines':[{'id':1,'n':2}]}]",
            "thing[id](id:integer lines>line*) line[thing id](id:integer n:integer thing>thing)", 2, 2),
        Case(
            "[{'id':1,'kids':[{'id':2,'kids':[{'id':3,'kids':[{'id':4,'kids':[{'id':5}]}]}]}]}]",
            "thing[id](id:integer kids>thing* kid_of>thing*)", 5),
        Case(
            """
            {'data':[{'type':'posts','id':'1','attributes':{'title':'a'},'relationships':{
               'notes':{'data':[{'type':'notes','id':'1'}]},'blog':{'data':{'type':'blogs','id':'9'}}}}],
             'included':[{'type':'notes','id':'1','relationships':{'post':{'data':{'type':'posts','id':'1'}},
               'quotes':{'data':[{'type':'notes','id':'2'}]}}},{'type':'notes','id':'2'}]}
            """,
            "post[id](id:text title:text blog_id:text notes>note*) note[id](id:text post>post quote_of>note* quotes>note*)",
            1, 2),
    ]

    static let pitfalls = [
        Case(
            "{'$id':'1','data':[{'$id':'2','berthID':'B'},{'$id':'3','berthID':'C'}]}",
            "thing[berthID](berthID:text id:text)", 2),
        Case("[{'$id':'2','n':1},{'$id':'3','n':1}]", "thing[id](id:text n:integer)", 2),
        Case(
            "[{'kind':'t','data':{'id':1,'n':2}},{'kind':'t','data':{'id':2}}]",
            "thing[id](id:integer kind:text n:integer)", 2),
        Case("{'PVPC':[{'hour':'a'},{'hour':'b'}]}", "PVPC[hour](hour:text)", 2),
        Case(
            "[{'id':1,'tags':[{'id':7,'n':1}],'box':{'id':2,'tags':[{'id':8,'n':1.5}]}}]",
            "thing[id](id:integer tags>tag* box>box) tag[id](id:integer n:real things>thing* boxes>box*) box[id](id:integer tags>tag* things>thing*)",
            1, 2, 1),
        Case("[{'id':1,'n':NaN},{'id':2,'n':1.5}]", "thing[id](id:integer n:real)", 2),
    ]

    static let formats = [
        Case(
            "Stops\n\nStop ID;Zip;Depth (m);Opened;Note;Wet\n1;01234;1.5;30.01.2022;;TRUE\n2;20500;;1.2.2022;;FALSE\n",
            "thing[stop_id](stop_id:integer Zip:text Depth_m:real Opened:date Note:text Wet:boolean)", 2),
        Case("id,2024\n\nid,a,a,b\n1,x,y,5\n2,x,y,5\n", "thing[id](id:integer b:integer)", 2),
        Case("name,,town\nAnn,x,Ely\nBo,y,Rye\nCy,z,Wem\n", "thing[name](name:text field:text town:text)", 3),
        Case("Stop,,Size\nid,name,w\n1,a,2\n2,b,2\n", "thing[id](id:integer name:text w:integer)", 2),
        Case("1,a\n2,a\n", "thing[column_0](column_0:integer column_1:text)", 2),
        Case(
            "<rss><channel><item><guid p='1'>7</guid><category>a</category><enclosure length='5'/></item></channel></rss>",
            "item[guid](guid:text guid_p:integer category:json enclosure_length:integer)", 1),
        Case(
            "<feed><link/><link/><entry><id>a</id><title>1</title></entry></feed>", "entry[id](id:text title:text)", 1),
        Case(
            "<r id='1'><gauges><gauge code='A'><v u='m'>1.5</v></gauge><x/><gauge code='B'><v>2</v></gauge></gauges></r>",
            "gauge[code](code:text v_u:text v:real)", 2),
    ]

    @Test(arguments: [
        Case("Stops\n\nplace\nMill\nEly\n", "thing[place](place:text)", 2),
        Case("Stops, by town\nas of last May\n\nplace\nMill\nEly\n", "thing[place](place:text)", 2),
        Case("Stops of the valley\nStop ID\nA1\nB2\n", "thing[stop_id](stop_id:text)", 2),
        Case("Stops of the valley\nnumber\n11\n12\n", "thing[number](number:integer)", 2),
        Case("name\n\nMill\nEly\nRye\n", "thing[name](name:text)", 3),
        Case("place\nMill\n\nEly\nRye\n", "thing[place](place:text)", 3),
        Case("place\n\nMill\n\nEly\n\nRye\n", "thing[place](place:text)", 3),
        Case("Place of the stop\nMill\nEly\n", "thing[place_of_the_stop](place_of_the_stop:text)", 2),
    ])
    func aTitleAboveOneColumnIsNoHeader(each: Case) throws {
        let inferred = try InferredFeed(document: each.document, name: "things.csv")
        #expect(inferred.outline == each.outline)
        #expect(try inferred.refresh() == each.rows)
    }

    @Test func aColumnThatIsMostlyEmptyIsStillTyped() throws {
        let inferred = try InferredFeed(document: "id,late,never,early\n1,,,x\n2\n3,1.5\n")
        #expect(inferred.outline == "thing[id](id:integer late:real never:text early:text)")
    }

    @Test func namesWhatItLeavesOut() throws {
        let lists = try InferredFeed(document: #"{"data":[{"id":1}],"towns":[{"a":1}],"meta":{"sums":[{"n":1}]}}"#).text
        #expect(lists.contains("`towns` (1), `meta.sums` (1)") && lists.contains("keep_history"))
        #expect(try InferredFeed(document: "id,a,a\n1,x,y\n").text.contains(#"2 ("a"), 3 ("a")"#))
    }

    @Test func aPluralIsKeptOrMadeRight() {
        let words = [
            "analyses": "analysis", "caches": "cache", "statuses": "status", "cities": "city", "boxes": "box",
            "people": "person",
            "releases": "release", "prices": "price", "days": "day", "buses": "buses", "series": "series", "sys": "sys",
            "leaves": "leaves", "pies": "pies", "matrices": "matrices", "alias": "alias", "heroes": "heroes",
        ]
        #expect(words.filter { $0.key.singular != $0.value } == [:])
    }

    @Test(arguments: shapes + fields + relationships + pitfalls + formats) func theConfigurationWorksUnedited(
        each: Case
    ) throws {
        let inferred = try InferredFeed(document: each.document)
        #expect(inferred.outline == each.outline)
        #expect(try inferred.refresh() == each.rows)
    }

    @Test func marksOnlyTheGuessesThatMayBeWrong() throws {
        let texts = try [#"[{"id":1,"a":"b"}]"#, #"[{"a":1},{"a":1}]"#].map { try InferredFeed(document: $0).text }
        #expect(texts.map { $0.contains("# Unsure:") } == [false, true])
    }

    @Test(arguments: [String.Encoding.utf16, .isoLatin1]) func readsOtherEncodings(encoding: String.Encoding) throws {
        let directory = try TemporaryDirectory()
        try #"[{"id":"é"}]"#.write(toFile: directory.path + "/a", atomically: false, encoding: encoding)
        #expect(try InferredFeed(directory.path + "/a").refresh() == [1])
    }

    @Test(arguments: [
        ("[]", Failure.Code.inference), (#"{"data":[],"n":0}"#, .inference), ("7", .inference), ("", .badDocument),
        ("<html>", .badDocument), (#"{"error":"no key"}"#, .serverError),
        (#"{"error":0,"errors":"no key"}"#, .serverError),
    ])
    func refusesWhatItCannotLearnFrom(document: String, code: Failure.Code) {
        #expect(#expect(throws: Failure.self) { try InferredFeed(document: document) }?.code == code)
    }

    @Test(arguments: ["null", "false", "0", #""false""#, #""0""#]) func falseIsNoError(spelling: String) throws {
        #expect(try InferredFeed(document: #"{"error":\#(spelling),"up":true}"#).refresh() == [1])
        let listed = try InferredFeed(document: #"{"error":\#(spelling),"data":[{"id":1}]}"#)
        #expect(try listed.text.contains("error: error") && listed.refresh() == [1])
    }

    @Test func thinningKeepsTheDocumentWellFormedAndColumnsParallel() throws {
        let (numbers, texts) = ((0..<1000).map { "\($0)" }, (0..<1000).map { #"["\#($0)\",]"]"# })
        let document = #"{"a":[\#(numbers.joined(separator: ","))],"b":[\#(texts.joined(separator: ",\n"))],"next":1}"#
        var thinner = Thinner(stride: 100)
        let thinned = try JSONLiteral(parsing: try thinner.thin(ArraySource(Array(document.utf8))))
        let kept = Array(0..<200) + stride(from: 200, to: 1000, by: 100)
        #expect(thinned["a"] == .array(kept.map { .number("\($0)") }) && thinned["next"] == .number("1"))
        #expect(thinned["b"] == .array(kept.map { .array([.string("\($0)\",]")]) }))
    }

    @Test func anyDocumentGivesAConfigurationThatWorks() throws {
        let names = [
            "id", "id", "ID", "data", "a", "a_id", "as", "properties", "type", "key", "position", "things", "7", "a.b",
        ]
        let scalars = ["1", "2", "3", "1.5", "null", "true", #""a""#, #""""#, #""2025-01-01""#]
        for seed: UInt64 in 0..<150 {
            var random = SeededGenerator(seed: seed)
            func pick(_ choices: [String]) -> String { choices.randomElement(using: &random) ?? "" }
            // A shape gives values that resemble each other, as records do.
            func shape(depth: Int) -> () -> String {
                let kind = depth > 4 ? 0 : Int.random(in: (depth < 2 ? 2 : 0)...4, using: &random)
                guard kind > 1 else { return { [usual = [pick(scalars), pick(scalars)]] in pick(usual) } }
                guard kind > 2 else {
                    return { [item = shape(depth: depth + 1)] in
                        "[" + (0..<Int.random(in: 0...3, using: &random)).map { _ in item() }.joined(separator: ",")
                            + "]"
                    }
                }
                let members = Set((0..<4).map { _ in pick(names) }).sorted().map { name in
                    (name, name == "id" ? { pick(["1", "2", "3", "4"]) } : shape(depth: depth + 1))
                }
                return { "{" + members.map { #""\#($0)":\#($1())"# }.joined(separator: ",") + "}" }
            }
            let document = shape(depth: 0)()
            do {
                #expect(try InferredFeed(document: document).refresh()[0] > 0, "seed \(seed): \(document)")
            } catch let failure as Failure {
                #expect(failure.message == "the feed has no records to learn from", "seed \(seed): \(document)")
            }
        }
    }
}
