use super::{
    LAST_ERROR, Space, Type, TypeKind, Value, c_string, context, copy_bytes, copy_text,
    ffi::*,
    liveness::{self, Lifespan},
    take_message,
};
use std::{
    ffi::{CStr, c_char},
    fmt,
    iter::successors,
    mem::ManuallyDrop,
    ptr,
};

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";

/// An owned LLVM module.
pub struct Module(RawModule);

impl Module {
    pub fn empty() -> Self {
        // SAFETY: both arguments are C strings.
        unsafe {
            let module = LLVMModuleCreateWithNameInContext(c"warpkiln".as_ptr(), context());
            LLVMSetTarget(module, TRIPLE.as_ptr());
            Self(module)
        }
    }

    /// An empty module with the same data layout.
    pub fn empty_like(other: &Module) -> Self {
        let module = Self::empty();
        LLVMSetModuleDataLayout(module.0, other.layout());
        module
    }

    /// Reads bitcode, leaving function bodies unread until they are linked into another module.
    pub fn read_lazily(bitcode: &[u8]) -> Result<Self, String> {
        let mut module = None;
        // SAFETY: the buffer is a copy of the slice, and the module takes it over.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bitcode.as_ptr().cast(),
                bitcode.len(),
                c"bitcode".as_ptr(),
            );
            LLVMGetBitcodeModuleInContext2(context(), buffer, &mut module);
        }
        module.map(Self).ok_or_else(|| LAST_ERROR.take())
    }

    pub fn link(&mut self, other: Module) -> Result<(), String> {
        // SAFETY: LLVM destroys `other`, so it must not be dropped here too.
        let failed = unsafe { LLVMLinkModules2(self.0, ManuallyDrop::new(other).0) };
        liveness::sweep(Lifespan::Module);
        if failed == 0 { Ok(()) } else { Err(LAST_ERROR.take()) }
    }

    /// Runs a pipeline in the syntax of `opt -passes`, with a GPU's cost model.
    pub fn run_passes(&mut self, pipeline: &str) {
        with_passes(pipeline, |passes, machine, options| {
            // SAFETY: `with_passes` gives a C string and live handles.
            unsafe { LLVMRunPasses(self.0, passes, Some(machine), options) }
        });
        liveness::sweep(Lifespan::Module);
    }

    /// Likewise with no cost model, for passes that LLVM would skip on a GPU.
    pub fn run_passes_for_no_target(&mut self, pipeline: &str) {
        with_passes(pipeline, |passes, _, options| {
            // SAFETY: `with_passes` gives a C string and live handles.
            unsafe { LLVMRunPasses(self.0, passes, None, options) }
        });
        liveness::sweep(Lifespan::Module);
    }

    /// Like [`Self::run_passes`], for passes that change only the function that they run on.
    pub fn run_passes_on(&self, functions: impl IntoIterator<Item = Value>, pipeline: &str) {
        with_passes(pipeline, |passes, machine, options| {
            functions.into_iter().find_map(|function| {
                assert!(function.is_function());
                let (blocks, instructions) = (function.blocks(), function.instructions());
                // SAFETY: a function, and `with_passes` gives a C string and live handles.
                let error = unsafe { LLVMRunPassesOnFunction(function, passes, machine, options) };
                blocks.into_iter().for_each(super::Block::mark_erased);
                instructions.into_iter().for_each(Value::mark_erased);
                liveness::sweep(Lifespan::Expression);
                error
            })
        });
    }

    pub fn verify(&self) -> Result<(), String> {
        const RETURN_STATUS: u32 = 2;
        let mut message = ptr::null_mut();
        // SAFETY: LLVM stores a fresh message through the out-pointer.
        let (failed, text) = unsafe {
            (LLVMVerifyModule(self.0, RETURN_STATUS, &mut message), take_message(message))
        };
        if failed == 0 { Ok(()) } else { Err(text) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let buffer = LLVMWriteBitcodeToMemoryBuffer(self.0);
        // SAFETY: the buffer is ours, and is copied before it is freed.
        unsafe {
            let bytes = copy_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    /// What `global_asm!` gave.
    pub fn inline_asm(&self) -> String {
        // SAFETY: LLVM returns the text and its length.
        unsafe { copy_text(|length| LLVMGetModuleInlineAsm(self.0, length)) }
    }

    pub fn functions(&self) -> Vec<Value> {
        successors(LLVMGetFirstFunction(self.0), |&function| LLVMGetNextFunction(function))
            .collect()
    }

    pub fn variables(&self) -> Vec<Value> {
        successors(LLVMGetFirstGlobal(self.0), |&variable| LLVMGetNextGlobal(variable)).collect()
    }

    /// The functions and variables that have a definition here.
    pub fn definitions(&self) -> Vec<Value> {
        let globals = self.functions().into_iter().chain(self.variables());
        globals.filter(|global| !global.is_declaration()).collect()
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        // SAFETY: the pointer and length come from one string.
        unsafe { LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// Adds a function, under a changed name if `name` is taken.
    pub fn add_function(&self, name: &str, ty: Type) -> Value {
        assert!(matches!(ty.kind(), TypeKind::Function { .. }));
        // SAFETY: the name is a C string that LLVM copies.
        unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty) }
    }

    /// The external function `name`. A private namesake is not it, and is renamed.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        match self.function(name) {
            Some(found) if found.is_local() => found.set_name(&format!("{name}.local")),
            Some(found) => return found,
            None => {}
        }
        self.add_function(name, ty)
    }

    pub fn add_variable(&self, ty: Type, space: Space) -> Value {
        // SAFETY: the name is a C string.
        unsafe { LLVMAddGlobalInAddressSpace(self.0, ty, c"".as_ptr(), space as u32) }
    }

    /// A private variable that holds these bytes, and that nothing writes.
    pub fn add_data(&self, bytes: &[u8]) -> Value {
        let value = Value::bytes(bytes);
        let variable = self.add_variable(value.ty(), Space::Generic);
        variable.set_initializer(value);
        variable.set_immutable(true);
        variable.set_linkage(super::Linkage::Private);
        variable
    }

    /// The direct calls to the function `name`, if there is one.
    pub fn calls_of(&self, name: &str) -> Vec<Value> {
        self.function(name).map(Value::calls).unwrap_or_default()
    }

    pub fn size_of(&self, ty: Type) -> u64 {
        LLVMABISizeOfType(self.layout(), ty)
    }

    /// A variable's stated alignment, or else its type's.
    pub fn alignment_of(&self, variable: Value) -> u32 {
        match variable.alignment() {
            0 => LLVMABIAlignmentOfType(self.layout(), variable.value_type()),
            stated => stated,
        }
    }

    /// The offset in bytes of a field or an element.
    pub fn offset_of(&self, ty: Type, index: i64) -> i64 {
        match ty.kind() {
            TypeKind::Struct { fields, .. } => {
                assert!((index as usize) < fields.len());
                LLVMOffsetOfElement(self.layout(), ty, index as u32) as i64
            }
            _ => index.wrapping_mul(self.size_of(ty.member(0)) as i64),
        }
    }

    fn layout(&self) -> DataLayout {
        LLVMGetModuleDataLayout(self.0)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours alone.
        unsafe { LLVMDisposeModule(self.0) };
        liveness::sweep(Lifespan::Module);
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the text is a fresh LLVM message.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.0)) })
    }
}

