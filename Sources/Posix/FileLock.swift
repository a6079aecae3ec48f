import Glibc
import SyncdCPosix

// Each byte of a file is a lock of its own. A lock belongs to the open file, so a kill releases it.
extension File {
    /// Gives false if another holds it. The file must be open for writing.
    package func tryLock(byte: Int) throws(SystemError) -> Bool {
        do {
            try systemCall("lock \(name)") { syncd_try_lock(descriptor, byte) }
            return true
        } catch  where error.code == EAGAIN || error.code == EACCES {
            return false
        }
    }

    package func unlockAll() { _ = syncd_unlock_all(descriptor) }

    /// Whether another holds it. This needs no write permission, and takes no lock.
    package func isLocked(byte: Int) throws(SystemError) -> Bool {
        try systemCall("examine the locks of \(name)") { syncd_is_locked(descriptor, byte) } == 1
    }
}
