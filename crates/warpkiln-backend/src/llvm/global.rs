//! Functions, variables and attributes.

use super::{Block, Linkage, Opcode, Type, Value, ValueKind, context, ffi::*};
use std::{
    ffi::{CStr, c_void},
    iter::successors,
    ptr::NonNull,
};

const C_CONVENTION: u32 = 0;
const PTX_KERNEL_CONVENTION: u32 = 71;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Attribute(NonNull<c_void>);

/// Where on a function or a call an attribute sits.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Result,
    Param(usize),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Param(index) => index as u32 + 1,
        }
    }
}

impl Attribute {
    pub fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    pub fn number(name: &str, value: u64) -> Self {
        LLVMCreateEnumAttribute(context(), attribute_kind(name), value)
    }

    pub fn by_value(ty: Type) -> Self {
        LLVMCreateTypeAttribute(context(), attribute_kind("byval"), ty)
    }

    /// The range of a 32-bit value that is less than `limit`.
    pub fn below(limit: u32) -> Self {
        assert!(limit > 0);
        // SAFETY: each end of a 32-bit range is one word.
        unsafe {
            LLVMCreateConstantRangeAttribute(
                context(),
                attribute_kind("range"),
                32,
                &0,
                &limit.into(),
            )
        }
    }

    /// `memory(none)`.
    pub fn no_memory_access() -> Self {
        Self::number("memory", 0)
    }

    pub fn value(self) -> u64 {
        LLVMGetEnumAttributeValue(self)
    }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the pointer and length come from one string.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute `{name}`");
    kind
}

/// Attributes of a function or a call.
impl Value {
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let get = if self.is_call_site() {
            LLVMGetCallSiteEnumAttribute
        } else {
            LLVMGetEnumAttributeAtIndex
        };
        get(self, place.index(), attribute_kind(name))
    }

    pub fn has(self, place: Place, name: &str) -> bool {
        self.attribute(place, name).is_some()
    }

    pub fn add(self, place: Place, attribute: Attribute) {
        let add =
            if self.is_call_site() { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
        add(self, place.index(), attribute);
    }

    pub fn add_flags(self, names: &[&str]) {
        names.iter().for_each(|name| self.add(Place::Function, Attribute::flag(name)));
    }

    pub fn remove(self, place: Place, name: &str) {
        let remove = if self.is_call_site() {
            LLVMRemoveCallSiteEnumAttribute
        } else {
            LLVMRemoveEnumAttributeAtIndex
        };
        remove(self, place.index(), attribute_kind(name));
    }

    /// Copies those of `names` that `source` has at `from`.
    pub fn copy_attributes(self, to: Place, source: Value, from: Place, names: &[&str]) {
        names
            .iter()
            .filter_map(|name| source.attribute(from, name))
            .for_each(|found| self.add(to, found));
    }

    /// Whether rustc marked the parameter as pointing to memory that nothing writes during the call.
    pub fn is_read_only_param(self, index: usize) -> bool {
        self.has(Place::Param(index), "noalias") && self.has(Place::Param(index), "readonly")
    }

    /// Whether a call may keep or pass on a pointer that is among its arguments.
    pub fn may_keep(self, pointer: Value) -> bool {
        let callee = self.callee();
        let keeps_nothing = |index| {
            callee
                .attribute(Place::Param(index), "captures")
                .is_some_and(|found| found.value() == 0)
        };
        let mut positions =
            self.arguments().into_iter().enumerate().filter(|&(_, argument)| argument == pointer);
        !callee.is_function() || !positions.all(|(index, _)| keeps_nothing(index))
    }

    /// The alignment that a pointer parameter is said to have.
    pub fn param_alignment(self, index: usize) -> u32 {
        self.attribute(Place::Param(index), "align").map_or(1, |align| align.value() as u32)
    }

    /// The type that a `byval` parameter holds.
    pub fn by_value_type(self, index: usize) -> Option<Type> {
        self.attribute(Place::Param(index), "byval").map(LLVMGetTypeAttributeValue)
    }

    pub fn accesses_no_memory(self) -> bool {
        self.attribute(Place::Function, "memory").is_some_and(|memory| memory.value() == 0)
    }

    /// Lets the optimisers move, merge and drop calls.
    pub fn make_pure(self) {
        self.add_flags(&["nounwind", "willreturn"]);
        self.add(Place::Function, Attribute::no_memory_access());
    }

    pub fn is_speculatable(self) -> bool {
        self.has(Place::Function, "speculatable")
    }

    fn is_call_site(self) -> bool {
        self.expect(self.is_function() || self.is(Opcode::Call), "a function or a call");
        !self.is_function()
    }
}

