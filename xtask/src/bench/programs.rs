//! The jobs on whole programs: how soon they answer, and how fast the code that we make for them is.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Bench, Comparison, Job, split, words};
use crate::upstream;

/// Keeps MPI on the local host.
const TWO_RANKS: &str = "env UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts localhost -iface lo -n 2";

const HEAT_STEPS: &str = "60000";

/// The files in a folder under `xtask`, in order.
fn files(folder: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(crate::root().join("xtask").join(folder))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

impl Bench<'_> {
    pub(super) fn programs(&self) -> Result<()> {
        self.source_to_result()?;
        self.heat()?;
        self.fir_to_llvm_ir()?;
        files("fortran")?.iter().try_for_each(|source| self.fortran_code(source))?;
        files("programs/openmp")?.iter().try_for_each(|source| self.openmp_code(source))
    }

    fn source_to_result(&self) -> Result<()> {
        let pair =
            |program: PathBuf| Ok([words([&self.terrace, &"run", &program]), upstream::run_command(&program, "")?]);
        let commands = files("programs/mlir")?.into_iter().map(pair).collect::<Result<_>>()?;
        self.report(&Job {
            name: "MLIR programs: source to result".into(),
            commands,
            comparison: Comparison::Bytes,
            is_short: false,
        })
    }

    fn heat(&self) -> Result<()> {
        let [ours, peer] = ["heat", "heat-in-c"].map(|name| self.folder.join(name));
        let [ours_run, peer_run] =
            [&ours, &peer].map(|program| [split(TWO_RANKS), words([program, &HEAT_STEPS])].concat());
        let job = Job::new("heat on 2 ranks: run", ours_run, peer_run);
        if self.wants(&job.name) {
            let [mlir, c] = ["examples/heat.mlir", "xtask/programs/heat.c"].map(|path| crate::root().join(path));
            self.prepare(&words([&self.terrace, &"build", &"-O3", &"--mpi=mpich", &mlir, &"-o", &ours]))?;
            self.prepare(&[split("mpicc.mpich -cc=clang-22 -O3 -march=native -o"), words([&peer, &c])].concat())?;
        }
        self.report(&job)
    }

    fn fir_to_llvm_ir(&self) -> Result<()> {
        let (name, mut commands) = ("Fortran programs: FIR to LLVM IR", Vec::new());
        for source in files("programs/fortran")?.into_iter().filter(|_| self.wants(name)) {
            let fir = self.folder.join(format!("{}.fir", commands.len()));
            self.prepare(&words([
                &"flang-22",
                &"-fc1",
                &"-emit-fir",
                &"-module-dir",
                &self.folder,
                &source,
                &"-o",
                &fir,
            ]))?;
            commands.push([words([&self.terrace, &"lower", &fir]), words([&"tco-22", &fir])]);
        }
        self.report(&Job { name: name.into(), commands, comparison: Comparison::ValidLlvmIr, is_short: false })
    }

    fn fortran_code(&self, source: &Path) -> Result<()> {
        let [ours, peer] = ["fortran", "fortran-by-flang"].map(|name| self.folder.join(name));
        let name = format!("{}: run", source.file_name().unwrap_or_default().display());
        if self.wants(&name) {
            self.prepare(&words([&self.terrace, &"build", &"-O2", &source, &"-o", &ours]))?;
            self.prepare(&words([
                &"flang-22",
                &"-O2",
                &"-march=native",
                &"-module-dir",
                &self.folder,
                &source,
                &"-o",
                &peer,
            ]))?;
        }
        self.report(&Job::new(name, words([&ours]), words([&peer])))
    }

    fn openmp_code(&self, source: &Path) -> Result<()> {
        let [ours, peer] = ["openmp", "openmp-by-flang"].map(|name| self.folder.join(name));
        let name = format!("OpenMP {} on 2 threads: run", source.file_stem().unwrap_or_default().display());
        if self.wants(&name) {
            self.prepare(&words([&self.terrace, &"build", &"-O3", &"-fopenmp", &source, &"-o", &ours]))?;
            self.prepare(&[split("flang-22 -O3 -march=native -fopenmp -o"), words([&peer, &source])].concat())?;
        }
        let [ours, peer] = [&ours, &peer].map(|program| [split("env OMP_NUM_THREADS=2"), words([program])].concat());
        self.report(&Job::new(name, ours, peer))
    }
}
