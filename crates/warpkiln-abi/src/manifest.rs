//! What the builder tells the host about a module, as a constant that `include_kernels!` embeds.

use crate::{Text, instance::Instance};

/// A module, and what is in it.
pub struct Manifest {
    /// The architecture of the PTX, such as `sm_75`.
    pub arch: &'static str,
    /// The PTX.
    pub ptx: &'static str,
    /// Machine code, each with its architecture.
    pub cubins: &'static [(&'static str, &'static [u8])],
    /// The kernels.
    pub kernels: &'static [Item],
    /// How the host finds those that were compiled where they are launched.
    pub instances: &'static [Instance],
    /// The `#[constant]` statics.
    pub constants: &'static [Item],
    /// The paths of the user's statics that kernels can change. On the CPU, each module gets its own copy.
    pub statics: &'static [&'static str],
    /// Each package that has a kernel, as `name@version`, with the features that it had for the GPU.
    pub features: &'static [(&'static str, &'static [&'static str])],
    /// The features that need not be the same on the host.
    pub may_differ: &'static [&'static str],
}

/// A kernel or a constant.
pub struct Item {
    /// Its [key](crate::symbols).
    pub key: &'static str,
    /// Its name in the PTX.
    pub name: &'static str,
    /// The hash of its type, as the GPU lays that out.
    pub layout: u64,
}

impl Manifest {
    /// A module with nothing in it.
    pub const EMPTY: Self = Self {
        arch: "",
        ptx: "",
        cubins: &[],
        kernels: &[],
        instances: &[],
        constants: &[],
        statics: &[],
        features: &[],
        may_differ: &[],
    };

    /// A kernel's name in the PTX.
    ///
    /// # Panics
    /// Unless the module has that very kernel. In a constant, that fails the build.
    pub const fn expect_kernel(&self, key: &str, layout: u64) -> &'static str {
        match find(self.kernels, key) {
            Some(item) if item.layout == layout => item.name,
            Some(_) => panic!(
                "this kernel's parameters are laid out differently on the host and on the GPU, or only one side \
                 calls it `unsafe`; look for a `cfg` that only one side has. If the two have different compilers, \
                 an enum with fields may need a `repr` such as `#[repr(u8)]`, and an `Option` such an enum in its place"
            ),
            None => panic!(
                "{}",
                Text::new(&[
                    "this kernel is not in the embedded module: ",
                    key,
                    "\nhelp: if it is in a library, the kernel crate must depend on that and `pub use` it"
                ])
                .as_str()
            ),
        }
    }

    /// Panics if `package` is in the module, with other features than it has on the host.
    pub const fn expect_features(&self, package: &str, on_host: &[&str]) {
        let mut packages = self.features;
        while let [(own, on_gpu), rest @ ..] = packages {
            if are_equal(own, package) {
                self.expect_among(package, on_host, on_gpu, "the host but not on the GPU");
                self.expect_among(package, on_gpu, on_host, "the GPU but not on the host");
            }
            packages = rest;
        }
    }

    const fn expect_among(
        &self,
        package: &str,
        mut features: &[&str],
        others: &[&str],
        side: &str,
    ) {
        while let [feature, rest @ ..] = features {
            if !contains(others, feature) && !contains(self.may_differ, feature) {
                let help = "\nhelp: turn it on or off in the dependency line of the package that embeds the \
                    kernels, or through a feature of that package; cargo does not tell a build script when it \
                    changes in any other way";
                let text = ["the feature `", feature, "` of ", package, " is on for ", side, help];
                panic!("{}", Text::new(&text).as_str());
            }
            features = rest;
        }
    }
}

/// The family of a compute capability such as 103: the GPUs that run each other's `f` code and machine code. It
/// is the major version, but 101 is 110 under an earlier name.
pub const fn family(capability: u32) -> u32 {
    if capability == 101 { 11 } else { capability / 10 }
}

/// The item with that key.
pub const fn find<'a>(mut items: &'a [Item], key: &str) -> Option<&'a Item> {
    while let [item, rest @ ..] = items {
        if are_equal(item.key, key) {
            return Some(item);
        }
        items = rest;
    }
    None
}

const fn contains(mut names: &[&str], wanted: &str) -> bool {
    while let [name, rest @ ..] = names {
        if are_equal(name, wanted) {
            return true;
        }
        names = rest;
    }
    false
}

/// From the end, where keys differ, since rustc limits the steps that a constant may take.
const fn are_equal(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([before_x @ .., x], [before_y @ .., y]) = (a, b) {
        if *x != *y {
            return false;
        }
        (a, b) = (before_x, before_y);
    }
    a.is_empty() && b.is_empty()
}