/// Functions and variables alike.
impl Value {
    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::Function
    }

    pub fn is_global(self) -> bool {
        matches!(self.kind(), ValueKind::Function | ValueKind::Variable)
    }

    pub fn is_declaration(self) -> bool {
        LLVMIsDeclaration(self.global()) != 0
    }

    /// A function's signature, or the type that a variable holds.
    pub fn value_type(self) -> Type {
        LLVMGlobalGetValueType(self.global())
    }

    pub fn linkage(self) -> Linkage {
        Linkage::from_raw(LLVMGetLinkage(self.global()))
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    pub fn set_linkage(self, linkage: Linkage) {
        const DEFAULT_VISIBILITY: u32 = 0;
        LLVMSetVisibility(self.global(), DEFAULT_VISIBILITY);
        LLVMSetLinkage(self, linkage as u32);
    }

    pub fn section(self) -> String {
        let section = LLVMGetSection(self.global());
        if section.is_null() {
            return String::new();
        }
        // SAFETY: not null, so a C string that the context owns.
        unsafe { CStr::from_ptr(section) }.to_string_lossy().into_owned()
    }

    pub fn set_section(self, section: &str) {
        // SAFETY: a C string, which LLVM copies.
        unsafe { LLVMSetSection(self.global(), super::c_string(section).as_ptr()) }
    }

    /// Removes a global that nothing uses.
    pub fn delete(self) {
        // Constant expressions that nothing uses may still name it.
        self.global().replace_uses_with(self.ty().undef());
        if self.is_function() {
            let (blocks, values) = (self.blocks(), [self.params(), self.instructions()].concat());
            LLVMDeleteFunction(self);
            blocks.into_iter().for_each(Block::mark_erased);
            values.into_iter().for_each(Value::mark_erased);
        } else {
            LLVMDeleteGlobal(self);
        }
        self.mark_erased();
    }

    /// Gives its name and its uses to `successor`, and removes it.
    pub fn give_place_to(self, successor: Self) {
        let name = self.name();
        self.replace_uses_with(successor);
        self.delete();
        successor.set_name(&name);
    }

    fn global(self) -> Self {
        self.expect(self.is_global(), "a global");
        self
    }
}

/// Variables.
impl Value {
    pub fn initializer(self) -> Option<Value> {
        LLVMGetInitializer(self.variable())
    }

    /// The initial value, if it is plain bytes and not all zero.
    pub fn initial_bytes(self) -> Option<Vec<u8>> {
        let initializer = self.initializer()?;
        // rustc may wrap the bytes in a struct.
        [initializer].into_iter().chain(initializer.operands()).find_map(Value::as_bytes)
    }

    pub fn set_initializer(self, initializer: Value) {
        assert!(initializer.is_constant() && initializer.ty() == self.value_type());
        LLVMSetInitializer(self.variable(), initializer);
    }

    pub fn is_immutable(self) -> bool {
        LLVMIsGlobalConstant(self.variable()) != 0
    }

    pub fn set_immutable(self, on: bool) {
        LLVMSetGlobalConstant(self.variable(), on.into());
    }

    pub fn is_thread_local(self) -> bool {
        LLVMIsThreadLocal(self.variable()) != 0
    }

    pub fn is_externally_initialized(self) -> bool {
        LLVMIsExternallyInitialized(self.variable()) != 0
    }

    pub fn set_externally_initialized(self, on: bool) {
        LLVMSetExternallyInitialized(self.variable(), on.into());
    }

    fn variable(self) -> Self {
        self.expect(self.kind() == ValueKind::Variable, "a variable");
        self
    }
}

/// Functions.
impl Value {
    pub fn params(self) -> Vec<Value> {
        (0..LLVMCountParams(self.function())).map(|index| LLVMGetParam(self, index)).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(LLVMGetFirstBasicBlock(self.function()), |&block| LLVMGetNextBasicBlock(block))
            .collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block {
        // SAFETY: a function, and a C string for the name.
        unsafe { LLVMAppendBasicBlockInContext(context(), self.function(), c"".as_ptr()) }
    }

    /// Moves the body of `source` here. Its parameters' uses are left for the caller to replace.
    pub fn take_body(self, source: Value) {
        for block in source.blocks() {
            LLVMRemoveBasicBlockFromParent(block);
            LLVMAppendExistingBasicBlock(self.function(), block);
        }
        LLVMSetSubprogram(self, LLVMGetSubprogram(source));
        LLVMSetSubprogram(source, None);
    }

    pub fn is_kernel(self) -> bool {
        self.is_function() && LLVMGetFunctionCallConv(self) == PTX_KERNEL_CONVENTION
    }

    pub fn make_kernel(self) {
        LLVMSetFunctionCallConv(self.function(), PTX_KERNEL_CONVENTION);
    }

    /// Gives a function or a call the one convention that PTX has for device functions.
    pub fn use_c_convention(self) {
        let set =
            if self.is_call_site() { LLVMSetInstructionCallConv } else { LLVMSetFunctionCallConv };
        set(self, C_CONVENTION);
    }

    pub fn remove_string_attribute(self, key: &str) {
        let (function, index) = (self.function(), Place::Function.index());
        // SAFETY: the pointer and length come from one string.
        unsafe {
            LLVMRemoveStringAttributeAtIndex(function, index, key.as_ptr().cast(), key.len() as u32)
        }
    }

    /// Whether anything but a direct call uses this function.
    pub fn is_address_taken(self) -> bool {
        self.users().len() > self.calls().len()
    }

    /// The direct calls to this function.
    pub fn calls(self) -> Vec<Value> {
        let mut calls = self.function().users();
        calls.retain(|user| user.is(Opcode::Call) && user.callee() == self);
        calls.dedup();
        calls
    }

    fn function(self) -> Self {
        self.expect(self.is_function(), "a function");
        self
    }
}
