//! The jobs that time Terrace as a stand-in for one of LLVM's tools.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::chart::{self, Series};
use super::{Bench, Comparison, Cost, Job, Words, split, words};

const KINDS: [&str; 5] = ["scalar", "onefunc", "mpi", "kernels", "constants"];
const LOWERING: &str = "--convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts";

/// It lowers every workload, `kernels` too.
const BASELINE: &str = "--convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
    --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";

impl Bench<'_> {
    pub(super) fn tools(&self) -> Result<()> {
        KINDS.into_iter().try_for_each(|kind| self.workload(kind))?;
        self.flags.compiler_chart.iter().try_for_each(|path| fs::write(path, self.compiler_chart()))?;
        self.llvm_ir()?;
        self.empty_module()?;
        self.filecheck("a small test", 10)?;
        self.filecheck("2,000 capturing checks", 2000)
    }

    fn compiler_chart(&self) -> String {
        let ratios = self.ratios.borrow();
        let series = |name| {
            let rows = ratios
                .iter()
                .filter(|row| row.0.split_once(": ").is_some_and(|(kind, job)| job == name && kind != "constants"));
            Some(Series { name, ratios: rows.map(|row| row.1).collect() }).filter(|series| !series.ratios.is_empty())
        };
        let all: Vec<Series> = ["round trip", "simplify", "baseline", "lower"].into_iter().filter_map(series).collect();
        chart::draw("Times as fast as LLVM 22, in CPU time, over four workloads", &all)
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

    pub(super) fn opt_job(&self, name: String, input: &Path, passes: &str) -> Job {
        self.stand_in(name, "opt", "mlir-opt-22", self.arguments(passes, input))
    }

    pub(super) fn write_workload(&self, kind: &str, size: &str, path: &Path) -> Result<()> {
        Cost::of(&words([&"python3", &crate::root().join("xtask/workloads.py"), &kind, &size]), path).map(drop)
    }

    fn workload(&self, kind: &str) -> Result<()> {
        let [input, tenth, lowered] =
            ["input", "tenth", "lowered"].map(|name| self.folder.join(name).with_extension("mlir"));
        let name = |job| format!("{kind}: {job}");
        // Terrace corrects how these lower: MPI's buffers, and loops whose last step may wrap.
        let comparison = if kind == "kernels" { Comparison::Bytes } else { Comparison::ValidMlir };
        let mut jobs = vec![self.opt_job(name("round trip"), &input, "")];
        if kind != "constants" {
            jobs.extend([
                self.opt_job(name("simplify"), &input, "--canonicalize --cse"),
                Job { comparison, ..self.opt_job(name("baseline"), &input, BASELINE) },
                self.lower_job(name("lower"), &input),
            ]);
            let on = |input| [words([&self.terrace, &"opt"]), self.arguments(BASELINE, input)].concat();
            jobs.push(Job {
                comparison: Comparison::None,
                ..Job::new(name("a tenth, beside all"), on(&tenth), on(&input))
            });
        }
        if !["constants", "onefunc"].contains(&kind) {
            let with_threads = [words([&self.terrace, &"opt", &input]), split(BASELINE)].concat();
            let without = [with_threads.clone(), split("--mlir-disable-threading")].concat();
            jobs.push(Job::new(name("threads, beside none"), with_threads, without));
        }
        // `kernels` needs more passes than these, and lowers to a hundred megabytes.
        if !["constants", "kernels"].contains(&kind) {
            let export = self.stand_in(
                name("export"),
                "translate",
                "mlir-translate-22",
                self.arguments("--mlir-to-llvmir", &lowered),
            );
            jobs.extend([
                Job { comparison, ..self.opt_job(name("lowering"), &input, LOWERING) },
                Job { comparison: Comparison::LlvmIr, ..export },
            ]);
        }
        if jobs.iter().any(|job| self.wants(&job.name)) {
            self.write_workload(kind, &self.flags.size, &input)?;
            self.write_workload(kind, &(fs::metadata(&input)?.len() / 10).to_string(), &tenth)?;
        }
        if jobs.iter().any(|job| job.name == name("export") && self.wants(&job.name)) {
            Cost::of(&[words([&self.terrace, &"opt", &input]), split(LOWERING)].concat(), &lowered)?;
        }
        jobs.iter().try_for_each(|job| self.report(job))
    }

    /// `terrace lower` chooses other passes than the baseline, so its output differs.
    fn lower_job(&self, name: String, input: &Path) -> Job {
        let script =
            format!(r#"mlir-opt-22 {BASELINE} "$@" | mlir-translate-22 --mlir-to-llvmir --mlir-disable-threading"#);
        let ours = [words([&self.terrace, &"lower"]), self.arguments("", input)].concat();
        let peer = [words([&"sh", &"-c", &script, &"sh"]), self.arguments("", input)].concat();
        Job { comparison: Comparison::ValidLlvmIr, ..Job::new(name, ours, peer) }
    }

    fn llvm_ir(&self) -> Result<()> {
        let (source, input) = (self.folder.join("input.mlir"), self.folder.join("input.ll"));
        let job = self.stand_in("LLVM IR: round trip".into(), "llvm-opt", "opt-22", words([&"-S", &input]));
        if self.wants(&job.name) {
            // This lowers to 10 MB.
            self.write_workload("scalar", "15M", &source)?;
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
