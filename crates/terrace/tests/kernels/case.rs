//! One random op, perhaps among elementwise neighbours, as a function that runs it and writes out its memory.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::operand::Operand;
use crate::writer::{Array, Writer, loops_in};

/// An op, the indices of its operands with a word for each dimension, and what follows the operands.
const NAMED: [(&str, &str, &str); 14] = [
    ("linalg.matmul", "m k,k n,m n", ""),
    ("linalg.matmul", "m k,k n,m n", ""),
    ("linalg.batch_matmul", "b m k,b k n,b m n", ""),
    ("linalg.batch_reduce_matmul", "b m k,b k n,m n", ""),
    ("linalg.matvec", "m k,k,m", ""),
    ("linalg.vecmat", "k,k n,n", ""),
    ("linalg.dot", "k,k,", ""),
    ("linalg.conv_2d", "m+r n+s,r s,m n", ""),
    ("linalg.conv_2d_nhwc_hwcf", "b h+r m+s k,r s k n,b h m n", ""),
    ("linalg.conv_2d_nchw_fchw", "b k h+r n+s,m k r s,b m h n", ""),
    ("linalg.pooling_nhwc_max", "b h+r m+s n,r s,b h m n", ""),
    ("linalg.transpose", "m n,n m", "permutation = [1, 0]"),
    ("linalg.transpose", "m b n,n b m", "permutation = [2, 1, 0]"),
    ("linalg.add", "m n,m n,m n", ""),
];

/// The operands of a `linalg.generic`, whose dimensions are then shuffled.
const GENERIC: [&str; 9] = [
    "m k,k n,m n",
    "m k,k n,m n",
    "b m k,k n,b m n",
    "m k,m k,m",
    "m k,k,",
    "m k h,m k h,k",
    "m n,n,m n",
    "n,n,n",
    "m n b,m b,m n b",
];

/// The type of the inputs, and of the output.
const TYPES: [[&str; 2]; 8] =
    [["f32"; 2], ["f32"; 2], ["f64"; 2], ["i32"; 2], ["i64"; 2], ["i16"; 2], ["i8", "i32"], ["f32", "f64"]];

const SIZES: [i64; 16] = [1, 2, 3, 7, 8, 13, 16, 17, 31, 37, 48, 64, 67, 131, 277, 1031];
const MOST_ITERATIONS: i64 = 3_000_000;
const MOST_ELEMENTS: i64 = 100_000;

fn bytes_of(element: &str) -> i64 {
    element[1..].parse::<i64>().unwrap() / 8
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// The words of each operand, such as `m` or `m+r`.
type Indices = Vec<Vec<&'static str>>;

fn shape(words: &[&str], extents: &BTreeMap<char, i64>) -> Vec<i64> {
    words.iter().map(|word| (loops_in(&[word]).iter().map(|name| extents[name] - 1).sum::<i64>() + 1).max(0)).collect()
}

fn random_extents(rng: &mut Rng, indices: &Indices) -> BTreeMap<char, i64> {
    loop {
        let mut extent = |name| match name {
            'm' | 'n' | 'k' if rng.u8(..40) == 0 => 0,
            'm' | 'n' | 'k' => pick(rng, &SIZES).max(pick(rng, &SIZES[..10])),
            _ => rng.i64(1..=3),
        };
        let extents: BTreeMap<char, i64> =
            loops_in(&indices.concat()).into_iter().map(|name| (name, extent(name))).collect();
        let fits = |words: &Vec<&str>| {
            shape(words, &extents).iter().map(|size| size.max(&1)).product::<i64>() <= MOST_ELEMENTS
        };
        if extents.values().product::<i64>() <= MOST_ITERATIONS && indices.iter().all(fits) {
            return extents;
        }
    }
}

fn random_body(rng: &mut Rng, is_float: bool) -> &'static str {
    let floats = [
        "%p = arith.mulf %x, %y : T; %r = arith.addf %o, %p : T",
        "%p = arith.subf %x, %y : T; %r = arith.maximumf %p, %o : T",
        "%c = arith.cmpf olt, %x, %o : T; %r = arith.select %c, %y, %o : T",
    ];
    let integers = [
        "%p = arith.muli %y, %x : T; %r = arith.addi %p, %o : T",
        "%p = arith.ori %x, %y : T; %r = arith.minui %o, %p : T",
        "%p = arith.muli %o, %x : T; %r = arith.subi %y, %p : T",
        "%i = linalg.index 0 : index; %j = arith.index_cast %i : index to T; %p = arith.muli %j, %x : T; %r = arith.xori %o, %p : T",
    ];
    let bodies = if is_float { &floats[..] } else { &integers };
    if rng.bool() { bodies[0] } else { pick(rng, bodies) }
}

