// Streams and files, for channel.ml and sys.ml. Failure is a negated errno.
#include "Primitives.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <string_view>
#include <sys/stat.h>
#include <unistd.h>

using namespace stillpoint::ml;

namespace {

#ifdef O_BINARY
constexpr int Binary = O_BINARY;
#else
constexpr int Binary = 0;
#endif

int64_t status(bool Succeeded) { return Succeeded ? 0 : -errno; }

/// Calls \p Operation on the stream, unless it is closed.
template <typename Function>
int64_t onStream(int64_t Handle, Function Operation) {
  if (Handle < 0)
    return -EBADF;
  FILE *Stream = Handle == 0   ? stdin
                 : Handle == 1 ? stdout
                 : Handle == 2 ? stderr
                               : fromInt<FILE>(Handle);
  return Operation(Stream);
}

/// The result of a read that stopped short. More input may yet arrive.
int64_t afterShortRead(FILE *Stream, int64_t Result) {
  bool Failed = ferror(Stream);
  clearerr(Stream);
  return Failed ? -errno : Result;
}

/// The system would read a shorter path than the program gave.
bool isCutShort(Text *Path) {
  return int64_t(strlen(Path->data())) != Path->Length;
}

} // namespace

extern "C" {

/// Bit N of \p Flags is constructor N of `open_flag`.
int64_t ml_open(Text *Path, int64_t Flags, int64_t Permissions, Text *Mode) {
  constexpr int Meanings[] = {O_RDONLY, O_WRONLY, O_WRONLY | O_APPEND,
                              O_CREAT,  O_TRUNC,  O_EXCL,
                              Binary};
  if (isCutShort(Path))
    return -ENOENT;
  int Native = 0;
  for (size_t Bit = 0; Bit != std::size(Meanings); ++Bit)
    Native |= Flags >> Bit & 1 ? Meanings[Bit] : 0;
  int File = open(Path->data(), Native, int(Permissions));
  if (File < 0)
    return -errno;
  FILE *Stream = fdopen(File, Mode->data());
  int64_t Result = Stream ? toInt(Stream) : -errno;
  if (!Stream)
    close(File);
  return Result;
}

int64_t ml_close(int64_t Handle) {
  return onStream(Handle, [](FILE *S) { return status(fclose(S) == 0); });
}

int64_t ml_flush(int64_t Handle) {
  return onStream(Handle, [](FILE *S) { return status(fflush(S) == 0); });
}

void ml_flush_all() { fflush(nullptr); }

int64_t ml_write(int64_t Handle, Text *Source, int64_t Start, uint64_t Count) {
  return onStream(Handle, [&](FILE *S) {
    return status(fwrite(Source->data() + Start, 1, Count, S) == Count);
  });
}

int64_t ml_write_byte(int64_t Handle, int64_t Byte) {
  return onStream(Handle,
                  [&](FILE *S) { return status(putc(Byte & 255, S) != EOF); });
}

int64_t ml_read(int64_t Handle, Text *Target, int64_t Start, int64_t Count) {
  return onStream(Handle, [&](FILE *S) {
    int64_t Got = fread(Target->data() + Start, 1, Count, S);
    return Got == Count ? Got : afterShortRead(S, Got);
  });
}

/// One more than the byte, or zero at the end.
int64_t ml_read_byte(int64_t Handle) {
  return onStream(Handle, [](FILE *S) -> int64_t {
    int Byte = getc(S);
    return Byte != EOF ? Byte + 1 : afterShortRead(S, 0);
  });
}

/// Fills \p Line from \p Used up to a newline, and returns how much is used.
int64_t ml_read_line(int64_t Handle, Text *Line, int64_t Used) {
  return onStream(Handle, [&](FILE *S) {
    // The line may hold a NUL, so its end is found by the newlines after it.
    char *Start = Line->data() + Used;
    size_t Room = std::min<size_t>(Line->Length - Used, INT_MAX - 1);
    memset(Start, '\n', Room);
    if (!fgets(Start, int(Room + 1), S))
      return afterShortRead(S, Used);
    int64_t Stop =
        Used + std::min(std::string_view(Start, Room).find('\n'), Room);
    return feof(S) ? afterShortRead(S, Stop - 1)
                   : std::min<int64_t>(Stop + 1, Used + Room);
  });
}

int64_t ml_stream_length(int64_t Handle) {
  return onStream(Handle, [](FILE *S) -> int64_t {
    struct stat File;
    return fstat(fileno(S), &File) == 0 ? File.st_size : -errno;
  });
}

int64_t ml_seek(int64_t Handle, int64_t Position) {
  return onStream(Handle, [&](FILE *S) {
    return status(fseeko(S, Position, SEEK_SET) == 0);
  });
}

int64_t ml_position(int64_t Handle) {
  return onStream(Handle, [](FILE *S) -> int64_t {
    int64_t Position = ftello(S);
    return Position >= 0 ? Position : -errno;
  });
}

int64_t ml_remove(Text *Path) {
  return isCutShort(Path) ? -ENOENT : status(remove(Path->data()) == 0);
}

int64_t ml_file_exists(Text *Path) {
  struct stat File;
  return !isCutShort(Path) && stat(Path->data(), &File) == 0;
}

int64_t ml_error_text(int64_t Error) { return toInt(strerror(Error)); }

int64_t ml_c_string_length(const char *String) { return strlen(String); }

void ml_c_string_copy(const char *String, Text *Target) {
  memcpy(Target->data(), String, Target->Length);
}

} // extern "C"
