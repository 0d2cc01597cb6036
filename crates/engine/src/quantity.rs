//! Kubernetes quantities, held exactly.

use std::{cmp::Ordering, fmt, hash, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const NANOS_PER_UNIT: i128 = 1_000_000_000;
const NANOS_PER_MILLI: i128 = 1_000_000;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Far beyond any value that fits the controller's arithmetic, and far enough from `i128::MAX` to add up safely.
const MAX_NANOS: i128 = 10_i128.pow(36);

/// The family of suffixes that a quantity is written with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// `500m`, `2`, `3k`.
    #[default]
    Decimal,
    /// `128Mi`.
    Binary,
    /// `12e6`.
    Exponent,
}

/// An amount such as `500m` or `1.5Gi`. Quantities compare by value and print in canonical form.
#[derive(Clone, Copy, Debug, Default)]
// An i128's own alignment would pad every metric and status that holds one.
#[repr(Rust, packed(8))]
pub struct Quantity {
    nanos: i128,
    format: Format,
}

/// Why a text is not a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    /// It does not start with a number.
    #[error("a quantity starts with a number")]
    Number,
    /// The unit is not one of Kubernetes'.
    #[error("the unit must be one of n, u, m, k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi or Ei")]
    Suffix,
}

impl Quantity {
    /// A decimal quantity of so many thousandths.
    pub const fn from_milli(milli: i64) -> Self {
        Self { nanos: milli as i128 * NANOS_PER_MILLI, format: Format::Decimal }
    }

    /// A decimal quantity of so many billionths.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self { nanos: nanos as i128, format: Format::Decimal }
    }

    /// A decimal quantity of so many whole units.
    pub const fn from_units(units: i64) -> Self {
        Self { nanos: units as i128 * NANOS_PER_UNIT, format: Format::Decimal }
    }

    /// The same amount, written another way.
    pub const fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// How it is written.
    pub const fn format(self) -> Format {
        self.format
    }

    /// Whether it is above zero.
    pub const fn is_positive(self) -> bool {
        self.nanos > 0
    }

    /// The nearest float, in whole units.
    pub fn as_f64(self) -> f64 {
        self.nanos as f64 / NANOS_PER_UNIT as f64
    }

    /// Thousandths, rounded away from zero, if they fit.
    pub fn checked_milli(self) -> Option<i64> {
        i64::try_from(self.wide_milli()).ok()
    }

    /// Thousandths as the stock controller reads them: rounded away from zero, and garbage when too large.
    pub fn milli(self) -> i64 {
        if self.nanos < 0 && self.is_long() {
            // Kubernetes takes any negative number to fit 64 bits as billionths.
            let (nanos, per_milli) = (self.nanos as i64, NANOS_PER_MILLI as i64);
            return nanos / per_milli + i64::from(nanos % per_milli != 0);
        }
        let wide = self.wide_milli();
        // Kubernetes multiplies by up to 10^9 unchecked; a longer shift is checked and gives 0.
        let shifts_far = || self.format != Format::Binary && wide % 1_000_000_000_000 == 0;
        i64::try_from(wide).unwrap_or_else(|_| if shifts_far() { 0 } else { wide as i64 })
    }

    /// Whether Kubernetes holds it as a big number, judged by the digits of its canonical text.
    fn is_long(self) -> bool {
        match self.binary_factors() {
            Some((mantissa, suffix)) => mantissa.abs() >= 10_i128.pow(14_u32.saturating_sub(3 * suffix as u32)),
            None => factor(self.nanos, 1000, DECIMAL_SUFFIXES.len()).0.abs() >= 10_i128.pow(18),
        }
    }

    /// `None` where no binary suffix fits. Such a number turns decimal once the API server has read it.
    fn binary_factors(self) -> Option<(i128, usize)> {
        (self.format == Format::Binary && self.nanos % (1024 * NANOS_PER_UNIT) == 0)
            .then(|| factor(self.nanos / NANOS_PER_UNIT, 1024, BINARY_SUFFIXES.len()))
    }

    fn wide_milli(self) -> i128 {
        // 128-bit division is slow, and nearly every quantity fits 64 bits.
        let milli = match u64::try_from(self.nanos.unsigned_abs()) {
            Ok(nanos) => i128::from(nanos.div_ceil(NANOS_PER_MILLI as u64)),
            Err(_) => self.nanos.unsigned_abs().div_ceil(NANOS_PER_MILLI as u128) as i128,
        };
        milli * self.nanos.signum()
    }
}

