//===- ShapeContext.h - Evaluation of shape rules -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_SHAPECONTEXT_H
#define EINC_DIALECT_EIN_SHAPECONTEXT_H

#include "Symbolic/Extent.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/Twine.h"

namespace mlir::ein {

/// An error message, as pieces of text with a symbolic number between each two.
struct Message {
  SmallVector<std::string> pieces = {""};
  SmallVector<Extent> numbers;

  Message &operator<<(const Twine &text);
  Message &operator<<(int64_t number) { return *this << Twine(number); }
  Message &operator<<(Extent number);
  Message &operator<<(const Shape &shape);

  /// The text, with `?` for each number that is known only at run time.
  std::string str() const;
};

/// A precondition that is neither proven nor refuted.
struct Requirement {
  Extent condition;
  Message message;
};

/// The run-time integer that a symbol stands for: `value` itself, or its
/// dimension or its element at `index`.
struct SymbolOrigin {
  enum SymbolKind : uint8_t { Scalar, Dim, Element };
  Value value;
  SymbolKind kind;
  int64_t index;
};

/// Holds the symbolic shapes, and the contents of integer values, for the ops
/// that it has evaluated. Any other value is described by its type and by fresh
/// symbols, so a new context sees one op in isolation, and one that has
/// evaluated all earlier ops sees a whole function.
class ShapeContext {
public:
  ShapeContext() : ownedPool(std::in_place), pool(*ownedPool) {}
  explicit ShapeContext(ExtentPool &pool) : pool(pool) {}

  /// Applies the op's rule, if it has one, and assumes that the op is valid.
  /// Fails if it provably is not.
  LogicalResult evaluate(Operation *op);
  /// Evaluates a bounded number of the op's nearest producers, then the op.
  LogicalResult evaluateWithProducers(Operation *op);

  /// What the last evaluation could not prove.
  ArrayRef<Requirement> getRequirements() const { return requirements; }
  /// Why the last evaluation failed.
  const std::optional<std::string> &getError() const { return error; }
  /// Why the last evaluation could not tell its result's shape, or else empty.
  StringRef getOpenQuestion() const { return openQuestion; }

  ExtentPool &getPool() { return pool; }
  Extent constant(int64_t value) { return pool.constant(value); }
  /// Returns null for a symbol that another context has created.
  const SymbolOrigin *getOrigin(AtomId symbol) const;

  /// Whether the context has recorded a shape for the value.
  bool knows(Value value) const { return shapes.contains(value); }
  /// Returns a value's shape, or nothing if its rank is unknown.
  std::optional<Shape> getShape(Value value);
  Shape getRankedShape(Value value);
  /// The shape in terms of the defining op's operands alone. `getShape` instead
  /// replaces a very large expression by a symbol for the value's own
  /// dimension.
  Shape getDefiningShape(Value value);
  /// Makes `getShape` give the defining shapes of an op's results.
  class DefiningScope {
  public:
    DefiningScope(ShapeContext &context, Operation *op)
        : context(context), previous(std::exchange(context.definingOp, op)) {}
    DefiningScope(const DefiningScope &) = delete;
    DefiningScope &operator=(const DefiningScope &) = delete;
    ~DefiningScope() { context.definingOp = previous; }

  private:
    ShapeContext &context;
    Operation *previous;
  };
  Extent getScalar(OpFoldResult value);
  Shape getScalars(ArrayRef<OpFoldResult> values);
  /// The contents of an integer, or of a short vector of integers.
  std::optional<Shape> getElements(Value value);
  /// The value's type with every extent that is known.
  Type getSharpestType(Value value);

  /// Shape rules record their results with these. A null extent or element
  /// stands for one that is unknown.
  void setShape(Value value, ArrayRef<Extent> shape);
  void setElements(Value value, ArrayRef<Extent> contents);
  void setOpenQuestion(StringRef text) { openQuestion = text; }

  /// States a precondition, which holds from here on. Returns false if the op
  /// is known to be invalid.
  template <typename... Parts>
  bool require(Extent condition, const Parts &...parts) {
    if (!error && (pool.hasSymbols() ? !condition.is(1) : condition.is(0))) {
      Message message;
      (void)(message << ... << parts);
      addRequirement(condition, std::move(message));
    }
    return !error;
  }
  template <typename... Parts>
  std::nullopt_t fail(const Parts &...parts) {
    require(constant(0), parts...);
    return std::nullopt;
  }

  void addRequirement(Extent condition, Message message);

private:
  Extent createSymbol(SymbolOrigin origin);
  Shape simplify(ArrayRef<Extent> extents);
  Shape abbreviate(ArrayRef<Extent> extents, Value value,
                   SymbolOrigin::SymbolKind kind);

  std::optional<ExtentPool> ownedPool;
  ExtentPool &pool;
  DenseMap<Value, Shape> shapes, unwieldyShapes, elements;
  DenseMap<AtomId, SymbolOrigin> origins;
  SmallVector<Requirement, 0> requirements;
  std::optional<std::string> error;
  StringRef openQuestion;
  Operation *definingOp = nullptr;
};

/// The constant extents of a shape, and `ShapedType::kDynamic` for the others.
SmallVector<int64_t> getStaticShape(ArrayRef<Extent> shape);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_SHAPECONTEXT_H
