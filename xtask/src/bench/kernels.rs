//! The jobs on generated kernels: linalg ops at `-O3`, beside OpenBLAS or beside the same ops as plain loops.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::chart::{self, Series};
use super::measure::Cost;
use super::{Bench, split, words};

/// The kernels of OpenBLAS that use AVX2 or better. On a processor that it does not know, it takes one for SSE.
const TUNED_X86_CORES: [&str; 5] = ["Haswell", "Zen", "SkylakeX", "Cooperlake", "SapphireRapids"];

/// For both sides together, and for each of `--runs`.
const SECONDS: f64 = 0.5;

const MATMUL: &str = "linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)";

const LAYER: &str = r#"
  %zero = arith.constant 0.0 : !real
  linalg.fill ins(%zero : !real) outs(%d : !d)
  linalg.matmul ins(%a, %b : !a, !b) outs(%d : !d)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]} ins(%c : !c) outs(%d : !d) {
  ^bb0(%bias: !real, %x: !real):
    %sum = arith.addf %x, %bias : !real
    linalg.yield %sum : !real
  }
  linalg.map ins(%d : !d) outs(%d : !d) (%x: !real, %old: !real) {
    %positive = arith.maximumf %x, %zero : !real
    linalg.yield %positive : !real
  }"#;

/// Each op, with its operands' shapes, is timed beside what `-O2` makes of it.
const BESIDE_LOOPS: [(&str, &str, &[&str]); 6] = [
    ("conv_2d", "linalg.conv_2d ins(%a, %b : !a, !b) outs(%c : !c)", &["516x516", "5x5", "512x512"]),
    (
        "conv_2d_nhwc_hwcf",
        "linalg.conv_2d_nhwc_hwcf ins(%a, %b : !a, !b) outs(%c : !c)",
        &["1x58x58x64", "3x3x64x64", "1x56x56x64"],
    ),
    ("transpose", "linalg.transpose ins(%a : !a) outs(%b : !b) permutation = [1, 0]", &["1000x1000", "1000x1000"]),
    ("row sums", "linalg.reduce { arith.addf } ins(%a : !a) outs(%b : !b) dimensions = [1]", &["1000x1000", "1000"]),
    ("column sums", "linalg.reduce { arith.addf } ins(%a : !a) outs(%b : !b) dimensions = [0]", &["1000x1000", "1000"]),
    ("add", "linalg.add ins(%a, %b : !a, !b) outs(%c : !c)", &["1000x1000", "1000x1000", "1000x1000"]),
];

#[derive(Clone)]
struct Kernel {
    name: String,
    /// It calls its operands `%a`, `%b` and so on, their types `!a` and so on, and their element `!real`.
    body: &'static str,
    shapes: Vec<String>,
    element: &'static str,
    is_dynamic: bool,
    threads: u16,
    /// A function of `xtask/programs/kernels.c`; `None` is the same source at `-O2`.
    peer: Option<&'static str>,
}

impl Kernel {
    fn new(name: &str, body: &'static str, shapes: &[impl ToString], peer: Option<&'static str>) -> Kernel {
        let shapes = shapes.iter().map(ToString::to_string).collect();
        Kernel { name: name.into(), body, shapes, element: "f32", is_dynamic: false, threads: 1, peer }
    }

    fn matmul(name: &str, [m, n, k]: [u32; 3]) -> Kernel {
        Kernel::new(name, MATMUL, &[format!("{m}x{k}"), format!("{k}x{n}"), format!("{m}x{n}")], Some("gemm"))
    }

    /// On both types, with static and with dynamic sizes.
    fn variants(self) -> [Kernel; 4] {
        [("f32", false), ("f32", true), ("f64", false), ("f64", true)].map(|(element, is_dynamic)| Kernel {
            element,
            is_dynamic,
            ..self.clone()
        })
    }

    fn title(&self) -> String {
        format!("{}, {}, {}", self.name, self.element, if self.is_dynamic { "dynamic" } else { "static" })
    }

    fn source(&self) -> String {
        let (mut text, mut parameters) = (format!("!real = {}\n", self.element), Vec::new());
        for (name, shape) in ('a'..).zip(&self.shapes) {
            let sizes = shape.split('x').filter(|&size| size != "0");
            let sizes: String = sizes.map(|size| format!("{}x", if self.is_dynamic { "?" } else { size })).collect();
            text += &format!("!{name} = memref<{sizes}{}>\n", self.element);
            parameters.push(format!("%{name}: !{name}"));
        }
        let (parameters, body) = (parameters.join(", "), self.body);
        format!("{text}func.func @kernel({parameters}) attributes {{llvm.emit_c_interface}} {{\n{body}\nreturn\n}}\n")
    }
}

