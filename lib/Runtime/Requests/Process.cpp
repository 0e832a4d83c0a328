//===- Process.cpp - The compiler as a child process ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/Process.h"
#include "Platform/Cpu.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir::ein;

/// The compiler lies beside the binary that holds the runtime. Its path is
/// found when that is loaded, since a relative one depends on the current
/// folder.
static const std::string &compilerPath = *[] {
  Dl_info binary{};
  dladdr(reinterpret_cast<void *>(&CompilerProcess::describe), &binary);
  std::error_code ignored;
  return new std::string(std::filesystem::absolute(binary.dli_fname, ignored)
                             .replace_filename("einc-compiler"));
}();

std::string CompilerProcess::describe() {
  struct stat status = {};
  stat(compilerPath.c_str(), &status);
  std::string text = EINC_VERSION;
  for (long number : {status.st_size, status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec, sysconf(_SC_PAGESIZE)})
    text += " " + std::to_string(number);
  // The compiler tunes its choice of instructions for this model.
  EincCpuModel cpu = eincReadCpuModel();
  return text + cpu.vendor + std::to_string(cpu.family) + " " +
         std::to_string(cpu.model);
}

MaybeError CompilerProcess::start() {
  auto fail = [](int number) {
    return Error{ErrorKind::CompilerFailed, "cannot start the compiler " +
                                                compilerPath + ": " +
                                                std::strerror(number)};
  };
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return fail(errno);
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
  char *arguments[] = {const_cast<char *>(compilerPath.c_str()), nullptr};
  pid_t started = 0;
  int error = posix_spawn(&started, arguments[0], &files, &attributes,
                          arguments, variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error)
    return fail(error);
  child = started;
  user = geteuid();
  if (sched_param priority{}; isInBackground)
    sched_setscheduler(child, SCHED_IDLE, &priority);
  socket = std::move(own);
  return std::nullopt;
}

int CompilerProcess::stop() {
  if (!child)
    return 0;
  // The host may have reaped the child, whose number may then be another's.
  // After `setuid`, the child cannot be killed, but ends when we hang up.
  int status = 0;
  if (waitpid(child, &status, WNOHANG) == 0) {
    bool isKilled = kill(child, SIGKILL) == 0;
    if (shutdown(*socket, SHUT_RDWR) == 0 || isKilled)
      waitpid(child, &status, 0);
  }
  socket = {};
  child = 0;
  return status;
}

MaybeError
CompilerProcess::awaitSocket(short event, Deadline &deadline,
                             llvm::function_ref<bool()> isAbandoned) {
  // An abandoned compilation wastes a core for at most this many milliseconds.
  constexpr int kPollMilliseconds = 100;
  while (socket) {
    if (pollfd ready{*socket, event, 0}; poll(&ready, 1, kPollMilliseconds) > 0)
      break;
    if (isAbandoned())
      return Error{ErrorKind::Interrupted, "the compilation was abandoned"};
    if (MaybeError error = deadline.check(kPollMilliseconds / 1000.0))
      return error;
    // If the host forked while the child started, the fork holds the child's
    // end of the socket too, and the child's death does not close it.
    if (siginfo_t death = {};
        waitid(P_PID, child, &death, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        death.si_pid != 0)
      shutdown(*socket, SHUT_RDWR);
  }
  return std::nullopt;
}

Result<std::string>
CompilerProcess::ask(std::string_view request, double allowedSeconds,
                     llvm::function_ref<bool()> isAbandoned) {
  // A child is replaced if it has died since its last reply, or has rights that
  // the host has given up.
  if (pollfd idle{*socket, POLLIN, 0};
      !socket || poll(&idle, 1, 0) != 0 || user != geteuid())
    stop();
  if (MaybeError error = child ? std::nullopt : start())
    return *error;

  Deadline deadline(child, allowedSeconds);
  MaybeError interruption;
  auto wait = [&](short event) {
    interruption = awaitSocket(event, deadline, isAbandoned);
    return !interruption;
  };
  if (sendMessage(socket, request, [&] { return wait(POLLOUT); }))
    if (auto reply = receiveMessage(socket, [&] { return wait(POLLIN); }))
      return std::move(*reply);

  bool hasHostClosedSocket = !socket;
  int status = stop();
  if (interruption)
    return *interruption;
  if (hasHostClosedSocket)
    return ask(request, allowedSeconds, isAbandoned);
  return Error{ErrorKind::CompilerFailed,
               "the compiler ended with " +
                   (WIFSIGNALED(status)
                        ? "signal " + std::to_string(WTERMSIG(status))
                        : "status " + std::to_string(WEXITSTATUS(status))) +
                   "; it may have run out of memory"};
}
