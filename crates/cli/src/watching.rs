//! The flags that show what passes and steps do.

use terrace_rewrite::Instruments;

#[derive(clap::Args)]
pub struct Timing {
    /// Report where the time went, on standard error
    #[arg(long)]
    mlir_timing: bool,
}

impl Timing {
    pub fn instruments(&self) -> Instruments {
        let mut instruments = Instruments::default();
        instruments.is_timing = self.mlir_timing;
        instruments
    }
}

#[derive(clap::Args)]
pub struct Watching {
    /// Print the IR after each pass or step, on standard error
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the IR after these passes or steps
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    mlir_print_ir_after: Vec<String>,
    /// Verify the IR after each pass or step, and not only after the last
    #[arg(long)]
    verify_each: bool,
}

impl Watching {
    pub fn instruments(&self, timing: &Timing) -> Instruments {
        let mut instruments = timing.instruments();
        instruments.print_after_all = self.mlir_print_ir_after_all;
        instruments.print_after.clone_from(&self.mlir_print_ir_after);
        instruments.verify_each = self.verify_each;
        instruments
    }
}