fn with_passes(
    pipeline: &str,
    run: impl FnOnce(*const c_char, TargetMachine, PassOptions) -> Option<PassError>,
) {
    thread_local! {
        /// Like the context, it is never freed. Making one costs more than running a short pipeline.
        static MACHINE: TargetMachine = new_target_machine();
    }
    let options = LLVMCreatePassBuilderOptions();
    let error = MACHINE.with(|&machine| run(c_string(pipeline).as_ptr(), machine, options));
    // SAFETY: that was their last use.
    unsafe { LLVMDisposePassBuilderOptions(options) };
    if let Some(message) = error.map(LLVMGetErrorMessage) {
        // SAFETY: a C string, copied before it is freed.
        let text = unsafe {
            let text = CStr::from_ptr(message).to_owned();
            LLVMDisposeErrorMessage(message);
            text
        };
        panic!("LLVM refuses the pipeline `{pipeline}`: {text:?}");
    }
}

fn new_target_machine() -> TargetMachine {
    const AGGRESSIVE: u32 = 3;
    let mut target = None;
    // SAFETY: every string is a C string, and the out-pointer is to a local.
    unsafe {
        LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, ptr::null_mut());
        let target = target.expect("`llvm::load` registered NVPTX");
        LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            c"sm_75".as_ptr(),
            c"".as_ptr(),
            AGGRESSIVE,
            0,
            0,
        )
    }
}
