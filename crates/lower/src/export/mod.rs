//! From the llvm dialect to LLVM IR.
