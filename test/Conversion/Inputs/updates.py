"""Prints a function in which each of some loops updates the result of the one before."""

import sys

count = int(sys.argv[1])
print("func.func @main(%x0: tensor<9xf32>, %a: f32, %i: index, %n: index) -> tensor<9xf32> {")
for n in range(count):
    print(f"""%x{n + 1} = scf.for %j = %i to %n step %i iter_args(%old = %x{n}) -> tensor<9xf32> {{
      %new = tensor.insert %a into %old[%j] : tensor<9xf32>
      scf.yield %new : tensor<9xf32>
    }}""")
print(f"return %x{count} : tensor<9xf32> }}")
