//===- Jobs.cpp - Requests on their way to the compiler -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/Jobs.h"
#include "Machine/Machine.h"
#include "Platform/DiskCache.h"
#include "Platform/Lock.h"
#include "Platform/Thread.h"
#include "Protocol/KernelCache.h"
#include "Requests/Process.h"
#include "Runtime/Pool.h"
#include "Runtime/Preparer.h"

#include <cmath>
#include <condition_variable>
#include <deque>

using namespace mlir;
using namespace mlir::ein;

using namespace std::chrono_literals;

namespace {
/// A queue of jobs, and the threads that serve it.
struct JobQueue {
  bool isBackground;
  std::deque<std::weak_ptr<Job>> jobs = {};
  size_t numThreads = 0, numIdle = 0;
  std::condition_variable hasWork = {};
};

struct JobQueues {
  unsigned forks = countForks();
  JobQueue foreground{false}, background{true};
  std::condition_variable jobIsDone;
};
} // namespace

static std::atomic<int64_t> numCompilations = 0;

int64_t ein::countCompilations() { return numCompilations; }

/// The caller must hold the runtime's lock. The queues are never destroyed,
/// because their threads outlive `main`. A child of `fork` has none of those
/// threads, and starts afresh.
static JobQueues &getQueues() {
  static JobQueues *queues = nullptr;
  if (!queues || queues->forks != countForks())
    queues = new JobQueues;
  return *queues;
}

bool Job::isOrphaned() const { return !isDone && forks != countForks(); }

static Result<std::string> askCompiler(const std::shared_ptr<Job> &job,
                                       CompilerProcess &compiler,
                                       std::string_view message) {
  return compiler.ask(message, getAllowedSeconds(job->request),
                      [&] { return job.use_count() == 1; });
}

/// Sends the stored tensors along, since only this process may still be able to
/// read their files.
static Result<std::string> askToExport(const std::shared_ptr<Job> &job,
                                       CompilerProcess &compiler) {
  const std::vector<StoredTensor> &tensors = job->request.source->tensors;
  std::string message = encode(job->request);
  size_t offset = message.size(), end = offset;
  for (const StoredTensor &tensor : tensors)
    end += tensor.bytes;
  message.resize(end);
  for (const StoredTensor &tensor : tensors) {
    if (MaybeError error = job->request.files->read(
            tensor.name, Packing::getWhole(tensor.bytes), &message[offset]))
      return *error;
    offset += tensor.bytes;
  }
  return askCompiler(job, compiler, message);
}

/// The compiler's reply to a request that a job makes, from the disk cache if
/// that has it.
static Reply fetchReply(const std::shared_ptr<Job> &job, Request sent,
                        CompilerProcess &compiler) {
  RequestKind kind = sent.kind;
  if (kind == RequestKind::Export) {
    Result<std::string> bytes = askToExport(job, compiler);
    return bytes ? decodeReply(*bytes) : Reply{bytes.getError()};
  }
  const Result<Machine> &machine = getHostMachine();
  if (!machine)
    return {machine.getError()};
  sent.options.caller = machine->str();
  CompilerSettings settings = sent.options.settings;
  enableKernelCache(settings, CompilerProcess::describe());
  bool isKernel = kind == RequestKind::CompileKernel;
  std::string key =
      isKernel ? getKernelKey(settings, sent.options.cpu, sent.source->bytes)
               : digest(settings.build + digest(encode(sent)));
  // The reply to `Load` is cached only for a model whose tensors stay in their
  // files. It lists all bytes that it was made from, and is valid while those
  // are the same. Any other request holds all that its reply depends on.
  DiskCache cache = isKernel ? openKernelCache(settings)
                             : DiskCache(DiskCache::getDefaultFolder());
  if (std::optional<std::string> stored = cache.read(key))
    if (Reply reply = decodeReply(*stored);
        !checkUnchanged(reply.source.tensors))
      return reply;
  if (job->urgency == Urgency::Lookup)
    return {Error{ErrorKind::CompilerFailed, "the code is not in the cache"}};

  settings.threads =
      job->urgency == Urgency::Foreground ? eincGetDefaultThreads() : 1;
  // An einsum's kernels would serve no other request.
  if (kind != RequestKind::CompileSource)
    settings.kernelCache.clear();
  sent.options.settings = settings;
  Result<std::string> bytes = askCompiler(job, compiler, encode(sent));
  if (!bytes)
    return {bytes.getError()};
  Reply reply = decodeReply(*bytes);
  if (!reply.error &&
      (kind != RequestKind::Load || !reply.source.tensors.empty())) {
    cache.write(key, *bytes);
    numCompilations += !isKernel && !reply.image.bytes.empty();
  }
  return reply;
}

namespace {
/// Gets the code that prepares the weights of a job's image. Once one program
/// is needed, the others likely are too. So they become jobs, which idle
/// threads take from the last one on.
class PreparationJobs {
public:
  PreparationJobs(const std::shared_ptr<Job> &job, CompilerProcess &compiler,
                  const Image &image)
      : job(job), compiler(compiler), prepared(image.prepared) {}

  Result<std::shared_ptr<const Executable>>
  operator()(const Source &source, const CompileOptions &options);

private:
  /// Returns the job for a request, if another thread has started it.
  std::shared_ptr<Job> claim(const Request &request);

  const std::shared_ptr<Job> &job;
  CompilerProcess &compiler;
  ArrayRef<PreparedTensor> prepared;
  std::map<std::string, std::shared_ptr<Job>> others;
};
} // namespace

