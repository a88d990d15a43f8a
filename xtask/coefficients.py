"""Derives the constants of `expand-math`, and prints `crates/optimize/src/math/coefficients.rs`.

Each polynomial has nearly the least weighted error on a grid, by Lawson's reweighted least squares. Its
coefficients are rounded one at a time, from the lowest, and the rest are fitted again to make up for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped]

Real: TypeAlias = Any
Function: TypeAlias = Callable[[Real], Real]

mp.dps = 80
GRID = 200
ITERATIONS = 12
SINGLE, DOUBLE = 24, 53


@dataclass
class Problem:
    """Approximate `target` from `low` to `high`. An error there counts `weight` times."""

    target: Function
    weight: Function
    low: Real
    high: Real


def rounded(number: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +number


def least_squares(
    rows: list[list[Real]], values: list[Real], shares: list[Real]
) -> list[Real]:
    """Each row is a geometric series, so the normal equations have equal anti-diagonals."""
    columns = list(zip(*rows))
    first, last = (
        [share * row[end] for share, row in zip(shares, rows)] for end in (0, -1)
    )
    moments = [mp.fdot(first, column) for column in columns] + [
        mp.fdot(last, column) for column in columns[1:]
    ]
    system = [moments[k : k + len(columns)] for k in range(len(columns))]
    wanted = [share * value for share, value in zip(shares, values)]
    return list(mp.lu_solve(system, [mp.fdot(wanted, column) for column in columns]))


def fit(problem: Problem, count: int, bits: int) -> tuple[list[Real], Real]:
    """`count` coefficients of `bits` bits, lowest first, and their largest weighted error."""
    middle, radius = (problem.high + problem.low) / 2, (problem.high - problem.low) / 2
    grid = [
        middle - radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID)) for i in range(GRID)
    ]
    weights = [problem.weight(x) for x in grid]
    values = [weight * problem.target(x) for x, weight in zip(grid, weights)]
    rows = [[weight * x**k for k in range(count)] for x, weight in zip(grid, weights)]
    coefficients = []
    while rows[0]:
        shares = [mp.one] * GRID
        for _ in range(ITERATIONS):
            solution = least_squares(rows, values, shares)
            errors = [
                abs(mp.fdot(row, solution) - value) for row, value in zip(rows, values)
            ]
            worst = max(errors)
            shares = [share * error / worst for share, error in zip(shares, errors)]
        coefficients.append(rounded(solution[0], bits))
        values = [value - coefficients[-1] * row[0] for value, row in zip(values, rows)]
        rows = [row[1:] for row in rows]
    return coefficients, max(map(abs, values))


def exponential(base: Real, reach: Real) -> Problem:
    return Problem(lambda r: (base**r - 1) / r, lambda r: r / base**r, -reach, reach)


def expm1() -> Problem:
    reach = 1.001 * mp.ln2 / 2
    return Problem(
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), -reach, reach
    )


def logarithm(skipped: int) -> Problem:
    """The series of 2 atanh(s) / s in z = s², without its first terms."""

    def target(z: Real) -> Real:
        first = sum(2 * z**k / (2 * k + 1) for k in range(skipped))
        return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - first) / z**skipped

    return Problem(target, lambda z: z**skipped / 2, 0, 1.001 * (3 - mp.sqrt(8)) ** 2)


def sine() -> Problem:
    return Problem(
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.sinc(mp.sqrt(z)),
        0,
        0.65,
    )


def cosine() -> Problem:
    return Problem(
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        0,
        0.65,
    )


def erf_root() -> Problem:
    def root(a: Real) -> Real:
        return mp.erfc(a) ** -0.25

    def weight(a: Real) -> Real:
        # Rounding errors are largest for a small argument, so the fit leaves them more room there.
        return (1 + 4 * mp.erfc(2 * a)) * a * mp.erfc(a) / root(a) / mp.erf(a)

    return Problem(lambda a: 4 * (root(a) - 1) / a - 1, weight, 0, 3.9)


def erf_near_zero() -> Problem:
    def ratio(z: Real) -> Real:
        return mp.erf(mp.sqrt(z)) / mp.sqrt(z)

    return Problem(lambda z: ratio(z) - 1, lambda z: 1 / ratio(z), 0, 1)


def erfc(limit: float) -> Problem:
    def scaled(t: Real) -> Real:
        a = 2 * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a)

    return Problem(
        lambda t: scaled(t) - 1, lambda t: 1 / scaled(t), -1, (limit - 2) / (limit + 2)
    )


def show(name: str, numbers: list[Real], comment: str) -> None:
    print(f"\n/// {comment}\npub const {name}: &[f64] = &[")
    for start in range(0, len(numbers), 4):
        print("   ", *(f"{float(number)!r}," for number in numbers[start : start + 4]))
    print("];")


def polynomial(
    name: str, meaning: str, problem: Problem, count: int, bits: int
) -> None:
    coefficients, error = fit(problem, count, bits)
    show(name, coefficients, f"{meaning}, to a relative error of {float(error):.1e}.")


def polynomials(
    name: str, meaning: str, problem: Problem, single: int, double: int
) -> None:
    polynomial(f"{name}_F32", meaning, problem, single, SINGLE)
    polynomial(f"{name}_F64", meaning, problem, double, DOUBLE)


def split(name: str, meaning: str, number: Real, widths: list[int]) -> None:
    parts: list[Real] = []
    for bits in widths:
        parts.append(rounded(number - sum(parts), bits))
    show(
        name,
        parts,
        f"{meaning}, as a sum of parts of {', '.join(map(str, widths))} bits.",
    )


def main() -> None:
    print(
        "//! Written by `xtask/coefficients.py`. A polynomial P starts with its constant term."
    )
    print(
        '\n#![allow(clippy::approx_constant, reason = "some fitted numbers are near known ones")]'
    )
    for name, meaning, number in [
        ("LN_2", "log 2", mp.ln2),
        ("LOG10_2", "log10 2", mp.log10(2)),
    ]:
        split(f"{name}_F32", meaning, number, [15, SINGLE])
        split(f"{name}_F64", meaning, number, [41, DOUBLE])
    split("HALF_PI_F32", "π / 2", mp.pi / 2, [SINGLE] * 3)
    split("HALF_PI_F64", "π / 2", mp.pi / 2, [33, 33, 33, DOUBLE])
    split("TWO_THIRDS", "2 / 3", mp.mpf(2) / 3, [DOUBLE] * 2)
    polynomials("EXP", "exp r = 1 + r P(r)", exponential(mp.e, 1.001 * mp.ln2), 7, 13)
    polynomials("EXP2", "exp2 r = 1 + r P(r)", exponential(2, 0.5), 6, 11)
    polynomials("EXPM1", "expm1 r = r + r² P(r)", expm1(), 5, 10)
    polynomials("LOG", "2 atanh s = 2s + s³ P(s²)", logarithm(1), 3, 7)
    polynomial(
        "POW_EXP", "exp r = 1 + r P(r)", exponential(mp.e, 1.001 * mp.ln2), 8, DOUBLE
    )
    polynomial("POW_LOG", "2 atanh s = 2s + s³ P(s²)", logarithm(1), 4, DOUBLE)
    polynomial("LONG_LOG", "2 atanh s = 2s + 2s³/3 + s⁵ P(s²)", logarithm(2), 7, DOUBLE)
    polynomials("SIN", "sin r = r + r³ P(r²)", sine(), 3, 6)
    polynomials("COS", "cos r = 1 + r² P(r²)", cosine(), 4, 7)
    polynomial(
        "ERF_ROOT", "erf a = 1 - (1 + (a + a P(a)) / 4)⁻⁴", erf_root(), 10, SINGLE
    )
    polynomial("ERF_NEAR_ZERO", "erf a = a + a P(a²)", erf_near_zero(), 12, DOUBLE)
    meaning = "erfc a = exp(-a²) (1 + P((a - 2) / (a + 2))) / (1 + 2a)"
    polynomial("ERFC_F32", meaning, erfc(10.1), 10, SINGLE)
    polynomial("ERFC_F64", meaning, erfc(27.3), 26, DOUBLE)


if __name__ == "__main__":
    main()
