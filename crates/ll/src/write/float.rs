//! Doubles, which are in decimal if six digits after the point say them exactly, and otherwise are their bits.

use super::text::{Text, put};

/// The powers of ten that a double holds exactly.
static POWERS: [f64; 23] = {
    let (mut powers, mut index) = ([1.0; 23], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10.0;
        index += 1;
    }
    powers
};

/// Seven digits, and the exponent of the first, that read back as `size`.
///
/// Where both parts are exact, one division rounds as reading does. That is far quicker than formatting and parsing.
fn decimal(size: f64) -> Option<(u32, i32)> {
    let Some(scale) = POWERS.iter().position(|power| size * power >= 999_999.5).filter(|_| size < 9_999_999.0) else {
        return decimal_of_any(size);
    };
    let digits = (size * POWERS[scale] + 0.5) as u32;
    match digits {
        1_000_001..10_000_000 => (f64::from(digits) / POWERS[scale] == size).then_some((digits, 6 - scale as i32)),
        _ if digits == 1_000_000 && 1e6 / POWERS[scale] == size => Some((digits, 6 - scale as i32)),
        _ => decimal_of_any(size),
    }
}

fn decimal_of_any(size: f64) -> Option<(u32, i32)> {
    let text = format!("{size:.6e}");
    let (digits, exponent) = text.split_once('e').filter(|_| text.parse() == Ok(size))?;
    Some((digits.replace('.', "").parse().ok()?, exponent.parse().ok()?))
}

impl Text for f64 {
    fn add_to(&self, out: &mut Vec<u8>) {
        let Some((digits, exponent)) = (if *self == 0.0 { Some((0, 0)) } else { decimal(self.abs()) }) else {
            let digit = |place: usize| b"0123456789ABCDEF"[(self.to_bits() >> (60 - 4 * place)) as usize & 15];
            put!(*out, "0x");
            return out.extend_from_slice(&std::array::from_fn::<_, 16, _>(digit));
        };
        let [first, rest @ ..] = [6, 5, 4, 3, 2, 1, 0].map(|place| b'0' + (digits / 10_u32.pow(place) % 10) as u8);
        put!(*out, self.is_sign_negative().then_some("-"));
        out.extend_from_slice(&[first, b'.']);
        out.extend_from_slice(&rest);
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        put!(*out, (exponent.abs() < 10).then_some("0"), exponent.unsigned_abs());
    }
}

#[cfg(test)]
mod tests {
    use super::{Text, decimal, decimal_of_any};

    #[test]
    fn the_quick_way_agrees_with_formatting() {
        for exponent in -20..10 {
            for digits in [1, 5, 921, 1_000_001, 1_234_567, 9_999_994, 9_999_995, 9_999_999, 12_345_678, 99_999_996] {
                let size: f64 = format!("{digits}e{exponent}").parse().unwrap();
                for size in [size, size.next_up(), size.next_down(), (size as f32).into()] {
                    assert_eq!(decimal(size), decimal_of_any(size), "{size}");
                }
            }
        }
    }

    #[test]
    fn doubles_are_written_as_llvm_does() {
        let cases = [
            (-0.0, "-0.000000e+00"),
            (9.21, "9.210000e+00"),
            (-1e-300, "-1.000000e-300"),
            (1.0 / 3.0, "0x3FD5555555555555"),
            (f64::NEG_INFINITY, "0xFFF0000000000000"),
        ];
        for (value, text) in cases {
            let mut out = Vec::new();
            value.add_to(&mut out);
            assert_eq!(str::from_utf8(&out), Ok(text));
        }
    }
}