std::shared_ptr<Job> PreparationJobs::claim(const Request &request) {
  // Starting another compiler takes as long as compiling so many programs.
  constexpr size_t kFewPrograms = 3;
  auto lock = lockRuntime();
  if (others.empty() && job->urgency == Urgency::Foreground) {
    std::vector<const std::string *> programs;
    others.try_emplace(request.source->bytes);
    for (const PreparedTensor &tensor : prepared)
      if (others.try_emplace(tensor.program).second)
        programs.push_back(&tensor.program);
    for (; programs.size() > kFewPrograms; programs.pop_back()) {
      Request other = request;
      other.source = std::make_shared<Source>(Source{
          request.source->name, request.source->entry, *programs.back()});
      others[*programs.back()] = submit(other, Urgency::Foreground, lock);
    }
  }
  // A job that has not started is abandoned, as all threads may be waiting.
  std::shared_ptr<Job> other = std::move(others[request.source->bytes]);
  return other && other->isStarted ? other : nullptr;
}

Result<std::shared_ptr<const Executable>>
PreparationJobs::operator()(const Source &source,
                            const CompileOptions &options) {
  Request request{RequestKind::CompileSource, std::make_shared<Source>(source),
                  options};
  if (std::shared_ptr<Job> other = claim(request)) {
    if (MaybeError error = await(*other, /*interrupt=*/nullptr))
      return *error;
    return other->executable;
  }
  Reply reply = fetchReply(job, std::move(request), compiler);
  if (reply.error)
    return *reply.error;
  return Executable::load(reply.image, std::move(reply.signature));
}

static void runJob(const std::shared_ptr<Job> &job, CompilerProcess &compiler) {
  try {
    job->reply = fetchReply(job, job->request, compiler);
    Image image = std::exchange(job->reply.image, {});
    if (image.bytes.empty())
      return;
    auto executable =
        Executable::load(image, job->reply.signature, job->request.files.get(),
                         Preparer(PreparationJobs(job, compiler, image)));
    if (executable)
      job->executable = std::move(*executable);
    else
      job->reply.error = executable.getError();
  } catch (const std::bad_alloc &) {
    // A reply may be half read, so the child cannot be asked again.
    compiler.stop();
    job->reply.error = {ErrorKind::OutOfMemory, "out of memory"};
  }
}

/// Takes the job of the highest priority from a queue, or returns null if that
/// job has been abandoned. The caller must hold the runtime's lock.
static std::shared_ptr<Job> takeJob(JobQueue &queue) {
  auto getPriority = [](const std::weak_ptr<Job> &waiting) {
    std::shared_ptr<Job> job = waiting.lock();
    return job ? job->priority.load() : INFINITY;
  };
  auto best = llvm::max_element(queue.jobs, [&](auto &lhs, auto &rhs) {
    return getPriority(lhs) < getPriority(rhs);
  });
  std::shared_ptr<Job> job = best->lock();
  queue.jobs.erase(best);
  return job;
}

static void *serveQueue(void *data) {
  // Starting the compiler takes about 0.1 s. After this long without a job, it
  // and its thread end, and give their memory back.
  constexpr auto kPatience = 2s;
  eincUnpinThread();
  JobQueue &queue = *static_cast<JobQueue *>(data);
  CompilerProcess compiler(queue.isBackground);
  auto lock = lockRuntime();
  while (queue.hasWork.wait_for(lock, kPatience,
                                [&] { return !queue.jobs.empty(); })) {
    std::shared_ptr<Job> job = takeJob(queue);
    if (!job)
      continue;
    --queue.numIdle;
    job->isStarted = true;
    lock.unlock();
    runJob(job, compiler);
    job->request = {};
    lock.lock();
    job->isDone = true;
    getQueues().jobIsDone.notify_all();
    ++queue.numIdle;
  }
  --queue.numIdle;
  --queue.numThreads;
  return nullptr;
}

/// Starts a thread to serve a queue. The caller must hold the runtime's lock.
static void addThread(JobQueue &queue) {
  // This stack is ample, as the deep recursion happens in the child.
  constexpr size_t kStackBytes = 256 << 10;
  // The thread blocks all signals, so a full disk or a limit on the size of
  // files is only a failed write.
  if (!eincStartDetachedThread(serveQueue, &queue, kStackBytes))
    return;
  ++queue.numThreads;
  ++queue.numIdle;
}

std::shared_ptr<Job> ein::submit(Request request, Urgency urgency,
                                 const std::unique_lock<std::mutex> &) {
  auto job = std::make_shared<Job>();
  job->request = std::move(request);
  job->urgency = urgency;
  job->forks = countForks();

  JobQueue &queue = urgency == Urgency::Background ? getQueues().background
                                                   : getQueues().foreground;
  size_t maxThreads =
      urgency == Urgency::Foreground ? eincGetDefaultThreads() : 1;
  if (queue.numIdle <= queue.jobs.size() && queue.numThreads < maxThreads)
    addThread(queue);
  if (queue.numThreads == 0) {
    job->reply.error = {ErrorKind::CompilerFailed,
                        "cannot start a thread to wait for the compiler"};
    job->isDone = true;
    return job;
  }
  queue.jobs.push_back(job);
  queue.hasWork.notify_one();
  return job;
}

MaybeError ein::await(const Job &job, Interrupt interrupt) {
  // Nobody notices this delay after Ctrl-C.
  constexpr auto kPollInterval = 50ms;
  while (!job.isDone) {
    {
      auto lock = lockRuntime();
      if (getQueues().jobIsDone.wait_for(lock, kPollInterval,
                                         [&] { return job.isDone.load(); }))
        break;
    }
    if ((interrupt && interrupt(NAN)) || job.isOrphaned())
      return Error{ErrorKind::Interrupted, "interrupted"};
  }
  return job.reply.error;
}
