//! What the tests of each library check.

use foldhash::HashSet;
use terrace_dialects::func;
use terrace_ir::{Context, Name, Result, Visibility, ensure};

use crate::Library;
use crate::template::Instance;

impl Library {
    /// Checks that each file is valid and offers its public functions, that no name is defined twice, and that every
    /// instance of what is offered compiles. Returns the names of those instances.
    pub fn check(&self, context: &Context) -> Result<Vec<Name>> {
        let (mut defined, mut offered) = (HashSet::default(), Vec::new());
        for file in self.files {
            let ir = file.parse(context)?;
            terrace_ir::verify(context, &ir)?;
            let mut public = Vec::new();
            for op in ir.items() {
                let Some(name) = ir.symbol_name(op) else { continue };
                let is_declaration = ir.attr(op, "function_type").is_some() && !ir.has_contents(op);
                ensure!(is_declaration || defined.insert(name), "'{name}' is defined in two files");
                if ir.is::<func::Func>(op) && ir.visibility(op) == Visibility::Public {
                    public.push(name.as_str());
                }
            }
            ensure!(public == file.offers, "the file '{}' must offer {public:?}", file.name);
            for pattern in public {
                offered.extend(Instance::all_of(pattern).map(|instance| Name::new(instance.name(pattern))));
            }
        }
        terrace_ir::verify(context, &self.compile(context, &offered)?)?;
        Ok(offered)
    }
}
