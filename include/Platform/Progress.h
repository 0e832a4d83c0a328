//===- Progress.h - Progress on a terminal ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_PROGRESS_H
#define EINC_PLATFORM_PROGRESS_H

#include <condition_variable>
#include <string>
#include <thread>

namespace mlir::ein {

/// While it lives, keeps a line on standard error up to date with what is going
/// on, and for how long. It stays silent unless that is a terminal and the work
/// is long.
class ProgressLine {
public:
  explicit ProgressLine(std::string subject);
  ~ProgressLine();

  void setStage(std::string_view name);

private:
  void show();

  std::string subject, stage;
  bool isDone = false;
  std::mutex mutex;
  std::condition_variable ends;
  std::thread thread;
};

} // namespace mlir::ein

#endif // EINC_PLATFORM_PROGRESS_H
