"""Prints a program of so many equal layers, and a last one with another activation."""

import sys

count = int(sys.argv[1])
print("!x = tensor<4x64xf32>\n!w = tensor<64x64xf32>\nfunc.func @main(%x0: !x, %w: !w) -> !x {")
for layer, activation in enumerate(["tanh"] * count + ["exp"]):
    print(f'%p{layer} = ein.einsum "ik,kj->ij" %x{layer}, %w : (!x, !w) -> !x')
    print(f"%x{layer + 1} = math.{activation} %p{layer} : !x")
print(f"return %x{count + 1} : !x }}")
