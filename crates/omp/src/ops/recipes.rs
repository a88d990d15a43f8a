//! The symbols that say how to make private copies of variables, and how to reduce them.

use terrace_ir::class::{AnyType, SymbolName, TypeAttr};
use terrace_ir::ops;
use terrace_lower::stack::OwnStack;

use super::{AtomicUpdate, LoopNest};
use crate::attrs::SharingAttr;
use crate::{DIALECT, verify};

ops! {
    /// How to make the copy of a `private` or `firstprivate` variable of a type, and how to dispose of it. `init` and
    /// `copy` take the original and the copy.
    ///
    ///     omp.private {type = firstprivate} @recipe : f32 copy {
    ///     ^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
    ///       %x = llvm.load %original : !llvm.ptr -> f32
    ///       llvm.store %x, %own : f32, !llvm.ptr
    ///       omp.yield(%own : !llvm.ptr)
    ///     }
    #[op("omp.private", traits(IsolatedFromAbove, Symbol), implements(OwnStack), verify_regions = verify::private)]
    #[format("$data_sharing_type $sym_name `:` $ty (`init` $init^)? (`copy` $copy^)? (`dealloc` $dealloc^)? attr-dict")]
    struct Private {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        data_sharing_type: Prop<SharingAttr>,
        init: Region,
        copy: Region,
        dealloc: Region,
    }

    /// How to start and to combine the partial results of a reduction.
    ///
    ///     omp.declare_reduction @sum : i32 init {
    ///     ^bb0(%original: i32):
    ///       %zero = arith.constant 0 : i32
    ///       omp.yield(%zero : i32)
    ///     } combiner {
    ///     ^bb0(%a: i32, %b: i32):
    ///       %sum = arith.addi %a, %b : i32
    ///       omp.yield(%sum : i32)
    ///     }
    #[op("omp.declare_reduction", traits(IsolatedFromAbove, Symbol), implements(OwnStack))]
    #[op(verify_regions = verify::declare_reduction)]
    #[format(
        "$sym_name `:` $ty attr-dict-with-keyword (`alloc` $alloc^)? `init` $init `combiner` $combiner",
        "(`atomic` $atomic^)? (`cleanup` $cleanup^)? (`data_ptr_ptr` $data_ptr_ptr^)?"
    )]
    struct DeclareReduction {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        byref_element_type: Option<Prop<TypeAttr>>,
        #[blocks(..=1)]
        alloc: Region,
        init: Region,
        combiner: Region,
        atomic: Region,
        cleanup: Region,
        #[blocks(..=1)]
        data_ptr_ptr: Region,
    }

    /// Ends an iteration, an atomic update, or a region of a recipe.
    ///
    ///     omp.private {type = private} @recipe : f32 dealloc {
    ///     ^bb0(%own: !llvm.ptr):
    ///       omp.yield
    ///     }
    #[op("omp.yield", traits(Pure, Terminator, ReturnLike), parent(AtomicUpdate, DeclareReduction, LoopNest, Private))]
    #[format("(`(` $values^ `:` type($values) `)`)? attr-dict")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}
