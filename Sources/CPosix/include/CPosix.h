// What Swift's Glibc module lacks.
#pragma once

#include "syncd_heap.h"
#include "syncd_process.h"

int syncd_open(const char *path, int flags, unsigned mode);

/// A file in `directory` that has no name, so that nothing is left of it after a kill.
int syncd_open_unnamed(const char *directory);

/// Starts to write the file's changed pages to disk, and does not wait for them.
void syncd_start_writeback(int file);

/// Starts a program in a session of its own, with no input, and gives its process id or -1. `pipes` gets the two
/// descriptors from which to read its standard output and error.
int syncd_spawn(char *const *words, char *const *variables, const char *directory, int *pipes);
