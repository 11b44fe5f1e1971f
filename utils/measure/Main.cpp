// still-measure REPORT SECONDS COMMAND...
//
// Runs COMMAND for at most SECONDS (0: no limit), and writes its time, peak
// memory and fate to REPORT as JSON. It is a program of its own because a
// child's peak memory starts from its parent's, and stillc and Python are big.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(timeval Time) { return Time.tv_sec + Time.tv_usec / 1e6; }

int main(int Argc, char **Argv) {
  if (Argc < 4) {
    std::fputs("usage: still-measure REPORT SECONDS COMMAND...\n", stderr);
    return 2;
  }
  auto Start = std::chrono::steady_clock::now();
  pid_t Child = fork();
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(std::strtoul(Argv[2], nullptr, 10));
    execvp(Argv[3], Argv + 3);
    std::perror(Argv[3]);
    _exit(127);
  }
  int Status = 0;
  rusage Usage{};
  if (Child < 0 || wait4(Child, &Status, 0, &Usage) < 0) {
    std::perror(Argv[3]);
    return 1;
  }
  std::chrono::duration<double> Wall = std::chrono::steady_clock::now() - Start;

  std::FILE *Report = std::fopen(Argv[1], "w");
  if (!Report) {
    std::perror(Argv[1]);
    return 1;
  }
  std::fprintf(Report,
               R"({"wall": %.6f, "cpu": %.6f, "peak_bytes": %ld, )"
               R"("status": %d, "signal": %d})",
               Wall.count(), seconds(Usage.ru_utime) + seconds(Usage.ru_stime),
               Usage.ru_maxrss * 1024,
               WIFEXITED(Status) ? WEXITSTATUS(Status) : 0,
               WIFSIGNALED(Status) ? WTERMSIG(Status) : 0);
  return std::fclose(Report) == 0 ? 0 : 1;
}
