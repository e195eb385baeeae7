use super::encoding::{hex, put_bytes};
use super::{Input, Output, bytes};
use core::hint::black_box;
use curve25519_dalek::{MontgomeryPoint, RistrettoPoint, Scalar, edwards::CompressedEdwardsY};
use k256::ecdsa::signature::{Signer, Verifier};
use k256::ecdsa::{Signature, SigningKey};
use k256::elliptic_curve::{ops::Reduce, sec1::ToEncodedPoint};
use k256::{NonZeroScalar, PublicKey, U256};

/// X25519, scalar inversion, Ristretto multiplication and Edwards decompression.
pub fn curve25519_dalek(x: &Input, out: &mut Output) {
    const ALICE: [u8; 32] = hex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a");
    let public = MontgomeryPoint::mul_base_clamped(black_box(ALICE));
    put_bytes(out, public.as_bytes());
    put_bytes(out, public.mul_clamped(bytes(x)).as_bytes());

    let scalar = Scalar::from_bytes_mod_order_wide(&bytes(x));
    put_bytes(out, scalar.invert().as_bytes());
    put_bytes(out, (RistrettoPoint::from_uniform_bytes(&bytes(x)) * scalar).compress().as_bytes());
    if let Some(point) = CompressedEdwardsY(bytes(x)).decompress() {
        put_bytes(out, point.mul_by_cofactor().compress().as_bytes());
    }
}

/// The compressed secp256k1 public keys of the secret 1 and of a secret from the input.
pub fn k256(x: &Input, out: &mut Output) {
    for secret in [secret_scalar(black_box(U256::ONE)), secret_scalar(U256::from_words(*x))] {
        put_bytes(out, PublicKey::from_secret_scalar(&secret).to_encoded_point(true).as_bytes());
    }
}

/// Signs with deterministic ECDSA, then verifies the message and one with a flipped bit.
pub fn k256_ecdsa(x: &Input, out: &mut Output) {
    let key = SigningKey::from(secret_scalar(U256::from_words(*x)));
    let mut message = bytes::<32>(x);
    let Ok::<Signature, _>(signature) = key.try_sign(&message) else { return };
    out.put(key.verifying_key().verify(&message, &signature).is_ok());
    message[x[0] as usize / 8 % 32] ^= 1 << (x[0] % 8);
    out.put(key.verifying_key().verify(&message, &signature).is_ok());
    put_bytes(out, &signature.to_bytes());
}

/// Reduces a number to a valid secret, with 1 standing in for 0.
fn secret_scalar(number: U256) -> NonZeroScalar {
    Option::from(NonZeroScalar::new(k256::Scalar::reduce(number)))
        .unwrap_or_else(|| NonZeroScalar::new(k256::Scalar::ONE).unwrap())
}
