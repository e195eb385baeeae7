use super::{Input, Output, bytes, hash, sample};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use core::hint::black_box;
use crc::{CRC_16_ARC, CRC_32_ISO_HDLC, CRC_64_XZ, Crc, NoTable, Table};
use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

/// Encodes "foobar" and up to 90 bytes, then decodes them intact and damaged.
pub fn base64(x: &Input, out: &mut Output) {
    let mut word = [0; 8];
    let Ok(8) = BASE64_STANDARD.encode_slice(black_box(b"foobar"), &mut word) else { return };
    out.put(u64::from_be_bytes(word));

    let message = &bytes::<90>(x)[..x[0] as usize % 91];
    let (mut encoded, mut decoded) = ([0; 120], [0; 90]);
    let Ok(length) = BASE64_URL_SAFE_NO_PAD.encode_slice(message, &mut encoded) else { return };
    let Ok(text) = str::from_utf8(&encoded[..length]) else { return };
    out.put(hash(text.as_bytes()));
    for text in sample::intact_and_damaged(text, x) {
        let length = BASE64_URL_SAFE_NO_PAD.decode_slice(text.as_bytes(), &mut decoded);
        out.put(length.ok().map(|length| hash(&decoded[..length])));
    }
}

/// CRC-32 with sixteen tables, CRC-16 with none and CRC-64 with one.
pub fn crc(x: &Input, out: &mut Output) {
    static CRC_32: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);
    static CRC_16: Crc<u16, NoTable> = Crc::<u16, NoTable>::new(&CRC_16_ARC);
    static CRC_64: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);

    for message in [black_box(b"123456789"), &bytes::<100>(x)[..x[0] as usize % 101]] {
        out.put(CRC_32.checksum(message));
        out.put(CRC_16.checksum(message));
        out.put(CRC_64.checksum(message));
    }
}

/// Compresses up to 500 letters, then decompresses them intact and damaged.
pub fn lz4_flex(x: &Input, out: &mut Output) {
    let message = &sample::letters::<500>(x)[..500 - x[0] as usize % 400];
    let mut packed = [0; get_maximum_output_size(500)];
    let Ok(length) = compress_into(message, &mut packed) else { return };
    let packed = &mut packed[..length];
    let mut unpacked = [0; 500];
    out.put(decompress_into(packed, &mut unpacked).is_ok_and(|n| unpacked[..n] == *message));
    out.put((length, hash(packed)));

    packed[x[2] as usize % length] ^= x[3] as u8;
    out.put(decompress_into(packed, &mut unpacked).ok().map(|n| hash(&unpacked[..n])));
}
