import Glibc

package enum FileSystem {
    package static func directory(of path: String) -> String {
        guard let slash = path.utf8.lastIndex(of: UInt8(ascii: "/")) else { return "." }
        return slash == path.startIndex ? "/" : String(decoding: path.utf8[..<slash], as: UTF8.self)
    }

    package static func name(of path: String) -> String {
        String(decoding: path.utf8.reversed().prefix { $0 != UInt8(ascii: "/") }.reversed(), as: UTF8.self)
    }

    /// Nil if nothing is there.
    package static func status(of path: String, followingLinks: Bool = true) throws(SystemError) -> stat? {
        var found = stat()
        do {
            try systemCall("examine \(path)") { followingLinks ? stat(path, &found) : lstat(path, &found) }
            return found
        } catch  where error.code == ENOENT {
            return nil
        }
    }

    /// Absolute and without symbolic links, as far as the path exists.
    package static func resolved(_ path: String) -> String {
        if let real = realpath(path, nil) {
            defer { free(real) }
            return String(cString: real)
        }
        let parent = directory(of: path)
        guard parent != path, let real = realpath(parent, nil) else { return path }
        defer { free(real) }
        return String(cString: real) + "/" + name(of: path)
    }

    /// Makes the directory and those above it, where they are missing.
    /// What root makes goes to the owner of the directory that was there, who could not use it otherwise.
    package static func makeDirectories(_ path: String) throws(SystemError) {
        var missing: [String] = []
        var next = path
        while try status(of: next) == nil, next != directory(of: next) {
            missing.append(next)
            next = directory(of: next)
        }
        let parent = geteuid() == 0 && !missing.isEmpty ? try status(of: next) : nil
        for each in missing.reversed() {
            do {
                try systemCall("create the directory \(each)") { mkdir(each, 0o777) }
                if let parent, parent.st_uid != 0 {
                    try systemCall("set the owner of \(each)") { lchown(each, parent.st_uid, parent.st_gid) }
                }
            } catch  where error.code == EEXIST {
                continue
            }
        }
    }

    /// Makes a directory that only this user can enter, named `prefix` and six more letters.
    package static func makeUniqueDirectory(prefix: String) throws(SystemError) -> String {
        var template = Array((prefix + "XXXXXX").utf8CString)
        try systemCall("create a directory in \(directory(of: prefix))") { mkdtemp(&template) == nil ? -1 : 0 }
        return String(decoding: template.dropLast().map(UInt8.init(bitPattern:)), as: UTF8.self)
    }

    /// With `.` and `..`. Empty if it cannot be read.
    package static func names(in directory: String) -> [String] {
        guard let listing = opendir(directory) else { return [] }
        defer { closedir(listing) }
        var names: [String] = []
        while let entry = readdir(listing) {
            // An entry is only as long as its name, so `d_name` must not be read whole.
            let start = UnsafeRawPointer(entry) + (MemoryLayout<dirent>.offset(of: \.d_name) ?? 0)
            names.append(String(cString: start.assumingMemoryBound(to: CChar.self)))
        }
        return names
    }

    /// Removes a temporary directory with the files in it, as far as it can.
    package static func removeDirectory(_ directory: String) {
        for name in names(in: directory) { unlink("\(directory)/\(name)") }
        rmdir(directory)
    }
}
