//! Both major versions of ed25519-dalek go through the same steps.

use super::encoding::{hex, put_bytes};
use super::{Input, Output, bytes};
use core::hint::black_box;

type Key = [u8; 32];
type Signature = [u8; 64];

/// The three vectors and a fresh signature pass; a changed key, message and signature fail.
pub const VERDICTS: &[u64] = &[1, 1, 1, 1, 0, 0, 0];

/// Tests 1 to 3 of RFC 8032, section 7.1.
static VECTORS: [(Key, &[u8], Signature); 3] = [
    (
        hex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"),
        &[],
        hex("e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155\
             5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"),
    ),
    (
        hex("3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"),
        &[0x72],
        hex("92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da\
             085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00"),
    ),
    (
        hex("fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025"),
        &[0xaf, 0x82],
        hex("6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac\
             18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a"),
    ),
];

/// Verifies RFC 8032's vectors, signs, and rejects flipped bits, with version 1.
pub fn ed25519_dalek_1(x: &Input, out: &mut Output) {
    use ed25519_dalek_1::{ExpandedSecretKey, PublicKey, SecretKey, Verifier};

    let secret = SecretKey::from_bytes(&bytes::<32>(x)).expect("any 32 bytes are a secret key");
    let key = PublicKey::from(&secret);
    let sign = |message: &[u8]| ExpandedSecretKey::from(&secret).sign(message, &key).to_bytes();
    exercise(x, out, key.to_bytes(), sign, |key, message, signature| {
        PublicKey::from_bytes(key)
            .and_then(|key| key.verify(message, &signature.as_slice().try_into()?))
            .is_ok()
    });
}

/// Verifies RFC 8032's vectors, signs, and rejects flipped bits, with version 2.
pub fn ed25519_dalek_2(x: &Input, out: &mut Output) {
    use ed25519_dalek::{Signer, SigningKey, Verifier, VerifyingKey};

    let secret = SigningKey::from_bytes(&bytes(x));
    let sign = |message: &[u8]| secret.sign(message).to_bytes();
    exercise(x, out, secret.verifying_key().to_bytes(), sign, |key, message, signature| {
        VerifyingKey::from_bytes(key).and_then(|key| key.verify(message, &signature.into())).is_ok()
    });
}

fn exercise(
    x: &Input,
    out: &mut Output,
    key: Key,
    sign: impl Fn(&[u8]) -> Signature,
    verify: impl Fn(&Key, &[u8], &Signature) -> bool,
) {
    for (key, message, signature) in black_box(&VECTORS) {
        out.put(verify(key, message, signature));
    }

    let message = bytes::<100>(x);
    let signature = sign(&message);
    for (key, message, signature) in [
        (key, message, signature),
        (flip(key, x[0]), message, signature),
        (key, flip(message, x[1]), signature),
        (key, message, flip(signature, x[2])),
    ] {
        out.put(verify(&key, &message, &signature));
    }
    put_bytes(out, &key);
    put_bytes(out, &signature);
}

fn flip<const N: usize>(mut bytes: [u8; N], bit: u64) -> [u8; N] {
    bytes[bit as usize / 8 % N] ^= 1 << (bit % 8);
    bytes
}
