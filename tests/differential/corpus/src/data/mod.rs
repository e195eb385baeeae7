//! Parsers, codecs and collections.

mod codecs;
mod collections;
mod parsers;
mod sample;
mod serialization;
mod text;

use differential_case::{Input, Output, bytes, cases, hash};

cases! {
    serialization::serde_json.on(256).gives(&[1]),
    serialization::postcard.on(256).gives(&[1]),
    parsers::nom,
    parsers::httparse,
    // The precedence example of Semantic Versioning 2.0.0.
    parsers::semver.on(256).gives(&[1]),
    // RFC 3339's example, as a Unix time.
    parsers::chrono.gives(&[851042397]),
    // RFC 4648, section 10.
    codecs::base64.gives(&[const { u64::from_be_bytes(*b"Zm9vYmFy") }]),
    // Each algorithm's check value.
    codecs::crc.gives(&[0xcbf43926, 0xbb3d, 0x995dc9bbdf1939fa]),
    codecs::lz4_flex.on(256).gives(&[1]),
    text::memchr,
    text::ryu,
    text::unicode_segmentation,
    collections::hashbrown.on(256),
    collections::itertools.on(256),
    collections::smallvec.on(256),
    collections::heapless,
    collections::bitvec,
}
