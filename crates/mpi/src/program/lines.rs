//! Having each rank write its output a line at a time.

use terrace_dialects::llvm::LINK_NAME;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Body, Builder, Context, Placement, Result, System, Target};

use super::{call, calls_mpi, edit_calls, own_name};

/// Whether `function`, of the run-time library or of C, writes to standard output.
fn prints(function: &str) -> bool {
    function.trim_start_matches("_mlir_ciface_").starts_with("print") || ["putchar", "puts"].contains(&function)
}

/// Makes standard output line-buffered if the lowered `modules` call MPI, or are otherwise `for_mpi`.
///
/// MPICH turns buffering off when it starts, and code outside the modules may start it at any time. So the run-time
/// library gets a turn before each print, and after the modules' own `MPI_Init` for the sake of prints in other code.
pub fn print_whole_lines(context: &Context, modules: &mut [Body], for_mpi: bool) -> Result {
    if !for_mpi && !modules.iter().any(calls_mpi) {
        return Ok(());
    }
    for ir in modules {
        let stream = match Target::of_module(ir).system() {
            System::Linux => "stdout",
            System::Apple | System::FreeBsd => "__stdoutp",
            _ => continue,
        };
        let starts_mpi = |function: &str| ["MPI_Init", "MPI_Init_thread"].contains(&function);
        edit_calls(
            context,
            ir,
            |callee| starts_mpi(callee) || prints(callee),
            |b, op, callee| {
                if starts_mpi(callee) {
                    b.point = b.after(op);
                }
                buffer_lines(b, stream);
            },
        )?;
    }
    Ok(())
}

fn buffer_lines(b: &mut Builder<'_>, stream: &str) {
    let symbol = own_name(stream);
    b.request_symbol(symbol, Placement::Front, |b| {
        let global = llvm::global(b, symbol, llvm::ptr(), Linkage::External, None);
        b.set_attr(global.id, LINK_NAME, Some(Attr::string(stream)));
    });
    let address = llvm::mlir_addressof(b, symbol, llvm::ptr());
    let stream = llvm::load(b, address, llvm::ptr());
    call(b, "terrace_mpi_buffer_lines", &[stream], llvm::void());
}
