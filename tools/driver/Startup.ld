/* A process holds each page of code that it has touched, and Linux adds the
   pages around it. Starting MLIR and LLVM runs a few instructions from almost
   every library, so those are kept together. */
SECTIONS {
  .text.start : {
    /* Constructors of globals, most of which are command-line options. */
    *(.text.startup .text.startup.* .text._ZN4llvm2cl* .text._ZNK4llvm2cl*)
    /* The registration of dialects, and of their extensions. */
    *(.text._ZN4mlir*register* .text._ZZN4mlir*register*)
    *(.text._Z*4mlir15DialectRegistry* .text._Z*4mlir16DialectExtension*)
    *(.text._Z*TransformDialectExtension* .text._Z*TypeIDResolver*)
    /* The methods of `std::function`, which holds the callbacks of both. */
    *(.text._ZNSt17_Function_handler*_M_manager*)
  }
} INSERT BEFORE .text;
