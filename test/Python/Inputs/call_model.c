/* Calls a model from C, on tensors in files. With LIBRARY defined it calls the
   compiled library `model`, and otherwise the C API on model.onnx.

   Usage: call_model query|allocate [RESULT=ARGUMENT ...]

   Each RESULT=ARGUMENT passes that argument's buffer for that result. The file
   `tensors` has the numbers of arguments and of results. For each argument it
   then has the rank, the shape, the number of bytes and the elements, and for
   each result the rank and the bytes of an element. All numbers are `int64_t`.
   Result N goes to the file `resultN`, as its shape and its elements. */

#ifdef LIBRARY
#include "model.h"
#else
#include "einc/einc.h"
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxTensors = 8, kMaxRank = 8 };

static EincBuffer arguments[kMaxTensors], results[kMaxTensors];
static int64_t numResults, ranks[kMaxTensors], elementBytes[kMaxTensors];
static int64_t shapes[2][kMaxTensors][kMaxRank];

static void readBytes(FILE *file, void *data, int64_t bytes) {
  if (fread(data, 1, bytes, file) != (size_t)bytes)
    abort();
}

static int64_t readNumber(FILE *file) {
  int64_t number;
  readBytes(file, &number, sizeof(number));
  return number;
}

static void readTensors(void) {
  FILE *file = fopen("tensors", "rb");
  int64_t numArguments = readNumber(file);
  numResults = readNumber(file);
  for (int index = 0; index < numArguments; ++index) {
    EincBuffer *argument = &arguments[index];
    argument->shape = shapes[0][index];
    readBytes(file, argument->shape, readNumber(file) * sizeof(int64_t));
    int64_t bytes = readNumber(file);
    readBytes(file, argument->data = malloc(bytes + 1), bytes);
  }
  for (int index = 0; index < numResults; ++index) {
    results[index].shape = shapes[1][index];
    ranks[index] = readNumber(file);
    elementBytes[index] = readNumber(file);
  }
  fclose(file);
}

static int64_t countBytes(int index) {
  int64_t bytes = elementBytes[index];
  for (int axis = 0; axis < ranks[index]; ++axis)
    bytes *= results[index].shape[axis];
  return bytes;
}

static int allocate(void *context, EincBuffer *buffers) {
  for (int index = 0; index < numResults; ++index)
    buffers[index].data = malloc(countBytes(index) + 1);
  for (char **pair = context; *pair; ++pair)
    buffers[atoi(*pair)].data = arguments[atoi(strchr(*pair, '=') + 1)].data;
  return 0;
}

/* Returns an error's message, or null. */
static const char *callModel(int asksFirst, char **pairs) {
#ifdef LIBRARY
  static EincHostedCall hosted;
  hosted.context = pairs;
  hosted.allocate_results = allocate;
  hosted.call.query = asksFirst ? 1 : EINC_HOSTED;
  int failed = model_entry(arguments, results, &hosted.call);
  if (!failed && asksFirst) {
    allocate(pairs, results);
    hosted.call.query = 0;
    hosted.call.workspace =
        aligned_alloc(64, (hosted.call.workspace_bytes | 63) + 1);
    failed = model_entry(arguments, results, &hosted.call);
  }
  return failed ? hosted.call.message : NULL;
#else
  EincExecutable *model;
  EincError *error = eincCompileFile("model.onnx", NULL, &model);
  if (!error)
    error = asksFirst
                ? eincQuery(model, arguments, results)
                : eincRunAllocating(model, arguments, results, allocate, pairs);
  if (!error && asksFirst) {
    allocate(pairs, results);
    error = eincRun(model, arguments, results);
  }
  eincExecutableFree(model);
  return error ? eincErrorMessage(error) : NULL;
#endif
}

int main(int count, char **words) {
  readTensors();
  const char *error = callModel(strcmp(words[1], "query") == 0, words + 2);
  if (error)
    return puts(error) < 0;
  for (int index = 0; index < numResults; ++index) {
    char name[32];
    sprintf(name, "result%d", index);
    FILE *file = fopen(name, "wb");
    fwrite(results[index].shape, sizeof(int64_t), ranks[index], file);
    fwrite(results[index].data, 1, countBytes(index), file);
    fclose(file);
  }
  return 0;
}
