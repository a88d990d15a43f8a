//! The jobs that time Terrace as a stand-in for one of LLVM's tools.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{Bench, Comparison, Cost, Job, Words, split, words};

const KINDS: [&str; 5] = ["scalar", "onefunc", "mpi", "kernels", "constants"];
const LOWERING: &str = "--convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts";

/// What `kernels` needs. It lowers the other workloads too.
const FULL_LOWERING: &str = "--convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
    --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";

impl Bench<'_> {
    pub(super) fn tools(&self) -> Result<()> {
        KINDS.into_iter().try_for_each(|kind| self.workload(kind))?;
        self.llvm_ir()?;
        self.empty_module()?;
        self.filecheck("a small test", 10)?;
        self.filecheck("2,000 capturing checks", 2000)
    }

    /// A job in which our `command` and the `peer` get the same arguments.
    fn stand_in(&self, name: String, command: &str, peer: &str, arguments: Words) -> Job {
        Job::new(
            name,
            [words([&self.terrace, &command]), arguments.clone()].concat(),
            [words([&peer]), arguments].concat(),
        )
    }

    fn arguments(&self, flags: &str, input: &Path) -> Words {
        let threading = if self.flags.threads { "" } else { "--mlir-disable-threading" };
        [split(flags), split(threading), words([&input])].concat()
    }

    fn opt_job(&self, name: String, input: &Path, passes: &str) -> Job {
        self.stand_in(name, "opt", "mlir-opt-22", self.arguments(passes, input))
    }

    fn workload(&self, kind: &str) -> Result<()> {
        let (input, lowered) = (self.folder.join("input.mlir"), self.folder.join("lowered.mlir"));
        let comparison = if kind == "mpi" { Comparison::WithoutMpiCorrections } else { Comparison::Bytes };
        let (passes, export) = (if kind == "kernels" { FULL_LOWERING } else { LOWERING }, format!("{kind}: export"));
        let mut jobs = vec![self.opt_job(format!("{kind}: round trip"), &input, "")];
        if kind != "constants" {
            jobs.push(Job { comparison, ..self.opt_job(format!("{kind}: lowering"), &input, passes) });
        }
        // The lowered `kernels` is hundreds of megabytes.
        let exports = !["constants", "kernels"].contains(&kind) && self.wants(&export);
        if exports {
            let job =
                self.stand_in(export, "translate", "mlir-translate-22", self.arguments("--mlir-to-llvmir", &lowered));
            jobs.push(Job { comparison: Comparison::LlvmIr, ..job });
        }
        if jobs.iter().any(|job| self.wants(&job.name)) {
            Cost::of(&words([&"python3", &crate::root().join("xtask/workloads.py"), &kind, &self.flags.size]), &input)?;
        }
        if exports {
            Cost::of(&[words([&self.terrace, &"opt", &input]), split(passes)].concat(), &lowered)?;
        }
        jobs.iter().try_for_each(|job| self.report(job))
    }

    fn llvm_ir(&self) -> Result<()> {
        let (source, input) = (self.folder.join("input.mlir"), self.folder.join("input.ll"));
        let job = self.stand_in("LLVM IR: round trip".into(), "llvm-opt", "opt-22", words([&"-S", &input]));
        if self.wants(&job.name) {
            // This lowers to 10 MB.
            Cost::of(&words([&"python3", &crate::root().join("xtask/workloads.py"), &"scalar", &"15M"]), &source)?;
            Cost::of(&words([&self.terrace, &"lower", &source]), &input)?;
        }
        self.report(&Job { comparison: Comparison::LlvmIr, ..job })
    }

    fn empty_module(&self) -> Result<()> {
        let input = self.folder.join("empty.mlir");
        fs::write(&input, "module {}\n")?;
        self.report(&Job { is_short: true, ..self.opt_job("an empty module".into(), &input, "") })
    }

    /// A chain of `count` additions, each check capturing one value and using the one before.
    fn filecheck(&self, name: &str, count: usize) -> Result<()> {
        let (input, checks) = (self.folder.join("checked.mlir"), self.folder.join("checks.mlir"));
        let lines = |line: fn(usize) -> String| (1..=count).map(line).collect::<String>();
        fs::write(
            &input,
            "func.func @f(%0: i32) {\n".to_owned() + &lines(|i| format!("  %{i} = arith.addi %{}, %0 : i32\n", i - 1)),
        )?;
        let chain = lines(|i| format!("// CHECK: %[[V{i}:.*]] = arith.addi %[[V{}]], %{{{{[0-9]+}}}} : i32\n", i - 1));
        fs::write(&checks, format!("// CHECK-LABEL: func @f(\n// CHECK-SAME: %[[V0:.*]]: i32\n{chain}"))?;
        let job = self.stand_in(
            format!("FileCheck: {name}"),
            "filecheck",
            "FileCheck-22",
            words([&checks, &"--input-file", &input]),
        );
        self.report(&Job { is_short: true, ..job })
    }
}
