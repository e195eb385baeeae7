use super::encoding::{hex, put_bytes};
use super::{Input, Output, bytes};
use aes::cipher::{BlockDecrypt, BlockEncrypt, KeyInit};
use aes::{Aes128, Aes256};
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use chacha20::{ChaCha20, XChaCha20};
use core::{array, hint::black_box};

/// Encrypts FIPS 197's AES-128 block, then encrypts and decrypts one with AES-256.
pub fn aes(x: &Input, out: &mut Output) {
    let key: [u8; 16] = black_box(array::from_fn(|i| i as u8));
    let mut block = black_box(key.map(|byte| byte * 0x11)).into();
    Aes128::new(&key.into()).encrypt_block(&mut block);
    put_bytes(out, &block);

    let cipher = Aes256::new(&bytes::<32>(x).into());
    let mut block = bytes::<16>(x).into();
    cipher.encrypt_block(&mut block);
    put_bytes(out, &block);
    block.reverse();
    cipher.decrypt_block(&mut block);
    put_bytes(out, &block);
}

/// Makes RFC 8439's block, then encrypts with XChaCha20 from any position in the stream.
pub fn chacha20(x: &Input, out: &mut Output) {
    let key: [u8; 32] = black_box(array::from_fn(|i| i as u8));
    let nonce = black_box(const { hex::<12>("000000090000004a00000000") });
    let mut cipher = ChaCha20::new(&key.into(), &nonce.into());
    let mut block = [0; 64];
    cipher.seek(64);
    cipher.apply_keystream(&mut block);
    put_bytes(out, &block);

    let mut cipher = XChaCha20::new(&bytes::<32>(x).into(), &bytes::<24>(x).into());
    let mut message = bytes::<200>(x);
    cipher.seek(x[0] as u32);
    cipher.apply_keystream(&mut message[..x[1] as usize % 201]);
    put_bytes(out, &message);
}
