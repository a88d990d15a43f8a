//! Which dimensions a reshape merges or splits.

use std::ops::Range;

use terrace_ir::class::{I64Array, array_of};
use terrace_ir::{Attr, DYNAMIC, Result, SmallVec, Type, attr_classes, dynamic_mul, ensure};

use super::Sizes;

/// For each dimension of a collapsed shape, the dimensions of the expanded shape that make it up.
pub type Groups = SmallVec<[Range<usize>; 4]>;

/// [`Groups`] as an op holds them: `[[0, 1], [2]]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reassociation(&'static [Attr]);

attr_classes! {
    pub ReassociationAttr("an array of arrays of 64-bit integers") -> Reassociation {
        read: |attr| array_of(attr, |group| I64Array::read(group).is_some()).map(Reassociation),
        make: |reassociation| Attr::array(reassociation.0),
    }
}

/// One reshape that does the work of two.
pub enum Regrouping {
    Collapse(Reassociation),
    Expand(Reassociation),
}

fn product(sizes: &[i64]) -> i64 {
    if sizes.contains(&DYNAMIC) { DYNAMIC } else { sizes.iter().copied().fold(1, dynamic_mul) }
}

fn dynamic_count(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size == DYNAMIC).count()
}

impl Reassociation {
    pub fn new(groups: impl IntoIterator<Item = Range<usize>>) -> Reassociation {
        let list =
            |group: Range<usize>| Attr::array(&Vec::from_iter(group.map(|dim| Attr::int(Type::I64, dim as i64))));
        let lists = Attr::array(&groups.into_iter().map(list).collect::<Vec<_>>());
        Reassociation(lists.as_array().unwrap_or_default())
    }