impl std::ops::Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let format = if self.nanos == 0 { other.format } else { self.format };
        Self { nanos: (self.nanos + other.nanos).clamp(-MAX_NANOS, MAX_NANOS), format }
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::default(), |sum, quantity| sum + quantity)
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return Err(QuantityError::Number);
        }
        let (format, power_of_ten, power_of_1024) = parse_suffix(suffix)?;
        let limit = if format == Format::Binary { i128::from(i64::MAX) * NANOS_PER_UNIT } else { MAX_NANOS };
        let nanos = to_nanos(whole, fraction, power_of_ten, power_of_1024).map_or(limit, |nanos| nanos.min(limit));
        Ok(Self { nanos: if text.starts_with('-') { -nanos } else { nanos }, format })
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn parse_suffix(suffix: &str) -> Result<(Format, i64, u32), QuantityError> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((Format::Decimal, index as i64 * 3 - 9, 0));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((Format::Binary, 0, index as u32));
    }
    let exponent = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i32>().ok());
    exponent.map(|exponent| (Format::Exponent, exponent.into(), 0)).ok_or(QuantityError::Suffix)
}

/// Rounds up to whole billionths; `None` if that overflows.
fn to_nanos(whole: &str, fraction: &str, power_of_ten: i64, power_of_1024: u32) -> Option<i128> {
    let multiplier = 1_i128 << (10 * power_of_1024);
    let digits = || whole.bytes().chain(fraction.bytes()).map(|digit| i128::from(digit - b'0'));
    let count = whole.len() + fraction.len();
    let point = whole.len() as i64 + power_of_ten + 9;
    let above = point.clamp(0, count as i64) as usize;

    // Digits below a billionth are multiplied from the right, so that any number of them stays exact.
    let leading_zeros = std::iter::repeat_n(0, (-point).clamp(0, 20) as usize);
    let (mut carry, mut inexact) = (0, false);
    for digit in digits().rev().take(count - above).chain(leading_zeros) {
        let product = digit * multiplier + carry;
        inexact |= product % 10 != 0;
        carry = product / 10;
    }
    let trailing_zeros = std::iter::repeat_n(0, (point - count as i64).clamp(0, 40) as usize);
    let mut integer_digits = digits().take(above).chain(trailing_zeros);
    let integer = integer_digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?;
    integer.checked_mul(multiplier)?.checked_add(carry + i128::from(inexact))
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        if let Some((mantissa, suffix)) = self.binary_factors() {
            return write!(f, "{mantissa}{}", BINARY_SUFFIXES[suffix]);
        }
        let (mantissa, suffix) = factor(self.nanos, 1000, DECIMAL_SUFFIXES.len());
        match (self.format, suffix as i32 * 3 - 9) {
            (Format::Exponent, exponent) if exponent != 0 => write!(f, "{mantissa}e{exponent}"),
            _ => write!(f, "{mantissa}{}", DECIMAL_SUFFIXES[suffix]),
        }
    }
}

/// Divides by `base` while that is exact and a suffix is left.
fn factor(mut mantissa: i128, base: i128, suffixes: usize) -> (i128, usize) {
    let mut power = 0;
    while power + 1 < suffixes && mantissa % base == 0 {
        mantissa /= base;
        power += 1;
    }
    (mantissa, power)
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        { self.nanos }.cmp(&{ other.nanos })
    }
}

impl hash::Hash for Quantity {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        { self.nanos }.hash(state);
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor)
    }
}

struct QuantityVisitor;

impl de::Visitor<'_> for QuantityVisitor {
    type Value = Quantity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity such as 500m or 2Gi")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
        text.trim().parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, units: i64) -> Result<Quantity, E> {
        Ok(Quantity::from_units(units))
    }

    fn visit_u64<E: de::Error>(self, units: u64) -> Result<Quantity, E> {
        self.visit_str(&units.to_string())
    }

    fn visit_f64<E: de::Error>(self, units: f64) -> Result<Quantity, E> {
        self.visit_str(&units.to_string())
    }
}

/// The sum, unless a term is negative or the sum overflows.
pub(crate) fn sound_sum(values: impl IntoIterator<Item = i64>) -> Option<i64> {
    values.into_iter().try_fold(0_i64, |sum, value| sum.checked_add(value).filter(|_| value >= 0))
}
