//! Decimals of up to eight bytes, as most cells are, each held in one little-endian word.
//!
//! Their lengths vary at random, so a loop over the digits would mispredict a branch in each.
//! The loops here have no branches, so they become vector code, and are short, so that the
//! processor overlaps their turns.

/// The most cells in one call.
pub(super) const BATCH: usize = 64;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * EACH_BYTE;

/// Sets the values of the cells from `start` to each of `ends`. Returns a bit for each cell that is
/// no short, plain decimal, and whose value is therefore wrong.
///
/// The digits and the power of ten are exact as floats, so their quotient is the nearest float.
#[inline(always)]
pub(super) fn short_decimals(
    text: &[u8],
    mut start: usize,
    ends: &[u32],
    mark: u8,
    values: &mut [f64],
) -> u64 {
    let (mut words, mut lengths) = ([0; BATCH], [0; BATCH]);
    for ((word, length), &end) in words.iter_mut().zip(&mut lengths).zip(ends) {
        let end = end as usize;
        if let Some(bytes) = text.get(..end).and_then(<[u8]>::last_chunk) {
            (*word, *length) = (u64::from_le_bytes(*bytes), (end - start) as u64);
        }
        start = end + 1;
    }
    // Whole vectors leave no remainder for scalar code.
    let count = ends.len().next_multiple_of(8).min(BATCH);
    let (mut units, mut signs, mut unusual) = ([0; BATCH], [0; BATCH], 0);
    for at in 0..count {
        let is_plain;
        (words[at], units[at], signs[at], is_plain) = parts(words[at], lengths[at], mark);
        unusual |= u64::from(!is_plain) << at;
    }
    for at in 0..count {
        (words[at], units[at]) = (whole_number(words[at]), whole_number(units[at]));
    }
    for (at, value) in values.iter_mut().take(BATCH).enumerate() {
        let size = as_float(words[at]) / as_float(units[at]);
        *value = f64::from_bits(size.to_bits() | (signs[at] << 63));
    }
    unusual & (u64::MAX >> (BATCH - ends.len()))
}

/// Of the last `length` bytes of a word: the digits without the mark, those of the power of ten
/// that divides them, 1 for a minus sign, and whether the bytes are such a number at all.
#[inline(always)]
fn parts(word: u64, length: u64, mark: u8) -> (u64, u64, u64, bool) {
    let unused = 64u64.wrapping_sub(8 * length) % 64;
    let sign = u64::from((word >> unused) & 0xff == u64::from(b'-'));
    let digits = (word ^ (u64::from(b'0') * EACH_BYTE)) & ((u64::MAX ^ (0xff * sign)) << unused);
    let differences = digits ^ (u64::from(mark ^ b'0') * EACH_BYTE);
    let marks = differences.wrapping_sub(EACH_BYTE) & !differences & HIGH_BITS;
    let (unit, has_mark) = ((marks & marks.wrapping_neg()) >> 7, u64::from(marks != 0));
    let (before, through) = (unit - has_mark, (unit << 8).wrapping_sub(has_mark));
    let digits = ((digits & before) << 8) | (digits & !through);
    let are_digits = (digits.wrapping_add(0x76 * EACH_BYTE) | digits) & HIGH_BITS == 0;
    let is_plain = are_digits & (length > sign + has_mark) & (length <= 8);
    (digits, unit | ((1 - has_mark) << 56), sign, is_plain)
}

/// The number with one of these bytes for each digit.
#[inline(always)]
fn whole_number(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

/// Exact under 2⁵². Before AVX-512, no vector instruction converts a 64-bit integer.
#[inline(always)]
fn as_float(whole: u64) -> f64 {
    const SHIFT: f64 = (1u64 << 52) as f64;
    f64::from_bits(SHIFT.to_bits() | whole) - SHIFT
}
