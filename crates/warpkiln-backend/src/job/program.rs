//! A whole crate of a host program, of which only the kernel instances are wanted.

use serde::{Deserialize, Serialize};
use std::{
    hash::{Hash, Hasher},
    path::PathBuf,
};
use warpkiln_abi::instance::{Kind, Piece};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Program {
    /// The crate's own name.
    pub name: String,
    /// The rlibs that it uses, each before those that it uses itself.
    pub libraries: Vec<PathBuf>,
    pub instances: Vec<Instance>,
    /// The [fingerprint](super::Contents::fingerprint) of a module that the caller has already. With the same, the
    /// job stops after linking.
    pub known: Option<u64>,
}

/// See [`warpkiln_abi::instance`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// Its symbol in the bitcode.
    pub anchor: String,
    /// The kernel's in the PTX.
    pub name: String,
    closures: Vec<Vec<Stored>>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Stored(usize, usize, #[serde(with = "StoredKind")] Kind);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
enum StoredKind {
    Value { size: usize, align: usize },
    Buffer,
    View,
    Writable,
}

/// The anchor's symbol changes with the host's code, and only says where in the input the instance is.
impl Hash for Instance {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, &self.closures).hash(hasher)
    }
}

impl Instance {
    pub fn new(anchor: String, name: String, closures: &[Vec<Piece>]) -> Self {
        let stored = |piece: &Piece| Stored(piece.parent, piece.offset, piece.kind);
        Self {
            anchor,
            name,
            closures: closures.iter().map(|own| own.iter().map(stored).collect()).collect(),
        }
    }

    /// The pieces of each closure among its parameters.
    pub fn closures(&self) -> Vec<Vec<Piece>> {
        let piece = |&Stored(parent, offset, kind): &Stored| Piece { parent, offset, kind };
        self.closures.iter().map(|own| own.iter().map(piece).collect()).collect()
    }
}
