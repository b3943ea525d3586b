// Windows's own calls, with UTF-8 strings and handles that close themselves.
#pragma once

#include <windows.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace flatlite::win32 {

// What is not Unicode becomes U+FFFD.
std::wstring Wide(std::string_view text);
std::string Narrow(std::wstring_view text);

// In the user's language, without the full stop.
std::string Describe(DWORD error);

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Null on failure, which GetLastError explains. Others may still write, rename and delete the file.
Handle Open(const std::string& path, DWORD access, DWORD creation = OPEN_EXISTING,
            DWORD flags = FILE_FLAG_BACKUP_SEMANTICS);

// Why this is no regular file, or else empty.
std::string_view WhyNotRegular(HANDLE file);

// Deletes the file at once, or else when its last handle is closed.
void Remove(const std::string& path);

// While the lock is held, Ctrl-C waits. No temporary name may be remembered or forgotten meanwhile.
std::unique_lock<std::mutex> HoldOffCtrlC();

}  // namespace flatlite::win32
