//===- Progress.cpp - Progress on a terminal ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Progress.h"

#include <algorithm>
#include <system_error>
#include <unistd.h>

using namespace mlir::ein;

ProgressLine::ProgressLine(std::string text) : subject(std::move(text)) {
  // A file's name must not move the cursor.
  std::replace_if(
      subject.begin(), subject.end(),
      [](unsigned char letter) { return std::iscntrl(letter); }, '?');
  try {
    if (isatty(STDERR_FILENO))
      thread = std::thread(&ProgressLine::show, this);
  } catch (const std::system_error &) {
    // The work matters more than its progress.
    isDone = true;
  }
}

ProgressLine::~ProgressLine() {
  std::unique_lock lock(mutex);
  isDone = true;
  ends.notify_one();
  lock.unlock();
  if (thread.joinable())
    thread.join();
}

void ProgressLine::setStage(std::string_view name) {
  std::lock_guard lock(mutex);
  stage = ", " + std::string(name);
}

void ProgressLine::show() {
  // People start to wonder after this many seconds.
  constexpr int kPatience = 2;
  constexpr const char *kClearLine = "\r\x1b[K";
  std::unique_lock lock(mutex);
  int seconds = 0;
  while (!ends.wait_for(lock, std::chrono::seconds(1), [&] { return isDone; }))
    if (++seconds >= kPatience)
      fprintf(stderr, "%s%s: %d s%s", kClearLine, subject.c_str(), seconds,
              stage.c_str());
  if (seconds >= kPatience)
    fputs(kClearLine, stderr);
}
