//! A data model of LLVM IR, and its text. This crate is internal; depend on `terrace`.