pub struct Case {
    pub seed: u64,
    /// The inputs, the output, a bias, and a second output.
    operands: Vec<Operand>,
    /// Where each starts in the case's memory, in bytes, and then where that ends.
    starts: Vec<i64>,
    kernel: String,
    terms: i64,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        let rng = &mut Rng::with_seed(seed);
        let named = rng.bool().then(|| pick(rng, &NAMED));
        let spelling = named.map_or_else(|| pick(rng, &GENERIC), |named| named.1);
        let mut indices: Indices = spelling.split(',').map(|words| words.split_whitespace().collect()).collect();
        if named.is_none() {
            indices.iter_mut().for_each(|words| rng.shuffle(words));
        }
        let (extents, output) = (random_extents(rng, &indices), indices.len() - 1);
        let [mut narrow, wide] = pick(rng, &TYPES);
        if named.is_some_and(|(name, ..)| name == "linalg.transpose" || name == "linalg.add") {
            narrow = wide;
        }
        let (is_dynamic, is_on_tensors) = (rng.bool(), rng.u8(..4) == 0);
        // Floats that feed on themselves would soon be out of any bound.
        let may_overlap = !is_on_tensors && wide.starts_with('i') && rng.bool();

        indices.extend([indices[output].last().into_iter().copied().collect(), indices[output].clone()]);
        let mut dynamic: Vec<i64> = indices.iter().flat_map(|words| shape(words, &extents)).collect();
        dynamic.sort_unstable();
        dynamic.dedup();
        dynamic.retain(|_| is_dynamic && rng.u8(..6) > 0);
        let operand = |(position, words): (usize, &Vec<&str>)| {
            Operand::new(
                rng,
                shape(words, &extents),
                if position < output { narrow } else { wide },
                &dynamic,
                may_overlap,
            )
        };
        let operands: Vec<Operand> = indices.iter().enumerate().map(operand).collect();
        let (mut starts, mut end) = (Vec::new(), 0);
        for operand in &operands {
            let overlaps = may_overlap && end > 0 && rng.u8(..3) == 0;
            let start = if overlaps { pick(rng, &starts) + 8 * rng.i64(0..3) } else { end };
            starts.push(start);
            end = end.max(start + (operand.room * bytes_of(operand.element) + 7) / 8 * 8);
        }
        starts.push(end);
        let reductions = extents.iter().filter(|(name, _)| !loops_in(&indices[output]).contains(name));
        let terms = reductions.map(|(_, extent)| extent).product();
        let mut case = Case { seed, operands, starts, kernel: String::new(), terms };
        case.kernel = case.write_kernel(rng, named, &indices, Writer { text: String::new(), is_on_tensors, values: 0 });
        case
    }

    fn write_kernel(
        &self,
        rng: &mut Rng,
        named: Option<(&str, &str, &str)>,
        indices: &Indices,
        mut out: Writer,
    ) -> String {
        let output = self.operands.len() - 3;
        let [narrow, wide] = [0, output].map(|position| self.operands[position].element);
        let [add, max] = if wide.starts_with('f') { ["addf", "maximumf"] } else { ["addi", "maxsi"] };
        let mut arrays = Vec::new();
        for (position, operand) in self.operands.iter().enumerate() {
            let mut array = Array { name: format!("%a{position}"), ty: operand.memref_type() };
            if out.is_on_tensors {
                let (name, ty) = (format!("%t{position}"), operand.plain_type("tensor"));
                // Not `writable`, since what is then left in the memref depends on what was done in place.
                out.text +=
                    &format!("  {name} = bufferization.to_tensor {} restrict : {} to {ty}\n", array.name, array.ty);
                array = Array { name, ty };
            }
            arrays.push(array);
        }
        let [first, sums, last] = [0, output, output + 1].map(|position| &indices[position][..]);
        let (bias, mut second) = (arrays[output + 1].clone(), arrays[output + 2].clone());
        let (mut result, mut temporaries) = (arrays[output].clone(), Vec::new());

        if rng.u8(..4) == 0 && !first.concat().contains('+') {
            let mut made = out.temporary(&self.operands[0]);
            let body =
                if narrow.starts_with('f') { "%r = arith.mulf %x, %y : T" } else { "%r = arith.muli %x, %y : T" };
            out.generic(&[first; 3], [&arrays[0]; 2], &mut made, [narrow; 2], body);
            temporaries.push(made.clone());
            arrays[0] = made;
        }
        let (setup, finish) = (rng.u8(..4), rng.u8(..4));
        if setup < 2 && finish == 0 && rng.bool() {
            result = out.temporary(&self.operands[output]);
            temporaries.push(result.clone());
        }
        if setup == 0 {
            out.text +=
                &format!("  %one = arith.constant {} : {wide}\n", if wide.starts_with('f') { "1.0" } else { "1" });
            out.op("linalg.fill", &[&Array { name: "%one".into(), ty: wide.into() }], &mut result, "");
        } else if setup == 1 {
            out.generic(
                &[last, last, sums],
                [&bias; 2],
                &mut result,
                [wide; 2],
                &format!("%r = arith.{max} %x, %y : T"),
            );
        }
        if let Some((name, _, tail)) = named {
            out.op(name, &arrays[..output].iter().collect::<Vec<_>>(), &mut result, tail);
        } else {
            let body = random_body(rng, wide.starts_with('f'));
            out.generic(&[first, &indices[1], sums], [&arrays[0], &arrays[1]], &mut result, [narrow, wide], body);
        }
        if finish < 2 {
            // The bias is read where it is, or is first spread over an array of its own.
            let (mut addend, mut words) = (bias.clone(), last);
            if rng.bool() {
                (addend, words) = (out.temporary(&self.operands[output]), sums);
                temporaries.push(addend.clone());
                let added: Vec<usize> = (0..sums.len().saturating_sub(1)).collect();
                out.op("linalg.broadcast", &[&bias], &mut addend, &format!("dimensions = {added:?}"));
            }
            let body = format!("%p = arith.{add} %o, %x : T; %r = arith.{max} %p, %y : T");
            out.generic(&[words, last, sums], [&addend, &bias], &mut result, [wide; 2], &body);
        }
        if finish == 0 {
            out.generic(
                &[sums, last, sums],
                [&result, &bias],
                &mut second,
                [wide; 2],
                &format!("%r = arith.{add} %x, %y : T"),
            );
        }

        if out.is_on_tensors {
            let position = if finish == 0 { output + 2 } else { output };
            let (Array { name, ty }, memref) =
                (if finish == 0 { second } else { result }, self.operands[position].memref_type());
            out.text += &format!(
                "  bufferization.materialize_in_destination {name} in writable %a{position} : ({ty}, {memref}) -> ()\n"
            );
        } else {
            out.text.extend(temporaries.iter().map(|Array { name, ty }| format!("  memref.dealloc {name} : {ty}\n")));
        }
        out.text
    }

    pub fn bytes(&self) -> usize {
        self.starts[self.operands.len()] as usize
    }

    pub fn functions(&self) -> String {
        let (seed, bytes, memory) = (self.seed, self.bytes(), format!("memref<{}xi8>", self.bytes()));
        let (mut views, mut parameters, mut names, mut types) = (String::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (operand, start)) in self.operands.iter().zip(&self.starts).enumerate() {
            let (name, element, room) = (format!("a{position}"), operand.element, operand.room);
            views += &format!("  %{name}_start = arith.constant {start} : index\n{}", operand.view(&name, &memory));
            views += &format!(
                "  %{name}_any = memref.cast %{name}_line : memref<{room}x{element}> to memref<?x{element}>
  call @scramble_{element}(%{name}_any, %{name}_start) : (memref<?x{element}>, index) -> ()\n"
            );
            parameters.push(format!("%{name}: {}", operand.memref_type()));
            names.push(format!("%{name}"));
            types.push(operand.memref_type());
        }
        let [parameters, names, types] = [parameters, names, types].map(|list| list.join(", "));
        format!(
            "func.func @kernel{seed}({parameters}) attributes {{no_inline}} {{\n{}  return\n}}
func.func @case{seed}() {{
  %memory = memref.alloc() : {memory}
  %any = memref.cast %memory : {memory} to memref<?xi8>
  %bytes = arith.constant {bytes} : index
  call @scramble_i8(%any, %bytes) : (memref<?xi8>, index) -> ()
{views}  call @kernel{seed}({names}) : ({types}) -> ()
  call @dump(%any, %bytes) : (memref<?xi8>, index) -> ()
  return
}}\n",
            self.kernel
        )
    }

    /// Where two copies of the case's memory differ by more than they may.
    pub fn difference(&self, expected: &[u8], found: &[u8], may_reorder: bool) -> Option<String> {
        let byte_differs = |&at: &usize| expected[at] != found[at];
        let is_explained = |at: usize| {
            let position = self.starts.iter().rposition(|&start| start as usize <= at).unwrap();
            let (element, slack) = (self.operands[position].element, ((self.terms + 2) as f64).powi(2));
            let read = |memory: &[u8]| match element {
                "f32" => Some((f32::from_ne_bytes(*memory[at / 4 * 4..].first_chunk()?).into(), f32::EPSILON.into())),
                "f64" => Some((f64::from_ne_bytes(*memory[at / 8 * 8..].first_chunk()?), f64::EPSILON)),
                _ => None::<(f64, f64)>,
            };
            read(expected).zip(read(found)).is_some_and(|((x, epsilon), (y, _))| (x - y).abs() <= slack * epsilon)
        };
        let at = (0..expected.len()).filter(byte_differs).find(|&at| !(may_reorder && is_explained(at)))?;
        Some(format!("byte {at} of the memory of seed {} differs", self.seed))
    }
}
