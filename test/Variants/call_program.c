/* Calls a compiled program. The input gives the number of its arguments, and
 * then all arrays. */

#include "mapped_arrays.h"

EincEntry program_entry;

int main(int argc, char **argv) {
  EincArray arrays[kMaxArrays];
  EincBuffer buffers[kMaxArrays];
  size_t arguments = readNumber(), count = readArrays(mapFile(argv[1]), arrays);
  for (size_t index = 0; index < count; ++index)
    buffers[index] =
        (EincBuffer){arrays[index].data, (int64_t *)arrays[index].shape};
  EincCall call = {0};
  puts(program_entry(buffers, buffers + arguments, &call) ? call.message
                                                          : "done");
  return 0;
}
