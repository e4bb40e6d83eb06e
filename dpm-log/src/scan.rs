//! Takes digits, words and marks off the front of a text.

/// Appends the digits that `text` starts with to `value`, which wraps past 19 of them.
#[inline(always)]
pub(super) fn append_digits(mut value: u64, mut text: &[u8]) -> (u64, &[u8]) {
    while let Some((word, rest)) = text.split_first_chunk()
        && let Some(four) = four_digits(*word)
    {
        value = value.wrapping_mul(10_000).wrapping_add(u64::from(four));
        text = rest;
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        text = rest;
    }
    (value, text)
}

/// The value of the leading digits, their number, and the rest.
#[inline(always)]
pub(super) fn digits(text: &[u8]) -> (i64, usize, &[u8]) {
    let (value, rest) = append_digits(0, text);
    (value as i64, text.len() - rest.len(), rest)
}

#[inline(always)]
pub(super) fn two_digits(text: &[u8]) -> Option<(i64, &[u8])> {
    let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] = text else {
        return None;
    };
    Some((i64::from((tens - b'0') * 10 + (ones - b'0')), rest))
}

pub(super) fn word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(
        text.iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count(),
    )
}

pub(super) fn skip<'a>(text: &'a [u8], any_of: &[u8]) -> &'a [u8] {
    &text[text.iter().take_while(|byte| any_of.contains(byte)).count()..]
}

/// Includes the no-break spaces that newer systems put before AM and PM.
pub(super) fn skip_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xe2, 0x80, 0xaf, rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn four_digits(word: [u8; 4]) -> Option<u32> {
    let digits = u32::from_le_bytes(word) ^ 0x3030_3030;
    // Adding 0x76 sets the top bit of a byte over 9.
    if (digits | digits.wrapping_add(0x7676_7676)) & 0x8080_8080 != 0 {
        return None;
    }
    let pairs = digits * 10 + (digits >> 8);
    Some((pairs & 0xff) * 100 + (pairs >> 16 & 0xff))
}

/// Sets the top bit of each byte of `word` that is one of `wanted`, and perhaps of the byte after.
#[inline(always)]
pub(super) fn find_in_word(word: &[u8; 8], wanted: [u8; 3]) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let zeros = |byte: u8| {
        let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference
    };
    (zeros(wanted[0]) | zeros(wanted[1]) | zeros(wanted[2])) & (ONES << 7)
}
