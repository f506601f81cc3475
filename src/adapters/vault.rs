//! Encryption of personal data at rest, and the hashes by which keys are stored.

use ring::{
    aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    digest, hmac,
};

pub struct Vault {
    cipher: LessSafeKey,
    mac: hmac::Key,
}

impl Vault {
    pub fn new(key: &[u8]) -> Self {
        let root = hmac::Key::new(hmac::HMAC_SHA256, key);
        let cipher = UnboundKey::new(&CHACHA20_POLY1305, hmac::sign(&root, b"seal").as_ref());
        Self {
            cipher: LessSafeKey::new(cipher.expect("SHA-256 gives a 32-byte key")),
            mac: hmac::Key::new(hmac::HMAC_SHA256, hmac::sign(&root, b"fingerprint").as_ref()),
        }
    }

    /// Ciphertext, tag, then the random nonce.
    pub fn seal(&self, mut text: Vec<u8>) -> Vec<u8> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        self.cipher
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut text)
            .expect("the text is far below the cipher's limit");
        text.extend(nonce);
        text
    }

    /// `None` under another key, or if the bytes were changed.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (text, nonce) = sealed.split_last_chunk::<NONCE_LEN>()?;
        let mut text = text.to_vec();
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let length = self.cipher.open_in_place(nonce, Aad::empty(), &mut text).ok()?.len();
        text.truncate(length);
        Some(text)
    }

    /// Keyed, because an id number could be guessed from a plain hash.
    pub fn fingerprint(&self, content: &[u8]) -> Vec<u8> {
        hmac::sign(&self.mac, content).as_ref()[..16].to_vec()
    }

    /// For an index, whose hits are checked.
    pub fn short_fingerprint(&self, content: &[u8]) -> i64 {
        self.fingerprint(content).iter().take(8).fold(0, |hash, byte| hash << 8 | i64::from(*byte))
    }
}

/// Keys are compared by their hashes, so timing tells nothing about them.
pub fn key_hash(key: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, key.as_bytes()))
}
