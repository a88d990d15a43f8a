//! Taking Terrace's one correction out of the lowered `mpi` workload, so that the rest can be compared.

use std::io::{BufRead, Result, Write};

/// Drops the four ops before each `MPI_Allreduce` that pass `MPI_IN_PLACE` if its buffers are one.
///
/// The values are left with gaps in their numbers; printing the result again closes them.
pub fn remove(input: impl BufRead, mut output: impl Write) -> Result<()> {
    let select =
        regex::Regex::new(r"^\s*(%\d+) = llvm.select %\d+, %\d+, (%\d+) : i1, !llvm.ptr$").expect("a valid regex");
    let (mut held, mut renamed) = (Vec::<String>::new(), None);
    for line in input.lines() {
        let line = line?;
        if let Some(found) = select.captures(&line) {
            held.clear();
            renamed = Some((format!("@MPI_Allreduce({},", &found[1]), format!("@MPI_Allreduce({},", &found[2])));
            continue;
        }
        let call = renamed.take_if(|(call, _)| line.contains(call.as_str()));
        held.push(call.map_or(line.clone(), |(from, to)| line.replace(&from, &to)));
        if held.len() > 3 {
            writeln!(output, "{}", held.remove(0))?;
        }
    }
    held.iter().try_for_each(|line| writeln!(output, "{line}"))?;
    output.flush()
}
