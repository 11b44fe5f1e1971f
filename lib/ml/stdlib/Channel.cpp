// Streams and files, for channel.ml and sys.ml. Failure is a negated errno.
#include "Primitives.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sys/stat.h>

using namespace stillpoint::ml;

namespace {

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

int64_t ml_open(Text *Path, Text *Mode) {
  if (isCutShort(Path))
    return -ENOENT;
  FILE *Stream = fopen(Path->data(), Mode->data());
  return Stream ? toInt(Stream) : -errno;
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
    // Not fgets, which loses the length of a line that holds a NUL.
    for (int Byte = 0; Byte != '\n' && Used < Line->Length;) {
      if ((Byte = getc(S)) == EOF)
        return afterShortRead(S, Used);
      Line->data()[Used++] = Byte;
    }
    return Used;
  });
}

int64_t ml_stream_length(int64_t Handle) {
  return onStream(Handle, [](FILE *S) -> int64_t {
    struct stat File;
    return fstat(fileno(S), &File) == 0 ? File.st_size : -errno;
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
