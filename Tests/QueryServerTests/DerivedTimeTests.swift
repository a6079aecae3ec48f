import SyncdModel
import SyncdSQLite
import Testing

@testable import SyncdLocalStore

@Test func anUpgradeRedefinesADerivedTimeAndItsIndex() throws {
    let library = try Library(Library.records(Library.studio, #"[{"id":1,"name":"2025-03-04T10:00:00+0100"}]"#))
    var (model, founded) = (Library.model, Attribute(name: "founded", type: .timestamp))
    founded.derived = "name"
    model.entities[Library.studio].attributes.append(founded)
    model.entities[Library.studio].indexes = [[.attribute(2)]]
    try library.adopt(model)
    library.store.close()
    let connection = try StoreFile.openToWrite(library.store.path)
    try connection.write {
        let old = "CREATE TABLE studio (id INT NOT NULL, name TEXT, founded TEXT AS (datetime(name)), PRIMARY KEY (id))"
        try connection.editSchema { try connection.describe("studio", as: "studio", sql: old) }
        try connection.execute("REINDEX studio")
    }
    let target = "/studio?select=id&founded=eq.2025-03-04T09:00:00Z"
    #expect(try library.get(target).text == "[]")
    try connection.write { try Upgrade.redefineDerivedTimes(connection) }
    #expect(try library.get(target).text == #"[{"id":1}]"#)
    #expect(try connection.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check") == 1)
}
