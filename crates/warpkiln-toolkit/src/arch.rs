//! GPU architectures.

use crate::{CudaRelease, Environment, Error, pins::PINS, settings};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};
use warpkiln_abi::manifest::family;

macro_rules! architectures {
    ($($variant:ident = $name:literal,)*) => {
        /// The GPU architecture that PTX is written for.
        ///
        /// A plain one also runs on every later GPU. One ending in `f` runs on later GPUs of its
        /// family, and one ending in `a` on that GPU alone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum NvvmArch {
            $(#[doc = concat!("`compute_", $name, "`")] $variant,)*
        }

        impl NvvmArch {
            /// Every architecture, oldest first.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            fn short_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The `target_feature` that stands for it, such as `compute_90a`.
            pub fn target_feature(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("compute_", $name),)*
                }
            }
        }
    };
}

architectures! {
    Compute50 = "50",
    Compute52 = "52",
    Compute53 = "53",
    Compute60 = "60",
    Compute61 = "61",
    Compute62 = "62",
    Compute70 = "70",
    Compute72 = "72",
    Compute75 = "75",
    Compute80 = "80",
    Compute86 = "86",
    Compute87 = "87",
    Compute88 = "88",
    Compute89 = "89",
    Compute90 = "90",
    Compute90a = "90a",
    Compute100 = "100",
    Compute100f = "100f",
    Compute100a = "100a",
    Compute101 = "101",
    Compute101f = "101f",
    Compute101a = "101a",
    Compute103 = "103",
    Compute103f = "103f",
    Compute103a = "103a",
    Compute107 = "107",
    Compute107f = "107f",
    Compute107a = "107a",
    Compute110 = "110",
    Compute110f = "110f",
    Compute110a = "110a",
    Compute120 = "120",
    Compute120f = "120f",
    Compute120a = "120a",
    Compute121 = "121",
    Compute121f = "121f",
    Compute121a = "121a",
}

impl NvvmArch {
    /// What `WARPKILN_ARCH` names, or else the default.
    pub fn from_environment(env: &Environment) -> Result<Self, Error> {
        env.get(settings::ARCH).map_or(Ok(Self::default()), |name| name.to_string_lossy().parse())
    }

    /// The compute capability without its dot: 90 for `compute_90` and `compute_90a`.
    pub fn capability(self) -> u32 {
        let digits = self.short_name().trim_end_matches(['a', 'f']);
        digits.parse().expect("architecture names start with a number")
    }

    /// Whether this is an `a` or `f` architecture, whose PTX does not run on every later GPU.
    pub fn is_specific(self) -> bool {
        self.suffix().is_some()
    }

    /// The name that ptxas knows, such as `sm_90a`.
    pub fn sm_name(self) -> String {
        format!("sm_{}", self.short_name())
    }

    /// The architectures whose instructions this one has; device code sees each as a
    /// `target_feature`.
    pub fn features(self) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |&other| {
            let not_newer = other.capability() <= self.capability();
            let same_family = family(other.capability()) == family(self.capability());
            match other.suffix() {
                None => not_newer,
                Some('f') => not_newer && same_family && self.is_specific(),
                Some(_) => other == self,
            }
        })
    }

    /// A release that can compile for this architecture, if `release` cannot.
    pub(crate) fn needs_other_than(self, release: CudaRelease) -> Option<CudaRelease> {
        let mut groups = PINS.cuda.architectures.iter();
        let group =
            groups.find(|group| group.names.iter().any(|name| name == self.short_name()))?;
        let mut pinned = PINS.cuda.releases.keys().copied();
        pinned.find(|&other| group.are_in(other) && !group.are_in(release))
    }

    fn suffix(self) -> Option<char> {
        self.short_name().chars().last().filter(char::is_ascii_alphabetic)
    }
}

/// The names that Rust-CUDA's build scripts use.
impl NvvmArch {
    /// [`Self::capability`].
    pub fn capability_value(self) -> u32 {
        self.capability()
    }

    /// 8 for `compute_86`.
    pub fn major_version(self) -> u32 {
        self.capability() / 10
    }

