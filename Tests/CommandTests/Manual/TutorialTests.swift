import Testing

struct TutorialTests {
    @Test func theTutorialPrintsWhatItSays() async throws {
        let reader = try Reader()
        try await reader.follow(Page("docs/tutorial.md"))
        #expect(reader.daemon?.stop() == 0)
    }
}
