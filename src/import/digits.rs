//! Runs of decimal digits, which numbers and dates are both made of.

#[inline]
pub fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// Of at most 19 digits.
#[inline]
pub fn integer(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'))
}

/// `None` unless all are digits. It joins neighbours within one word, which is faster than a loop.
#[inline]
pub fn eight_digits(text: [u8; 8]) -> Option<u64> {
    let digits = u64::from_le_bytes(text) ^ u64::from_le_bytes([b'0'; 8]);
    let above_nine = digits | digits.wrapping_add(u64::from_le_bytes([0x80 - 10; 8]));
    let join =
        |word: u64, factor: u64, bits: u32| word.wrapping_mul(factor).wrapping_add(word >> bits);
    let pairs = join(digits, 10, 8) & 0x00ff_00ff_00ff_00ff;
    let fours = join(pairs, 100, 16) & 0x0000_ffff_0000_ffff;
    let are_digits = above_nine & u64::from_le_bytes([0x80; 8]) == 0;
    are_digits.then_some(join(fours, 10_000, 32) & 0xffff_ffff)
}

#[test]
fn eight_digits_at_once_are_what_a_loop_gives() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let text = [(); 8].map(|()| if rng.f64() < 0.1 { rng.u8(..) } else { rng.u8(b'0'..=b'9') });
        let expected = text.iter().all(u8::is_ascii_digit).then(|| integer(&text));
        assert_eq!(eight_digits(text), expected, "{text:?}");
    }
}