    /// 6 for `compute_86`.
    pub fn minor_version(self) -> u32 {
        self.capability() % 10
    }

    /// [`Self::features`].
    pub fn all_target_features(self) -> Vec<Self> {
        self.features().collect()
    }

    /// Whether its name ends in a digit.
    pub fn is_base_variant(self) -> bool {
        !self.is_specific()
    }

    /// Whether its name ends in `f`.
    pub fn is_family_variant(self) -> bool {
        self.suffix() == Some('f')
    }

    /// Whether its name ends in `a`.
    pub fn is_architecture_variant(self) -> bool {
        self.suffix() == Some('a')
    }

    /// The same architecture without an `a` or `f`.
    pub fn base_architecture(self) -> Self {
        self.get_variants()[0]
    }

    /// Every architecture of the same capability, the plain one first.
    pub fn get_variants(self) -> Vec<Self> {
        Self::variants_for_capability(self.capability())
    }

    /// Every architecture of this [capability](Self::capability), the plain one first.
    pub fn variants_for_capability(capability: u32) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|arch| arch.capability() == capability).collect()
    }
}

impl Default for NvvmArch {
    /// The oldest architecture that every supported CUDA release has.
    fn default() -> Self {
        Self::Compute75
    }
}

impl fmt::Display for NvvmArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.target_feature())
    }
}

impl FromStr for NvvmArch {
    type Err = Error;

    /// Takes `sm_90`, `compute_90`, `sm90`, `90` and `9.0`, in either case.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase().replace(['.', '_'], "");
        let name = name.strip_prefix("sm").or(name.strip_prefix("compute")).unwrap_or(&name);
        let found = Self::ALL.iter().find(|arch| arch.short_name() == name);
        found.copied().ok_or_else(|| Error::UnknownArch(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::NvvmArch::{self, *};

    #[test]
    fn every_spelling_parses() {
        for &arch in NvvmArch::ALL {
            assert_eq!(arch.to_string().parse::<NvvmArch>().unwrap(), arch);
            assert_eq!(arch.sm_name().parse::<NvvmArch>().unwrap(), arch);
        }
        for text in ["9.0", "90", "SM_90", "sm90", " compute_90\n"] {
            assert_eq!(text.parse::<NvvmArch>().unwrap(), Compute90);
        }
    }

    #[test]
    fn an_unknown_name_lists_the_known_ones() {
        let message = "sm_91".parse::<NvvmArch>().unwrap_err().to_string();
        assert!(message.contains("`sm_91`") && message.contains("sm_90a"), "{message}");
    }

    #[test]
    fn a_name_comes_apart() {
        assert_eq!((Compute121f.major_version(), Compute121f.minor_version()), (12, 1));
        assert_eq!(Compute121f.get_variants(), [Compute121, Compute121f, Compute121a]);
        assert_eq!(Compute90a.base_architecture(), Compute90);
        let kinds = |arch: NvvmArch| {
            [arch.is_base_variant(), arch.is_family_variant(), arch.is_architecture_variant()]
        };
        assert_eq!(
            [Compute100, Compute100f, Compute100a].map(kinds),
            [[true, false, false], [false, true, false], [false, false, true]]
        );
    }

    #[test]
    fn features_accumulate() {
        let from_90 = |arch: NvvmArch| -> Vec<_> {
            arch.features().filter(|feature| feature.capability() >= 90).collect()
        };
        assert_eq!(Compute53.features().collect::<Vec<_>>(), [Compute50, Compute52, Compute53]);
        assert_eq!(from_90(Compute90a), [Compute90, Compute90a]);
        assert_eq!(from_90(Compute100), [Compute90, Compute100]);
        let family = [Compute90, Compute100, Compute101, Compute101f];
        assert_eq!(from_90(Compute101f), family);
        assert_eq!(from_90(Compute101a), [&family[..], &[Compute101a]].concat());
        assert!(
            from_90(Compute107f).contains(&Compute100f)
                && !from_90(Compute103f).contains(&Compute101f)
        );
        assert!(!from_90(Compute120f).contains(&Compute100f));
    }
}
