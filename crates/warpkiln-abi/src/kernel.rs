//! What `#[kernel]` tells the back end about a kernel: its launch bounds, and how each parameter is passed.

use crate::VERSION;

/// A static of 64-bit words, which the back end reads with [`parse`].
#[repr(C)]
pub struct Descriptor<const N: usize> {
    /// The first word in every version.
    version: u64,
    bounds: Bounds,
    params: [Param; N],
}

impl<const N: usize> Descriptor<N> {
    /// Of this crate's version.
    pub const fn new(bounds: Bounds, params: [Param; N]) -> Self {
        Self { version: VERSION, bounds, params }
    }
}

/// The words of a descriptor for a kernel with no bounds whose one parameter is a pointer. With them a crate
/// can have a kernel without the macros.
pub const ONE_POINTER: [u64; 15] =
    [VERSION, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, Class::Pointer as u64, 8, 8];

/// Reads a [`Descriptor`]. `None` unless it is a whole one of this version.
pub fn parse(words: &[u64]) -> Option<(Bounds, impl Iterator<Item = Param>)> {
    use Class::*;
    const CLASSES: [Class; 7] = [Bytes, Integer, Float, Pointer, Slice, GridConstant, Closure];
    let (&[VERSION, max_threads, min_blocks, max_registers, x, y, z, i, j, k, fma, layout], rest) =
        words.split_first_chunk()?
    else {
        return None;
    };
    let (block, cluster) = ([x, y, z], [i, j, k]);
    let bounds = Bounds { max_threads, min_blocks, max_registers, block, cluster, fma, layout };
    let (rows, []) = rest.as_chunks::<3>() else { return None };
    let param =
        |&[class, size, align]: &[u64; 3]| Param { class: CLASSES[class as usize], size, align };
    rows.iter().all(|row| row[0] < CLASSES.len() as u64).then(|| (bounds, rows.iter().map(param)))
}

/// How one parameter is passed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Param {
    /// Its kind.
    pub class: Class,
    /// In bytes.
    pub size: u64,
    /// In bytes.
    pub align: u64,
}

/// What a parameter becomes in PTX.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Class {
    /// An aligned array of bytes.
    Bytes,
    /// An integer of its size.
    Integer,
    /// A float of its size.
    Float,
    /// An address.
    Pointer,
    /// An address, then one length or more.
    Slice,
    /// A reference to a value that is passed whole. The size and the alignment are the value's.
    GridConstant,
    /// A closure, whose [pieces](crate::instance::Piece) the builder lists.
    Closure,
}

/// `#[kernel]`'s arguments, with 0 for those not given.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bounds {
    /// The most threads that a block may have.
    pub max_threads: u64,
    /// How many blocks must fit on a multiprocessor.
    pub min_blocks: u64,
    /// The most registers that a thread may have.
    pub max_registers: u64,
    /// The one shape that a block may have.
    pub block: [u64; 3],
    /// The shape of a cluster.
    pub cluster: [u64; 3],
    /// 1 if multiplies may be fused with adds.
    pub fma: u64,
    /// A hash of the kernel's type and of the bounds. The host compares the GPU's with its own.
    pub layout: u64,
}

#[allow(missing_docs, reason = "each checks and sets the field of its name")]
impl Bounds {
    pub const NONE: Self = Self {
        max_threads: 0,
        min_blocks: 0,
        max_registers: 0,
        block: [0; 3],
        cluster: [0; 3],
        fma: 0,
        layout: 0,
    };

    #[track_caller]
    pub const fn max_threads(self, max_threads: u64) -> Self {
        assert!(matches!(max_threads, 1..=1024), "`max_threads` must be from 1 to 1024");
        Self { max_threads, ..self }
    }

    #[track_caller]
    pub const fn min_blocks(self, min_blocks: u64) -> Self {
        assert!(matches!(min_blocks, 1..=32), "`min_blocks` must be from 1 to 32");
        Self { min_blocks, ..self }
    }

    #[track_caller]
    pub const fn max_registers(self, max_registers: u64) -> Self {
        assert!(matches!(max_registers, 24..=255), "`max_registers` must be from 24 to 255");
        Self { max_registers, ..self }
    }

    #[track_caller]
    pub const fn block(self, block: [u64; 3]) -> Self {
        assert!(
            matches!(volume(block), 1..=1024) && block[2] <= 64,
            "a `block` must have from 1 to 1024 threads, and at most 64 along z"
        );
        Self { block, ..self }
    }

    #[track_caller]
    pub const fn cluster(self, cluster: [u64; 3]) -> Self {
        assert!(matches!(volume(cluster), 1..=16), "a `cluster` must have from 1 to 16 blocks");
        Self { cluster, ..self }
    }

    pub const fn fma(self) -> Self {
        Self { fma: 1, ..self }
    }

    /// Panics if the arguments contradict each other.
    #[track_caller]
    pub const fn checked(self) -> Self {
        let (has_most, has_exact) = (self.max_threads != 0, self.block[0] != 0);
        assert!(!(has_most && has_exact), "`block` already sets `max_threads`; remove one");
        assert!(
            self.min_blocks == 0 || has_most || has_exact,
            "`min_blocks` means nothing without a block's size; add `max_threads` or `block`"
        );
        self
    }
}

const fn volume([x, y, z]: [u64; 3]) -> u64 {
    x.saturating_mul(y).saturating_mul(z)
}

#[test]
fn a_descriptor_reads_back_only_in_its_own_version() {
    let param = Param { class: Class::Slice, size: 16, align: 8 };
    let descriptor = Descriptor::new(Bounds::NONE.block([8, 4, 2]).fma(), [param]);
    // SAFETY: it is `repr(C)`, and all of it is 64-bit words.
    let mut words: [u64; ONE_POINTER.len()] = unsafe { core::mem::transmute(descriptor) };
    let (bounds, params) = parse(&words).unwrap();
    assert_eq!((bounds.block, bounds.fma, bounds.cluster), ([8, 4, 2], 1, [0; 3]));
    assert!(params.map(|param| (param.class as u64, param.size)).eq([(Class::Slice as u64, 16)]));
    assert!(parse(&words[..words.len() - 1]).is_none());
    words[0] += 1;
    assert!(parse(&words).is_none());
}

/// The sizes of one launch.
#[derive(Clone, Copy)]
pub struct Shape {
    /// In blocks.
    pub grid: [u32; 3],
    /// In threads.
    pub block: [u32; 3],
    /// In blocks. All ones for a launch without clusters.
    pub cluster: [u32; 3],
    /// Each block's dynamic shared memory.
    pub shared_bytes: u32,
    /// Whether all blocks run at once.
    pub is_cooperative: bool,
}
