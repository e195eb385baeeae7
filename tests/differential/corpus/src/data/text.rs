use super::{Input, Output, bytes, hash, sample};
use memchr::memmem;
use unicode_segmentation::UnicodeSegmentation;

/// Searches for bytes and substrings, forwards and backwards.
pub fn memchr(x: &Input, out: &mut Output) {
    let letters = sample::letters::<300>(x);
    let haystack = &letters[x[0] as usize % 32..];
    out.put((memchr::memchr(b'c', haystack), memchr::memrchr2(b'd', b'e', haystack)));
    out.put(memchr::memchr_iter(b'a', haystack).count());

    let needle = &letters[x[1] as usize % 200..][..1 + x[2] as usize % 40];
    out.put((memmem::find(haystack, needle), memmem::rfind(haystack, needle)));
    out.put(memmem::find_iter(haystack, needle).sum::<usize>());
}

/// Prints floats in the fewest digits that read back the same.
pub fn ryu(x: &Input, out: &mut Output) {
    let mut buffer = ryu::Buffer::new();
    for &word in x {
        out.put(hash(buffer.format(f64::from_bits(word)).as_bytes()));
        out.put(hash(buffer.format(f32::from_bits(word as u32)).as_bytes()));
        out.put(hash(buffer.format(f64::from(word as i32) / 100.0).as_bytes()));
    }
}

/// Splits mixed scripts, marks and emoji into graphemes, words and sentences.
pub fn unicode_segmentation(x: &Input, out: &mut Output) {
    const ALPHABET: [char; 16] = [
        'a',
        'B',
        '7',
        ' ',
        '.',
        '\'',
        '\r',
        '\n',
        '\u{301}',
        '\u{200d}',
        '\u{1f469}',
        '\u{1f1eb}',
        '\u{1100}',
        '\u{1161}',
        '\u{915}',
        '\u{94d}',
    ];
    let text: sample::Text =
        bytes::<32>(x).iter().map(|&byte| ALPHABET[usize::from(byte % 16)]).collect();
    text.grapheme_indices(true).for_each(|(start, _)| out.put(start));
    text.unicode_words().for_each(|word| out.put(hash(word.as_bytes())));
    text.split_sentence_bounds().for_each(|sentence| out.put(sentence.len()));
}
