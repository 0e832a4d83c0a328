//===- ChildProcess.cpp - A process that answers over a socket ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/ChildProcess.h"

#include <csignal>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <ratio>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

using namespace mlir;
using namespace mlir::ein;

MaybeError ChildProcess::start(const std::string &path, bool isInBackground) {
  stop();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return invalid(std::strerror(errno));
  Descriptor own(ends[0]), theirs(ends[1]);

  // What the host preloads, such as a profiler or a sanitizer, is not for the
  // child.
  std::vector<char *> variables;
  for (char **variable = environ; variable && *variable; ++variable)
    if (std::string_view(*variable).rfind("LD_PRELOAD=", 0) != 0)
      variables.push_back(*variable);
  variables.push_back(nullptr);

  // The child gets the socket as its input, and none of the host's files, which
  // it would keep open. In a group of its own, it gets no Ctrl-C either.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, *theirs, STDIN_FILENO);
  for (int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  char *arguments[] = {const_cast<char *>(path.c_str()), nullptr};
  pid_t started = 0;
  int error = posix_spawn(&started, arguments[0], &files, &attributes,
                          arguments, variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error)
    return invalid(std::strerror(error));
  child = started;
  user = geteuid();
  if (sched_param priority{}; isInBackground)
    sched_setscheduler(child, SCHED_IDLE, &priority);
  socket = std::move(own);
  return std::nullopt;
}

std::string ChildProcess::stop() {
  // The host may have reaped the child, whose number may then be another's.
  // After `setuid`, the child cannot be killed, but ends when we hang up.
  int status = 0;
  if (child && waitpid(child, &status, WNOHANG) == 0) {
    bool isKilled = kill(child, SIGKILL) == 0;
    if (shutdown(*socket, SHUT_RDWR) == 0 || isKilled)
      waitpid(child, &status, 0);
  }
  socket = {};
  child = 0;
  return WIFSIGNALED(status) ? "signal " + std::to_string(WTERMSIG(status))
                             : "status " + std::to_string(WEXITSTATUS(status));
}

bool ChildProcess::isReady() const {
  // An idle child sends nothing, so any event means that it has hung up.
  pollfd idle{*socket, POLLIN, 0};
  return socket && poll(&idle, 1, 0) == 0 && user == geteuid();
}

bool ChildProcess::awaitSocket(SocketUse use, int milliseconds) {
  short event = use == SocketUse::Send ? POLLOUT : POLLIN;
  if (pollfd ready{*socket, event, 0};
      !socket || poll(&ready, 1, milliseconds) > 0)
    return true;
  // If the host forked while the child started, the fork holds the child's
  // end of the socket too, and the child's death does not close it.
  if (siginfo_t death = {};
      waitid(P_PID, child, &death, WEXITED | WNOHANG | WNOWAIT) != 0 ||
      death.si_pid != 0)
    shutdown(*socket, SHUT_RDWR);
  return false;
}

double ChildProcess::readCpuSeconds() const {
  timespec used = {};
  if (clockid_t clock; clock_getcpuclockid(child, &clock) == 0)
    clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) +
         static_cast<double>(used.tv_nsec) / std::nano::den;
}

Descriptor ein::attachToParent() {
  // This is the highest score, which makes Linux choose this process first.
  constexpr int kKillFirst = 1000;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ofstream("/proc/self/oom_score_adj") << kKillFirst;
  return Descriptor(dup(STDIN_FILENO));
}

void ein::exitWhenParentHangsUp() {
  for (pollfd socket{STDIN_FILENO, POLLRDHUP, 0}; poll(&socket, 1, -1) <= 0;)
    continue;
  _exit(0);
}
