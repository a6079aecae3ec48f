import SyncdPosix

StandardStream.fillClosed()
Signals.ignoreFailedWrites()
do {
    let invocation = try Invocation(Array(ThisProcess.arguments.dropFirst()))
    try invocation.command.run(invocation).exit()
} catch {
    CommandError(error).exit()
}
