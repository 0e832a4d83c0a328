// REQUIRES: target-x86, target-aarch64

// A module's machine holds unless the option names another.

// RUN: my-opt %s --ein-to-llvm | FileCheck %s --check-prefix=OWN
// RUN: einc compile %s -o %t.o && llvm-objdump -d %t.o | FileCheck %s --check-prefix=OWN-CODE
// RUN: my-opt %s --ein-to-llvm=cpu=haswell | FileCheck %s --check-prefix=OPTION
// OWN: vector<16xf32>
// OWN-CODE: vfmadd{{.*}}%zmm
// OPTION-NOT: vector<16xf32>
// OPTION: target_cpu = "x86-64", {{.*}}"+avx2", {{.*}}"-avx512f", {{.*}}tune_cpu = "haswell"
// OPTION-NOT: vector<16xf32>

// Code that is to run at once must suit the process, whoever names its machine.

// RUN: %if x86_64 %{ not env EINC_MACHINE=features=avx einc bench %s 2>&1 | FileCheck %s --check-prefix=LACKS %}
// LACKS: error: this machine cannot run code for znver4, as it lacks {{.*}}avx512f

// DEFINE: %{refuse} = not einc compile %s -o %t.o --cpu
// RUN: %{refuse} znver4:cores=0 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{refuse} znver4:cores=8k 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{refuse} znver4:cores 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{refuse} znver4:sockets=2 2>&1 | FileCheck %s --check-prefix=SETTING
// RUN: %{refuse} znver4:family=m1 2>&1 | FileCheck %s --check-prefix=FAMILY
// RUN: %{refuse} neoverse-n1:features=avx 2>&1 | FileCheck %s --check-prefix=FEATURE
// RUN: not env EINC_MACHINE=cores=-1 my-opt %S/targets.mlir --ein-to-plans 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: echo 'module attributes {einrt.machine = 4} {}' | not my-opt --ein-to-plans 2>&1 | FileCheck %s --check-prefix=TYPE
// RANGE: error: in 'znver4:cores{{.*}}', cores must be from 1 to 65536, not '{{(0|8k)?}}'
// SETTING: error: {{.*}} the setting 'sockets' is none of cores, {{.*}} family and features
// FAMILY: error: {{.*}} the family 'm1' is none of {{.*}}generic
// FEATURE: error: {{.*}} 'avx' is no feature that Einc uses on neoverse-n1
// VARIABLE: error: in EINC_MACHINE, cores must be from 1 to 65536, not '-1'
// TYPE: error: einrt.machine must be a string, not 4 : i64

!Matrix = tensor<64x64xf32>

module attributes {einrt.machine = "znver4:cores=128"} {
  func.func @main(%a: !Matrix) -> !Matrix {
    %y = ein.einsum "ik,kj->ij" %a, %a : (!Matrix, !Matrix) -> !Matrix
    return %y : !Matrix
  }
}
