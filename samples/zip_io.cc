#include "samples/zip_io.h"

#include <algorithm>

namespace flatlite {

zlib_filefunc64_def ReadFrom(MemoryCursor& cursor) {
  zlib_filefunc64_def io{};
  io.opaque = &cursor;
  io.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  io.zread_file = [](void* opaque, void*, void* out, uLong size) -> uLong {
    auto& in = *static_cast<MemoryCursor*>(opaque);
    if (in.position >= in.bytes.size()) return 0;
    const size_t copied = in.bytes.copy(static_cast<char*>(out), size, in.position);
    in.position += copied;
    return copied;
  };
  io.ztell64_file = [](void* opaque, void*) -> ZPOS64_T {
    return static_cast<MemoryCursor*>(opaque)->position;
  };
  io.zseek64_file = [](void* opaque, void*, ZPOS64_T offset, int origin) -> long {
    auto& in = *static_cast<MemoryCursor*>(opaque);
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += in.position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += in.bytes.size();
    in.position = offset;
    return offset <= in.bytes.size() ? 0 : -1;
  };
  io.zclose_file = io.zerror_file = [](void*, void*) { return 0; };
  return io;
}

zlib_filefunc64_def WriteTo(SinkCursor& cursor) {
  zlib_filefunc64_def io{};
  io.opaque = &cursor;
  io.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  io.zwrite_file = [](void* opaque, void*, const void* bytes, uLong size) -> uLong {
    auto& out = *static_cast<SinkCursor*>(opaque);
    out.status.Update(
        out.sink->WriteAt(out.position, {static_cast<const std::byte*>(bytes), size}));
    out.position += size;
    out.size = std::max(out.size, out.position);
    return out.status.ok() ? size : 0;
  };
  io.ztell64_file = [](void* opaque, void*) -> ZPOS64_T {
    return static_cast<SinkCursor*>(opaque)->position;
  };
  io.zseek64_file = [](void* opaque, void*, ZPOS64_T offset, int origin) -> long {
    auto& out = *static_cast<SinkCursor*>(opaque);
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += out.position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += out.size;
    out.position = offset;
    return 0;
  };
  io.zclose_file = io.zerror_file = [](void*, void*) { return 0; };
  return io;
}

bool WriteToMember(zipFile zip, std::span<const std::byte> bytes) {
  constexpr size_t kStep = size_t{1} << 30;
  for (size_t at = 0; at < bytes.size(); at += kStep) {
    if (zipWriteInFileInZip(zip, &bytes[at], std::min(kStep, bytes.size() - at)) != ZIP_OK) {
      return false;
    }
  }
  return true;
}

bool OpenMember(zipFile zip, const std::string& name, uint64_t size) {
  constexpr uLong kUtf8Name = 1 << 11;
  zip_fileinfo info{};
  info.tmz_date.tm_mday = 1;
  info.tmz_date.tm_year = 1980;
  return name.size() <= UINT16_MAX &&
         zipOpenNewFileInZip4_64(zip, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                 /*method=*/0, /*level=*/0, /*raw=*/0, 0, 0, 0, nullptr, 0, 0,
                                 kUtf8Name, size > INT32_MAX) == ZIP_OK;
}

}  // namespace flatlite
