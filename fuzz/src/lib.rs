//! What the fuzz targets share. `docs/fuzzing.md` says how to run them.

mod mutate;

use terrace_driver::Registry;
use terrace_ir::{Body, Context, Error, PrintOptions, Source, print_to_string};
use terrace_legacy::{Edition, Input};

pub use mutate::mutate;

/// A context with every dialect, for one thread.
pub fn context() -> Context {
    let mut context = Registry::default().context();
    (context.allow_unregistered, context.parallel) = (true, false);
    context
}

/// Reads and verifies `text` in an old edition, or for `None` in today's. The error is as a user would see it.
pub fn read(text: &[u8], edition: Option<Edition>) -> Result<(Context, Body), String> {
    let source = Source::new("input", text);
    let shown = |context: &Context, error: Error| context.render(&error);
    let Some(edition) = edition else {
        let context = context();
        let ir = terrace_ir::parse(&context, &source).map_err(|error| shown(&context, error))?;
        terrace_ir::verify(&context, &ir).map_err(|error| shown(&context, error))?;
        return Ok((context, ir));
    };
    let input = Input { source: &source, range: 0..source.text().len(), new_context: &context };
    input.read_as(edition).map(|old| (old.context, old.ir)).map_err(|error| error.message)
}

/// Panics unless what `ir` prints as reads back, and then prints the same.
///
/// As in MLIR, an affine expression is simplified a step each time it is read. It must come to rest.
pub fn assert_reads_back(context: &Context, ir: &Body, edition: Option<Edition>, options: PrintOptions) {
    let mut printed = print_to_string(context, ir, options);
    for rounds_left in (0..32).rev() {
        let (context, ir) =
            read(printed.as_bytes(), edition).unwrap_or_else(|error| panic!("does not read back: {error}\n{printed}"));
        let again = print_to_string(&context, &ir, options);
        if again == printed {
            return;
        }
        let (first, second) = printed.lines().zip(again.lines()).find(|pair| pair.0 != pair.1).unwrap_or_default();
        let is_affine = first.contains("affine") || first.starts_with("#map") || first.starts_with("#set");
        assert!(is_affine && rounds_left > 0, "reads back as other text:\n{first}\n{second}");
        printed = again;
    }
}
