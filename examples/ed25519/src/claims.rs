//! The signatures to verify.

use ed25519_dalek::{Signer, SigningKey};
use ed25519_kernels::{Key, SignatureBytes};
use rayon::prelude::*;

/// Tests 1 and 2 of RFC 8032, section 7.1: key, message and signature.
const RFC_8032: [[&str; 3]; 2] = [
    [
        "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
        "",
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155\
         5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    ],
    [
        "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c",
        "72",
        "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da\
         085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
    ],
];

pub struct Claim {
    pub key: Key,
    pub message: Vec<u8>,
    pub signature: SignatureBytes,
    pub is_forged: bool,
}

/// The RFC's vectors, then random claims with a key each.
pub fn generate(count: usize) -> Vec<Claim> {
    let published = RFC_8032.into_par_iter().map(|[key, message, signature]| Claim {
        key: from_hex(key).try_into().unwrap(),
        message: from_hex(message),
        signature: from_hex(signature).try_into().unwrap(),
        is_forged: false,
    });
    published.chain((RFC_8032.len()..count).into_par_iter().map(random_claim)).collect()
}

/// Three in sixteen are forged, by one flipped bit in the key, the message or the signature.
fn random_claim(index: usize) -> Claim {
    let mut random = fastrand::Rng::with_seed(index as u64);
    let signer = SigningKey::from_bytes(&[(); 32].map(|()| random.u8(..)));
    let mut message: Vec<u8> = (0..random.usize(1..=64)).map(|_| random.u8(..)).collect();
    let (mut key, mut signature) =
        (signer.verifying_key().to_bytes(), signer.sign(&message).to_bytes());
    let tampered = [&mut key[..], &mut message[..], &mut signature[..]].into_iter().nth(index % 16);
    let is_forged = tampered.is_some();
    if let Some(bytes) = tampered {
        bytes[random.usize(..bytes.len())] ^= 1 << random.u32(..8);
    }
    Claim { key, message, signature, is_forged }
}

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|i| u8::from_str_radix(&text[i..i + 2], 16).unwrap()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_cpu_accepts_exactly_the_genuine_claims() {
        let claims = super::generate(48);
        assert_eq!(claims.iter().filter(|claim| claim.is_forged).count(), 7);
        for claim in claims {
            assert_ne!(
                ed25519_kernels::is_genuine(&claim.key, &claim.message, &claim.signature),
                claim.is_forged
            );
        }
    }
}
