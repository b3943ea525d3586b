#include "support/program.h"

#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <cstdlib>

#include "support/windows/win32.h"

// After windows.h, which it needs.
#include <shellapi.h>

namespace flatlite {
namespace {

// The console belongs to the shell too, which gets it back as it was.
UINT earlier_code_page = 0;
DWORD earlier_error_mode = 0;

bool ReadConsoleMode(DWORD stream, DWORD& mode) {
  return GetConsoleMode(GetStdHandle(stream), &mode) != 0;
}

void RestoreConsole() {
  SetConsoleOutputCP(earlier_code_page);
  if (earlier_error_mode != 0) SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), earlier_error_mode);
}

BOOL WINAPI RestoreConsoleOnSignal(DWORD /*event*/) {
  RestoreConsole();
  return FALSE;
}

void PrepareConsole() {
  if (ReadConsoleMode(STD_ERROR_HANDLE, earlier_error_mode)) {
    SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE),
                   earlier_error_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  } else if (DWORD mode = 0; !ReadConsoleMode(STD_OUTPUT_HANDLE, mode)) {
    return;
  }
  earlier_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  SetConsoleCtrlHandler(RestoreConsoleOnSignal, TRUE);
  std::atexit([] {
    std::fflush(nullptr);
    RestoreConsole();
  });
}

}  // namespace

// main's own arguments have lost every character that the system's code page lacks.
std::vector<std::string> StartProgram(int /*argc*/, char** /*argv*/) {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // Without a buffer, a console would get the bytes of one character in separate writes.
  for (std::FILE* stream : {stdout, stderr}) std::setvbuf(stream, nullptr, _IOFBF, 1 << 16);
  PrepareConsole();
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(win32::Narrow(wide[i]));
  LocalFree(wide);
  return words;
}

bool StandardErrorIsTerminal() {
  DWORD mode = 0;
  return ReadConsoleMode(STD_ERROR_HANDLE, mode) &&
         (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

}  // namespace flatlite
