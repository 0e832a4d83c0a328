//===- Error.h - Errors that need no LLVM -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_ERROR_H
#define EINC_SUPPORT_ERROR_H

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <variant>

namespace mlir::ein {

/// What a caller may want to do about an error.
enum class ErrorKind : uint8_t {
  /// The program, the equation or an argument is at fault.
  Invalid,
  /// The program can be compiled only once its arguments' extents are known.
  NeedsShapes,
  OutOfMemory,
  /// The compiler could not be started or died, or its code could not be
  /// loaded.
  CompilerFailed,
  /// The compiler was stopped at its deadline.
  TimedOut,
  /// The caller asked to stop.
  Interrupted,
};

struct Error {
  ErrorKind kind = ErrorKind::Invalid;
  std::string message;
};

/// The outcome of a function that has no other result: nothing if it succeeds.
using MaybeError = std::optional<Error>;

/// An error of the kind `Invalid`, whose message is the parts in a row.
template <typename... Parts>
Error invalid(const Parts &...parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  return {ErrorKind::Invalid, message.str()};
}

/// A value, or the error that took its place.
template <typename T>
class [[nodiscard]] Result {
public:
  template <typename U,
            typename = std::enable_if_t<std::is_convertible_v<U, T>>>
  Result(U &&value) : state(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state(std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  T *operator->() { return std::get_if<0>(&state); }
  const T *operator->() const { return std::get_if<0>(&state); }
  T &operator*() { return *operator->(); }
  const T &operator*() const { return *operator->(); }
  const Error &getError() const { return *std::get_if<1>(&state); }

private:
  std::variant<T, Error> state;
};

} // namespace mlir::ein

#endif // EINC_SUPPORT_ERROR_H
