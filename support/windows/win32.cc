#include "support/windows/win32.h"

#include <array>

#include "support/text.h"

namespace flatlite::win32 {

std::wstring Wide(std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view text) {
  constexpr int kMostBytesPerUnit = 3;
  const int size = static_cast<int>(text.size());
  std::string narrow(text.size() * kMostBytesPerUnit, '\0');
  narrow.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(),
                                    size * kMostBytesPerUnit, nullptr, nullptr));
  return narrow;
}

std::string Describe(DWORD error) {
  std::array<wchar_t, 512> words{};
  const DWORD size = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, error, 0, words.data(), static_cast<DWORD>(words.size()), nullptr);
  std::string text = Narrow({words.data(), size});
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text.empty() ? Cat("Windows error ", error) : text;
}

Handle Open(const std::string& path, DWORD access, DWORD creation, DWORD flags) {
  HANDLE file = CreateFileW(Wide(path).c_str(), access,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            creation, flags, nullptr);
  return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

std::string_view WhyNotRegular(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &facts)) {
    return "it is not a regular file";
  }
  return (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? "it is a folder" : "";
}

void Remove(const std::string& path) {
  if (!DeleteFileW(Wide(path).c_str()))
    Open(path, DELETE, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE);
}

}  // namespace flatlite::win32
