//! Gives each loaded module its own copy of the statics that kernels change, starting from their first values.
//!
//! A plain `static` carries no attribute of ours, so it is found in the program's own symbol table. The host has
//! one place for it, into which a module's copy is swapped for the length of a launch.

use cuda_std::executor::{self, Statics};
use object::{
    Object, ObjectSection, ObjectSymbol, ReadCache, RelocationTarget, SymbolKind,
    read::elf::ElfFile64,
};
use std::{
    collections::BTreeMap,
    ffi::{CStr, OsStr, c_int, c_void},
    fs::File,
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    ptr, slice,
    sync::LazyLock,
};

type Bytes = Vec<MaybeUninit<u8>>;

/// Other values for some statics, by their addresses.
#[derive(Clone, Default)]
pub(super) struct Copies(BTreeMap<usize, Bytes>);

impl Copies {
    /// # Safety
    /// Each is a static that can be written and may hold those bytes. Nothing else uses it at any [`Self::swap`].
    pub unsafe fn of(copies: BTreeMap<usize, Bytes>) -> Self {
        Self(copies)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn swap(&mut self) {
        for (&address, copy) in &mut self.0 {
            let own = ptr::with_exposed_provenance_mut(address);
            // SAFETY: see `of`.
            unsafe { ptr::swap_nonoverlapping(own, copy.as_mut_ptr(), copy.len()) }
        }
    }
}

fn is_among(path: &str, statics: Statics) -> bool {
    let parts = || path.trim_start_matches('<').split("::");
    let is_in_crate_of = |module: &str| parts().next() == module.split("::").next();
    match statics {
        Statics::Listed(paths) => paths.contains(&path),
        Statics::OfCrate(module) => {
            is_in_crate_of(module) && !parts().any(|part| matches!(part, "test" | "tests"))
        }
        Statics::Named(module, names) => {
            is_in_crate_of(module) && parts().last().is_some_and(|name| names.contains(&name))
        }
    }
}

/// One module's copies.
#[derive(Default)]
pub struct ModuleStatics(pub(super) Copies);

impl ModuleStatics {
    /// Adds those that it has no copy of yet. It fails if some are listed and the program has no symbols.
    pub fn include(&mut self, wanted: Statics) -> Result<(), String> {
        static WRITABLE: LazyLock<Result<Vec<Static>, String>> = LazyLock::new(writable_statics);
        if let Statics::Listed([]) | Statics::Named(_, []) = wanted {
            return Ok(());
        }
        let all = match (&*WRITABLE, wanted) {
            (Ok(all), _) => all,
            (Err(reason), Statics::Listed([first, ..])) => {
                return Err(format!(
                    "the CPU executor cannot find the static `{first}` in this program: {reason}\n\
                     help: keep the program's symbols, with `strip = \"debuginfo\"`"
                ));
            }
            (Err(_), _) => return Ok(()),
        };
        let placed = executor::placed_statics();
        for found in all.iter().filter(|found| is_among(&found.path, wanted)) {
            if !placed.iter().any(|placed| placed.address == found.address) {
                self.0.0.entry(found.address).or_insert_with(|| found.first_value.clone());
            }
        }
        Ok(())
    }
}

struct Static {
    path: String,
    address: usize,
    first_value: Bytes,
}

fn writable_statics() -> Result<Vec<Static>, String> {
    /// A larger one is a host's arena, sooner than a kernel's state.
    const LARGEST: u64 = 1 << 30;
    let (path, bias) = this_object().ok_or("the loader does not know its file")?;
    let cache = ReadCache::new(File::open(path).map_err(|error| error.to_string())?);
    let file =
        ElfFile64::<object::Endianness, _>::parse(&cache).map_err(|error| error.to_string())?;
    if file.symbols().next().is_none() {
        return Err("it has been stripped".into());
    }
    let relocations = relocations(&file, bias);
    let read = |symbol: object::read::elf::ElfSymbol64<_, _>| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let (start, size) = (symbol.address(), symbol.size());
        let is_writable = matches!(section.name().ok()?, ".data" | ".bss");
        (is_writable && symbol.kind() == SymbolKind::Data && size <= LARGEST).then_some(())?;
        let name = symbol.name().ok()?;
        let path = format!("{:#}", rustc_demangle::demangle(name));
        let mut bytes = match section.file_range() {
            Some(_) => section.data_range(start, size).ok()??.to_vec(),
            None => vec![0; size as usize],
        };
        for (&place, &target) in relocations.range(start..start + size) {
            let word = bytes[(place - start) as usize..].first_chunk_mut()?;
            *word = target
                .unwrap_or_else(|| u64::from_ne_bytes(*word).wrapping_add(bias))
                .to_ne_bytes();
        }
        let first_value = bytes.into_iter().map(MaybeUninit::new).collect();
        // The optimiser may split a static in parts, which it names with suffixes.
        let path = path.split_once('.').map_or(path.clone(), |(whole, _)| whole.into());
        Some(Static { path, address: start.wrapping_add(bias) as usize, first_value })
    };
    Ok(file.symbols().filter_map(read).collect())
}

type Program<'a> = ElfFile64<'a, object::Endianness, &'a ReadCache<File>>;

/// The program or shared library that this code is in, and what the loader added to each address in that file.
fn this_object() -> Option<(PathBuf, u64)> {
    unsafe extern "C" fn visit(
        object: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a description with a name and that many segments, and our own argument.
        let (bias, name, segments, found) = unsafe {
            let object = &*object;
            let segments = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            (object.dlpi_addr, CStr::from_ptr(object.dlpi_name), segments, &mut *found.cast())
        };
        let here = (visit as *const () as u64).wrapping_sub(bias);
        let is_ours = segments.iter().any(|segment| {
            segment.p_type == libc::PT_LOAD && here.wrapping_sub(segment.p_vaddr) < segment.p_memsz
        });
        if is_ours {
            // The program has no name there.
            let name = if name.is_empty() { c"/proc/self/exe" } else { name };
            *found = Some((PathBuf::from(OsStr::from_bytes(name.to_bytes())), bias));
        }
        is_ours.into()
    }
    let mut found = None::<(PathBuf, u64)>;
    // SAFETY: `visit` takes its argument for this type.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

/// Each pointer that the loader wrote, by its address in the file. `None` is the file's own word plus the bias.
fn relocations(file: &Program, bias: u64) -> BTreeMap<u64, Option<u64>> {
    let explicit = file.dynamic_relocations().into_iter().flatten().map(|(place, relocation)| {
        let target = match relocation.target() {
            RelocationTarget::Absolute => bias.wrapping_add_signed(relocation.addend()),
            // SAFETY: the loader wrote this word of the program, with an address in another library.
            _ => unsafe {
                ptr::with_exposed_provenance::<u64>(place.wrapping_add(bias) as usize)
                    .read_unaligned()
            },
        };
        (place, Some(target))
    });
    let packed = file.sections().filter_map(|section| {
        use object::read::elf::SectionHeader;
        section.elf_section_header().relr(file.endian(), file.data()).ok()?
    });
    explicit.chain(packed.flatten().map(|place| (place, None))).collect()
}
