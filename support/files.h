// Whole-file reading and writing. A failure throws Error, with the path and the cause.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ocelot {

// Refuses a file of more than `limit` bytes.
std::string readFile(const std::string& path, std::size_t limit);
// Creates missing folders. A reader sees the old or the new content of a regular file, never part.
void writeFile(const std::string& path, std::string_view content);
// The folder, and those that it is in.
void createFolders(const std::string& path);

bool isRegularFile(const std::string& path);
// A device, a pipe, or the file behind stdout or stderr: what is written there cannot be replaced.
bool isStream(const std::string& path);

// It ends with a slash.
std::string workingDirectory();
std::string absolutePath(const std::string& path);
// Without "." and, where possible, "..".
std::string normalPath(const std::string& path);
// Without the working directory, if the path lies below it.
std::string displayPath(const std::string& path);
std::string_view baseName(std::string_view path);
// With its slash; empty if the path has none.
std::string folderOf(const std::string& path);

}  // namespace ocelot
