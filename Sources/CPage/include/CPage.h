// The files of web/, as they were when the binary was built.
#pragma once

/// The text of the file at this path within web/, or NULL.
const char *syncd_page_file(const char *path);