    fn lists(self) -> impl Iterator<Item = &'static [Attr]> {
        self.0.iter().filter_map(|group| group.as_array())
    }

    /// The groups of a reassociation that has been verified.
    pub fn groups(self) -> Groups {
        self.lists().scan(0, |end, list| Some(std::mem::replace(end, *end + list.len())..*end)).collect()
    }

    /// Checks that it merges `expanded` into `collapsed`.
    pub fn verify(self, expanded: &[i64], collapsed: &[i64]) -> Result {
        let (groups, rank) = (self.groups(), collapsed.len());
        ensure!(groups.len() == rank, "has {} reassociation groups for a collapsed rank of {rank}", groups.len());
        if rank == 0 {
            ensure!(expanded.iter().all(|&size| size == 1), "can only reshape between rank 0 and sizes of 1");
            return Ok(());
        }
        let listed = self.lists().flatten().filter_map(|dim| dim.as_i64());
        ensure!(
            listed.eq(0..expanded.len() as i64) && !groups.iter().any(Range::is_empty),
            "needs reassociation groups that list the {} expanded dimensions once each, in order",
            expanded.len()
        );
        for (dim, group) in groups.into_iter().enumerate() {
            let (whole, parts) = (collapsed[dim], &expanded[group]);
            ensure!(
                (whole == DYNAMIC) == parts.contains(&DYNAMIC),
                "needs collapsed dimension {dim} to be dynamic exactly when one in its group is"
            );
            ensure!(whole == product(parts), "has {whole} in collapsed dimension {dim}, not the product of its group");
        }
        Ok(())
    }

    /// The shape that `expanded` collapses to.
    pub fn collapse(self, expanded: &[i64]) -> Sizes {
        self.groups().into_iter().map(|group| product(&expanded[group])).collect()
    }

    /// Whether reshaping `shape` by `self` to `middle`, and by `back` to the same static shape, must restore every size.
    pub fn is_undone_by(self, back: Reassociation, shape: &[i64], middle: &[i64]) -> bool {
        let is_determined = |group| dynamic_count(&shape[group]) < 2;
        dynamic_count(shape) < 2
            || (self == back && (shape.len() < middle.len() || self.groups().into_iter().all(is_determined)))
    }

    /// Collapsing by `self` and then, to a lower rank, by `next`.
    pub fn then_collapse(self, next: Reassociation) -> Option<Reassociation> {
        let fine = self.groups();
        let merged = next.groups().into_iter().map(|group| fine[group.start].start..fine[group.end - 1].end);
        (next.0.len() < fine.len()).then(|| Reassociation::new(merged))
    }

    /// The inverse of [`Reassociation::then_collapse`]: how to merge the groups of `self` into those of `coarse`.
    pub fn merging_into(self, coarse: Reassociation) -> Option<Reassociation> {
        let fine = self.groups();
        let merged = coarse.groups().into_iter().map(|group| {
            let first = fine.binary_search_by_key(&group.start, |part| part.start).ok()?;
            Some(first..fine.binary_search_by_key(&group.end, |part| part.end).ok()? + 1)
        });
        merged.collect::<Option<Groups>>().map(Reassociation::new)
    }

    /// Collapsing `source` by `self`, and then expanding that to `result` by `next`.
    pub fn then_expand(self, next: Reassociation, source: &[i64], result: &[i64]) -> Option<Regrouping> {
        match source.len().cmp(&result.len()) {
            std::cmp::Ordering::Greater => self.refine(next, source, result).map(Regrouping::Collapse),
            std::cmp::Ordering::Less => next.refine(self, result, source).map(Regrouping::Expand),
            std::cmp::Ordering::Equal => None,
        }
    }

    /// How `long` collapses to `short`, given that `self` and `other` collapse them to one shape.
    fn refine(self, other: Reassociation, long: &[i64], short: &[i64]) -> Option<Reassociation> {
        if self.0.is_empty() {
            return Reassociation::infer(long, short);
        }
        let mut refined = Groups::new();
        for (group, counterpart) in self.groups().into_iter().zip(other.groups()) {
            let (long, short) = (&long[group.clone()], &short[counterpart]);
            if dynamic_count(long).min(dynamic_count(short)) > 1 {
                return None;
            }
            if long == short {
                refined.extend(group.map(|dim| dim..dim + 1));
            } else {
                let parts = Reassociation::infer(long, short)?.groups();
                refined.extend(parts.into_iter().map(|part| group.start + part.start..group.start + part.end));
            }
        }
        Some(Reassociation::new(refined))
    }

    /// How `expanded` collapses to the lower rank of `collapsed`, if only sizes of 1 leave a choice.
    pub fn infer(expanded: &[i64], collapsed: &[i64]) -> Option<Reassociation> {
        if expanded.len() <= collapsed.len() {
            return None;
        }
        if collapsed.is_empty() {
            return expanded.iter().all(|&size| size == 1 || size == DYNAMIC).then_some(Reassociation(&[]));
        }
        let reversed = |shape: &[i64]| shape.iter().rev().copied().collect::<Sizes>();
        let (earliest, mirrored) =
            (earliest_groups(expanded, collapsed)?, earliest_groups(&reversed(expanded), &reversed(collapsed))?);
        let is_clear = earliest.iter().zip(mirrored.iter().rev()).all(|(group, mirror)| {
            let (early, late) = (group.end, expanded.len() - mirror.start);
            expanded[early.min(late)..early.max(late)].iter().all(|&size| size == 1)
        });
        is_clear.then(|| Reassociation::new(earliest))
    }
}

/// Divides `expanded` into a group for each size in `collapsed`, ending each group as early as it can.
fn earliest_groups(expanded: &[i64], collapsed: &[i64]) -> Option<Groups> {
    let mut groups = Groups::new();
    for (dim, &size) in collapsed.iter().enumerate() {
        let next = groups.last().map_or(0, |group| group.end);
        // A dynamic group can take in the dimensions that the static group after it has no use for.
        let may_skip = size != DYNAMIC && dim > 0 && collapsed[dim - 1] == DYNAMIC;
        let is_last = dim + 1 == collapsed.len();
        let group = (next..if may_skip { expanded.len() } else { next + 1 }).find_map(|start| {
            let ends = start + 1..=expanded.len();
            let mut candidates = ends.filter(|&end| !is_last || end == expanded.len()).map(|end| start..end);
            candidates.find(|group| product(&expanded[group.clone()]) == size)
        })?;
        if let Some(previous) = groups.last_mut() {
            previous.end = group.start;
        }
        groups.push(group);
    }
    Some(groups)
}