/// The kernels that are timed beside OpenBLAS, by family.
fn beside_openblas() -> [(&'static str, Vec<Kernel>); 5] {
    let matmuls = [("matmul 256", [256; 3]), ("matmul 1024", [1024; 3]), ("matmul 1000x999x1001", [1000, 999, 1001])];
    let threaded = Kernel { threads: 2, ..Kernel::matmul("matmul 2048 on 2 threads", [2048; 3]) };
    let layer = ["1024x64", "64x1024", "1024", "1024x1024"];
    let dot = |n: u32| {
        let body = "linalg.dot ins(%a, %b : !a, !b) outs(%c : !c)";
        Kernel::new(&format!("dot {n}"), body, &[n, n, 0], Some("dot"))
    };
    let matvec = |n: u32| {
        let body = "linalg.matvec ins(%a, %b : !a, !b) outs(%c : !c)";
        Kernel::new(&format!("matvec {n}"), body, &[format!("{n}x{n}"), n.to_string(), n.to_string()], Some("gemv"))
    };
    [
        ("Matmul", matmuls.map(|(name, sizes)| Kernel::matmul(name, sizes).variants()).concat()),
        ("Matmul, 2 threads", threaded.variants().into()),
        ("Matmul, bias, ReLU", Kernel::new("matmul, bias and ReLU", LAYER, &layer, Some("layer")).variants().into()),
        ("Dot", [2000, 1_000_000].map(|n| dot(n).variants()).concat()),
        ("Matvec", [250, 2048].map(|n| matvec(n).variants()).concat()),
    ]
}

/// With at least three digits.
fn microseconds(seconds: f64) -> String {
    let decimals = (2.0 - (seconds * 1e6).log10().floor()).max(0.0) as usize;
    format!("{:.decimals$}", seconds * 1e6)
}

impl Bench<'_> {
    pub(super) fn kernels(&self) -> Result<()> {
        let (mut has_heading, mut openblas) = (false, String::new());
        let mut ratios = |kernels: &[Kernel]| -> Result<Vec<f64>> {
            let row = |kernel: &Kernel| {
                if !std::mem::replace(&mut has_heading, true) {
                    self.print("\n| Kernel | Microseconds | Peer | Ratio |\n| --- | ---: | ---: | ---: |");
                }
                let [ours, peer];
                ([ours, peer], openblas) = self.time_kernel(kernel)?;
                self.print(&format!(
                    "| {} | {} | {} | {:.2}x |",
                    kernel.title(),
                    microseconds(ours),
                    microseconds(peer),
                    peer / ours
                ));
                Ok(peer / ours)
            };
            kernels.iter().filter(|kernel| self.wants(&format!("generated: {}", kernel.title()))).map(row).collect()
        };
        let mut series = Vec::new();
        for (name, kernels) in beside_openblas() {
            series.push(Series { name, ratios: ratios(&kernels)? });
        }
        ratios(
            &BESIDE_LOOPS.map(|(name, body, shapes)| Kernel::new(&format!("{name} beside -O2"), body, shapes, None)),
        )?;

        series.retain(|series| !series.ratios.is_empty());
        if series.is_empty() {
            return Ok(());
        }
        self.print(&format!("\n| Beside OpenBLAS ({openblas}) | Cases | Mean | Worst |\n| --- | ---: | ---: | ---: |"));
        for series in &series {
            self.print(&format!(
                "| {} | {} | {:.2}x | {:.2}x |",
                series.name,
                series.ratios.len(),
                series.mean(),
                series.worst()
            ));
        }
        let Some(path) = &self.flags.kernel_chart else { return Ok(()) };
        let title = format!("Speed of generated code, as a multiple of OpenBLAS's ({openblas} kernel)");
        std::fs::write(path, chart::draw(&title, &series)).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The best seconds of each side, and the name of OpenBLAS's kernel.
    fn time_kernel(&self, kernel: &Kernel) -> Result<([f64; 2], String)> {
        let source = self.folder.join("kernel.mlir");
        std::fs::write(&source, kernel.source())?;
        let ours = self.build_kernel(&source, "-O3", kernel.threads)?;
        let peer = kernel.peer.map_or_else(|| self.build_kernel(&source, "-O2", 1), |name| Ok(name.into()))?;
        let (threads, seconds) = (kernel.threads.to_string(), (SECONDS * f64::from(self.flags.runs)).to_string());
        let command = words([&self.driver(kernel.element)?, &threads, &seconds, &ours, &peer]);
        let output = self.folder.join("times");
        Cost::of(&[command, split(&kernel.shapes.join(" "))].concat(), &output).with_context(|| kernel.title())?;
        let text = std::fs::read_to_string(output)?;
        let [ours, peer, core] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            anyhow::bail!("bad times: {text}")
        };
        ensure!(
            !cfg!(target_arch = "x86_64") || TUNED_X86_CORES.contains(&core),
            "OpenBLAS runs its '{core}' kernel, which is no fair peer; name a tuned one in OPENBLAS_CORETYPE"
        );
        Ok(([ours.parse()?, peer.parse()?], core.to_owned()))
    }

    fn build_kernel(&self, source: &Path, level: &str, threads: u16) -> Result<PathBuf> {
        let (library, threads) = (self.folder.join(format!("kernel{level}.so")), format!("--threads={threads}"));
        self.prepare(&words([&self.terrace, &"build", &level, &threads, &"--emit=shared", &source, &"-o", &library]))?;
        Ok(library)
    }

    /// The program that times kernels on `element`.
    fn driver(&self, element: &str) -> Result<PathBuf> {
        let (driver, source) = (self.folder.join(element), crate::root().join("xtask/programs/kernels.c"));
        if !driver.exists() {
            let (ty, letter) = if element == "f32" { ("float", 's') } else { ("double", 'd') };
            let compiler = format!("clang-22 -O3 -march=native -DREAL={ty} -DBLAS(name)=cblas_{letter}##name");
            self.prepare(&[split(&compiler), words([&source, &"-o", &driver]), split("-lopenblas -lm")].concat())?;
        }
        Ok(driver)
    }
}
