//! Hashes, ciphers, curves and signatures.

mod ciphers;
mod curves;
mod ed25519;
mod encoding;
mod hashes;

use differential_case::{Input, Output, bytes, cases};

cases! {
    // FIPS 180-4's examples for "abc": SHA-512, then SHA-256.
    hashes::sha2.gives(&[
        0xddaf35a193617aba, 0xcc417349ae204131, 0x12e6fa4e89a97ea2, 0x0a9eeee64b55d39a,
        0x2192992a274fc1a8, 0x36ba3c23a3feebbd, 0x454d4423643ce80e, 0x2a9ac94fa54ca49f,
        0xba7816bf8f01cfea, 0x414140de5dae2223, 0xb00361a396177a9c, 0xb410ff61f20015ad,
    ]),
    // The BLAKE3 test vector for no bytes.
    hashes::blake3.on(256).gives(&[
        0xaf1349b9f5f9a1a6, 0xa0404dea36dcc949, 0x9bcb25c9adc112b7, 0xcc9a93cae41f3262,
    ]),
    // FIPS 197, appendix C.1.
    ciphers::aes.gives(&[0x69c4e0d86a7b0430, 0xd8cdb78070b4c55a]),
    // RFC 8439, section 2.3.2.
    ciphers::chacha20.gives(&[
        0x10f1e7e4d13b5915, 0x500fdd1fa32071c4, 0xc7d1f4c733c06803, 0x0422aa9ac3d46c4e,
        0xd2826446079faa09, 0x14c2d705d98b02a2, 0xb5129cd1de164eb9, 0xcbd083e8a2503c4e,
    ]),
    // Alice's public key in RFC 7748, section 6.1.
    curves::curve25519_dalek.on(256).gives(&[
        0x8520f0098930a754, 0x748b7ddcb43ef75a, 0x0dbf3a0d26381af4, 0xeba4a98eaa9b4e6a,
    ]),
    // SEC 2's generator, compressed.
    curves::k256.on(256).gives(&[
        0x0279be667ef9dcbb, 0xac55a06295ce870b, 0x07029bfcdb2dce28, 0xd959f2815b16f817, 0x98,
    ]),
    curves::k256_ecdsa.on(256).gives(&[1, 0]),
    ed25519::ed25519_dalek_1.on(256).gives(ed25519::VERDICTS),
    ed25519::ed25519_dalek_2.on(256).gives(ed25519::VERDICTS),
}
