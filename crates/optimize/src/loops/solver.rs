//! Whether linear constraints have a solution in integers, by Fourier and Motzkin's elimination.

/// Elimination gives up beyond this many constraints.
const MOST_ROWS: usize = 256;

/// The factor of each unknown, and then a constant.
pub type Row = Vec<i64>;

#[derive(Clone, Default)]
pub struct System {
    /// Sums that are 0.
    pub equalities: Vec<Row>,
    /// Sums that are at least 0.
    pub inequalities: Vec<Row>,
}

/// The greatest common divisor of the factors of `row`.
fn divisor(row: &[i64]) -> i64 {
    let gcd = |mut x: i64, &(mut y): &i64| {
        while y != 0 {
            (x, y) = (y, x % y);
        }
        x.abs()
    };
    row[..row.len() - 1].iter().fold(0, gcd)
}

/// `p * x + q * y`, unless that comes near overflow.
fn combined(p: i64, x: &[i64], q: i64, y: &[i64]) -> Option<Row> {
    let entry = |(&x, &y): (&i64, &i64)| p.checked_mul(x)?.checked_add(q.checked_mul(y)?).filter(|&sum| sum > i64::MIN);
    x.iter().zip(y).map(entry).collect()
}

impl System {
    /// False only if there is no solution.
    pub fn may_hold(self) -> bool {
        self.solve().unwrap_or(true)
    }

    fn solve(mut self) -> Option<bool> {
        while let Some(mut row) = self.equalities.pop() {
            let (divisor, last) = (divisor(&row), row.len() - 1);
            if divisor == 0 && row[last] == 0 {
                continue;
            }
            if divisor == 0 || row[last] % divisor != 0 {
                return Some(false);
            }
            row.iter_mut().for_each(|entry| *entry /= divisor);
            let pivot = (0..last).filter(|&column| row[column] != 0).min_by_key(|&column| row[column].abs())?;
            for other in self.equalities.iter_mut().chain(&mut self.inequalities).filter(|other| other[pivot] != 0) {
                *other = combined(row[pivot].abs(), other, -other[pivot] * row[pivot].signum(), &row)?;
            }
        }
        let mut rows = self.inequalities;
        loop {
            for row in &mut rows {
                let divisor = divisor(row);
                if divisor == 0 && row[row.len() - 1] < 0 {
                    return Some(false);
                }
                // Rounding the constant down loses no solution in integers.
                row.iter_mut().for_each(|entry| *entry = entry.div_euclid(divisor.max(1)));
            }
            rows.retain(|row| divisor(row) != 0);
            rows.sort_unstable();
            rows.dedup_by(|weaker, kept| weaker[..weaker.len() - 1] == kept[..kept.len() - 1]);
            let Some(unknowns) = rows.first().map(|row| row.len() - 1) else { return Some(true) };
            let count = |column: usize, sign| rows.iter().filter(|row| row[column].signum() == sign).count();
            let used = (0..unknowns).filter(|&column| rows.iter().any(|row| row[column] != 0));
            let column = used.min_by_key(|&column| count(column, 1) * count(column, -1))?;
            let (mut next, bounds): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row[column] == 0);
            for lower in bounds.iter().filter(|row| row[column] > 0) {
                for upper in bounds.iter().filter(|row| row[column] < 0) {
                    next.push(combined(-upper[column], lower, lower[column], upper)?);
                }
            }
            if next.len() > MOST_ROWS {
                return None;
            }
            rows = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn never_misses_a_solution_and_seldom_invents_one() {
        let (mut random, mut invented) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let mut rows = |most| -> Vec<Row> {
                (0..random.usize(..=most)).map(|_| (0..4).map(|_| random.i64(-2..=2)).collect()).collect()
            };
            let mut system = System { equalities: rows(2), inequalities: rows(4) };
            for (column, sign) in (0..3).flat_map(|column| [(column, 1), (column, -1)]) {
                let mut row = vec![0, 0, 0, 3];
                row[column] = sign;
                system.inequalities.push(row);
            }
            let holds = (0..343).any(|point| {
                let at = [point % 7 - 3, point / 7 % 7 - 3, point / 49 - 3, 1];
                let sum = |row: &Row| row.iter().zip(at).map(|(factor, x)| factor * x).sum::<i64>();
                system.equalities.iter().all(|row| sum(row) == 0) && system.inequalities.iter().all(|row| sum(row) >= 0)
            });
            let may_hold = system.may_hold();
            assert!(may_hold || !holds);
            invented += usize::from(may_hold && !holds);
        }
        assert!(invented < 150, "{invented}");
    }
}
