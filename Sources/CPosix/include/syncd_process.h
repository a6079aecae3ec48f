// Locks, terminals and memory, where Glibc's module lacks the call or the call is variadic.
#pragma once

/// Takes a write lock on one byte, which lasts until the open file is closed. Gives -1 with EAGAIN if it is held.
int syncd_try_lock(int file, long byte);

/// Gives up every such lock of this open file.
int syncd_unlock_all(int file);

/// 1 if another open file has a write lock on the byte, else 0, or -1.
int syncd_is_locked(int file, long byte);

/// 0 if `file` is no terminal, or does not know.
int syncd_terminal_columns(int file);

/// The cells that a character takes on a terminal, or -1 if it cannot be printed. It ignores the user's locale.
int syncd_character_width(unsigned character);

void syncd_release_free_memory(void);

/// Lets the process open as many files as its hard limit allows.
void syncd_raise_file_limit(void);

/// The words of the command line, with a null pointer after the last.
char **syncd_arguments(void);
