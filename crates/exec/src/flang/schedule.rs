//! Which sources each run of Flang takes, and which runs go on at once.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::outline::Outline;

/// How many bytes Flang translates in the time that it takes to start.
const START_COST: usize = 16 << 10;

/// Sources, by number, that one core translates in order.
pub type Queue = Vec<usize>;

/// For each source, the length of the longest chain of modules that must be written before it.
fn depths(outlines: &[Outline]) -> Vec<usize> {
    let definitions = outlines.iter().enumerate().flat_map(|(at, it)| it.defines.iter().map(move |name| (name, at)));
    let definers: HashMap<&String, usize> = definitions.collect();
    let needs = |source: usize| outlines[source].uses.iter().filter_map(|name| definers.get(name).copied());
    let (mut depths, mut entered) = (vec![0; outlines.len()], vec![false; outlines.len()]);
    let mut stack: Vec<(usize, bool)> = (0..outlines.len()).rev().map(|source| (source, false)).collect();
    while let Some((source, is_leaving)) = stack.pop() {
        if is_leaving {
            let others = needs(source).filter(|&other| other != source);
            depths[source] = others.map(|other| depths[other] + 1).max().unwrap_or(0);
        } else if !std::mem::replace(&mut entered[source], true) {
            stack.push((source, true));
            stack.extend(needs(source).map(|other| (other, false)));
        }
    }
    depths
}

/// The stages of the work. The queues of one stage need only the modules of earlier stages, and their own.
pub fn stages(outlines: &[Outline], cores: usize) -> Vec<Vec<Queue>> {
    let depths = depths(outlines);
    let cost = |source: usize| outlines[source].bytes + usize::from(outlines[source].may_change_macros) * START_COST;
    let mut order: Vec<usize> = (0..outlines.len()).collect();
    order.sort_by_key(|&source| (depths[source], Reverse(cost(source))));
    let mut stages: Vec<Vec<Queue>> = Vec::new();
    for wave in order.chunk_by(|&a, &b| depths[a] == depths[b]) {
        let total: usize = wave.iter().map(|&source| cost(source)).sum();
        let count = (total / (2 * START_COST)).clamp(1, cores.min(wave.len()));
        let mut queues: Vec<(usize, Queue)> = vec![Default::default(); count];
        for &source in wave {
            let shortest = queues.iter_mut().min_by_key(|queue| queue.0).expect("there is a queue");
            shortest.0 += cost(source);
            shortest.1.push(source);
        }
        let mut queues: Vec<Queue> = queues.into_iter().map(|queue| queue.1).collect();
        for queue in &mut queues {
            queue.sort_by_key(|&source| (outlines[source].is_fixed_form, outlines[source].may_change_macros, source));
        }
        match (stages.last_mut().map(Vec::as_mut_slice), &mut queues[..]) {
            (Some([earlier]), [only]) => earlier.append(only),
            _ => stages.push(queues),
        }
    }
    stages
}

/// The parts of `queue` that each take one run.
pub fn runs<'a>(queue: &'a [usize], outlines: &'a [Outline]) -> impl Iterator<Item = &'a [usize]> {
    queue.chunk_by(|&a, &b| !outlines[a].may_change_macros && outlines[a].is_fixed_form == outlines[b].is_fixed_form)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(name: &str, uses: &[&str], bytes: usize) -> Outline {
        let uses = uses.iter().map(|&name| name.to_owned()).collect();
        Outline { defines: [name.to_owned()].into(), uses, bytes, ..Outline::default() }
    }

    #[test]
    fn a_reversed_chain_takes_one_run() {
        let chain = [source("c", &["b", "outside"], 99), source("b", &["a", "b"], 99), source("a", &[], 99)];
        assert_eq!(stages(&chain, 8), [[[2, 1, 0]]]);
    }

    #[test]
    fn large_sources_share_the_cores() {
        let large = |name| source(name, &["base"], 1 << 20);
        let sources = [large("a"), large("b"), large("c"), source("base", &[], 9)];
        assert_eq!(stages(&sources, 2), [vec![vec![3]], vec![vec![0, 2], vec![1]]]);
    }

    #[test]
    fn a_cycle_loses_no_source() {
        assert_eq!(stages(&[source("a", &["b"], 9), source("b", &["a"], 9)], 2).concat().concat().len(), 2);
    }
}
