//! The part of LLVM 22's C API that the back end uses, looked up at run time.

#![allow(non_snake_case, clippy::too_many_arguments, clippy::wrong_self_convention)]

use super::{Attribute, Block, Type, Value};
use libloading::Library;
use std::{
    ffi::{c_char, c_int, c_void},
    path::Path,
    ptr::NonNull,
    sync::OnceLock,
};

/// How a value goes to LLVM and comes back. This is where a [`Value`] is checked for being live.
pub(super) trait Crosses: Sized {
    type Raw;

    fn to_raw(self) -> Self::Raw;

    /// # Safety
    /// LLVM has just returned `raw`.
    unsafe fn from_raw(raw: Self::Raw) -> Self;
}

/// For types that cross as they are.
macro_rules! plain {
    ($(<$generic:ident> $pointer:ty),*) => { $(plain!(@one [$generic] $pointer);)* };
    (@one [$($generic:ident)?] $ty:ty) => {
        impl<$($generic)?> Crosses for $ty {
            type Raw = Self;

            fn to_raw(self) -> Self {
                self
            }

            unsafe fn from_raw(raw: Self) -> Self {
                raw
            }
        }
    };
    ($($ty:ty),*) => { $(plain!(@one [] $ty);)* };
}
plain!(<T> *const T, <T> *mut T);
plain!(
    (),
    i32,
    u32,
    i64,
    u64,
    usize,
    f64,
    Type,
    Attribute,
    extern "C" fn(DiagnosticInfo, *mut c_void)
);

impl<T: Crosses> Crosses for Option<T> {
    type Raw = Option<T::Raw>;

    fn to_raw(self) -> Self::Raw {
        self.map(T::to_raw)
    }

    unsafe fn from_raw(raw: Self::Raw) -> Self {
        // SAFETY: as the caller promises.
        raw.map(|raw| unsafe { T::from_raw(raw) })
    }
}

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub(super) struct $name(pub NonNull<c_void>);

        plain!($name);
    )*};
}
handles!(Context, RawModule, RawBuilder, Buffer, Use, Metadata, DataLayout, DiagnosticInfo);
handles!(DebugRecord, RawValue, RawBlock, Target, TargetMachine, PassOptions, PassError);

type Bool = c_int;
type Text = *const c_char;

#[cfg(test)]
macro_rules! inferred {
    ($param:ident) => {
        _
    };
}

/// The type of a function's pointer.
macro_rules! pointer {
    (($($param:ty),*) $(-> $result:ty)?) => {
        unsafe extern "C" fn($(<$param as Crosses>::Raw),*) $(-> <$result as Crosses>::Raw)?
    };
}

macro_rules! api {
    (
        handles_only { $($safe:ident($($s:ident: $safe_ty:ty),*) $(-> $safe_ret:ty)?;)* }
        with_pointers { $($raw:ident($($r:ident: $raw_ty:ty),*) $(-> $raw_ret:ty)?;)* }
    ) => {
        struct Api {
            $($safe: pointer!(($($safe_ty),*) $(-> $safe_ret)?),)*
            $($raw: pointer!(($($raw_ty),*) $(-> $raw_ret)?),)*
            _library: Library,
        }

        /// Each function's name, our type for it, and llvm-sys's.
        #[cfg(test)]
        pub(super) fn signatures() -> Vec<[&'static str; 3]> {
            use std::any::type_name;
            use super::tests::{declared::*, type_of};
            vec![
                $([stringify!($safe), type_name::<pointer!(($($safe_ty),*) $(-> $safe_ret)?)>(), type_of(|| $safe as unsafe extern "C" fn($(inferred!($s)),*) -> _)],)*
                $([stringify!($raw), type_name::<pointer!(($($raw_ty),*) $(-> $raw_ret)?)>(), type_of(|| $raw as unsafe extern "C" fn($(inferred!($r)),*) -> _)],)*
            ]
        }

        impl Api {
            fn open(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the file is rustc's own libLLVM, the signatures are those of its C
                // headers, and `_library` keeps the code mapped as long as the pointers live.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self {
                        $($safe: *library.get(stringify!($safe))?,)*
                        $($raw: *library.get(stringify!($raw))?,)*
                        _library: library,
                    })
                }
            }
        }

        $(pub(super) fn $safe($($s: $safe_ty),*) $(-> $safe_ret)? {
            // SAFETY: the arguments are numbers and handles. `to_raw` checks that those are live, and the
            // wrappers in this module check their kinds.
            unsafe { Crosses::from_raw((api().$safe)($($s.to_raw()),*)) }
        })*

        $(pub(super) unsafe fn $raw($($r: $raw_ty),*) $(-> $raw_ret)? {
            // SAFETY: the caller answers for the pointers.
            unsafe { Crosses::from_raw((api().$raw)($($r.to_raw()),*)) }
        })*
    };
}

static API: OnceLock<Api> = OnceLock::new();

/// Returns whether this call was the one that loaded the library.
pub(super) fn load(path: &Path) -> Result<bool, libloading::Error> {
    Ok(API.get().is_none() && API.set(Api::open(path)?).is_ok())
}

fn api() -> &'static Api {
    API.get().expect("`llvm::load` comes first")
}

api! {
    handles_only {
        LLVMContextCreate() -> Context;
        LLVMGetDiagInfoSeverity(info: DiagnosticInfo) -> u32;
        LLVMGetDiagInfoDescription(info: DiagnosticInfo) -> *mut c_char;
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMCreatePassBuilderOptions() -> PassOptions;
        LLVMGetErrorMessage(error: PassError) -> *mut c_char;

        LLVMWriteBitcodeToMemoryBuffer(module: RawModule) -> Buffer;
        LLVMGetBufferStart(buffer: Buffer) -> Text;
        LLVMGetBufferSize(buffer: Buffer) -> usize;
        LLVMPrintModuleToString(module: RawModule) -> *mut c_char;
        LLVMGetModuleDataLayout(module: RawModule) -> DataLayout;
        LLVMSetModuleDataLayout(module: RawModule, layout: DataLayout);
        LLVMGetFirstFunction(module: RawModule) -> Option<Value>;
        LLVMGetNextFunction(function: Value) -> Option<Value>;
        LLVMGetFirstGlobal(module: RawModule) -> Option<Value>;
        LLVMGetNextGlobal(global: Value) -> Option<Value>;
        LLVMABISizeOfType(layout: DataLayout, ty: Type) -> u64;
        LLVMABIAlignmentOfType(layout: DataLayout, ty: Type) -> u32;
        LLVMOffsetOfElement(layout: DataLayout, ty: Type, field: u32) -> u64;

        LLVMGetTypeKind(ty: Type) -> u32;
        LLVMPrintTypeToString(ty: Type) -> *mut c_char;
        LLVMVoidTypeInContext(context: Context) -> Type;
        LLVMIntTypeInContext(context: Context, bits: u32) -> Type;
        LLVMFloatTypeInContext(context: Context) -> Type;
        LLVMDoubleTypeInContext(context: Context) -> Type;
        LLVMPointerTypeInContext(context: Context, space: u32) -> Type;
        LLVMArrayType2(element: Type, length: u64) -> Type;
        LLVMGetIntTypeWidth(ty: Type) -> u32;
        LLVMGetPointerAddressSpace(ty: Type) -> u32;
        LLVMGetElementType(ty: Type) -> Type;
        LLVMGetArrayLength2(ty: Type) -> u64;
        LLVMGetVectorSize(ty: Type) -> u32;
        LLVMCountStructElementTypes(ty: Type) -> u32;
        LLVMStructGetTypeAtIndex(ty: Type, field: u32) -> Type;
        LLVMIsPackedStruct(ty: Type) -> Bool;
        LLVMGetReturnType(ty: Type) -> Type;
        LLVMCountParamTypes(ty: Type) -> u32;
        LLVMIsFunctionVarArg(ty: Type) -> Bool;

        LLVMTypeOf(value: Value) -> Type;
        LLVMGetValueKind(value: RawValue) -> u32;
        LLVMPrintValueToString(value: Value) -> *mut c_char;
        LLVMGetNumOperands(user: Value) -> c_int;
        LLVMGetOperand(user: Value, index: u32) -> Option<Value>;
        LLVMSetOperand(user: Value, index: u32, operand: Value);
        LLVMGetFirstUse(value: Value) -> Option<Use>;
        LLVMGetNextUse(edge: Use) -> Option<Use>;
        LLVMGetUser(edge: Use) -> Value;
        LLVMReplaceAllUsesWith(old: Value, new: Value);

        LLVMIsConstant(value: Value) -> Bool;
        LLVMIsNull(value: Value) -> Bool;
        LLVMConstNull(ty: Type) -> Value;
        LLVMConstAllOnes(ty: Type) -> Value;
        LLVMGetUndef(ty: Type) -> Value;
        LLVMConstInt(ty: Type, value: u64, signed: Bool) -> Value;
        LLVMConstReal(ty: Type, value: f64) -> Value;
        LLVMConstIntGetZExtValue(constant: Value) -> u64;
        LLVMConstIntGetSExtValue(constant: Value) -> i64;
        LLVMConstAddrSpaceCast(constant: Value, ty: Type) -> Value;
        LLVMGetConstOpcode(expression: Value) -> u32;
        LLVMGetAggregateElement(constant: Value, index: u32) -> Option<Value>;
        LLVMIsConstantString(constant: Value) -> Bool;

        LLVMIsDeclaration(global: Value) -> Bool;
        LLVMGlobalGetValueType(global: Value) -> Type;
        LLVMGetLinkage(global: Value) -> u32;
        LLVMSetLinkage(global: Value, linkage: u32);
        LLVMSetVisibility(global: Value, visibility: u32);
        LLVMGetSection(global: Value) -> Text;
        LLVMGetInitializer(global: Value) -> Option<Value>;
        LLVMSetInitializer(global: Value, initializer: Value);
        LLVMIsGlobalConstant(global: Value) -> Bool;
        LLVMSetGlobalConstant(global: Value, on: Bool);
        LLVMIsThreadLocal(global: Value) -> Bool;
        LLVMIsExternallyInitialized(global: Value) -> Bool;
        LLVMSetExternallyInitialized(global: Value, on: Bool);
        LLVMGetAlignment(value: Value) -> u32;
        LLVMSetAlignment(value: Value, bytes: u32);
        LLVMDeleteGlobal(global: Value);
        LLVMDeleteFunction(function: Value);
        LLVMCountParams(function: Value) -> u32;
        LLVMGetParam(function: Value, index: u32) -> Value;
        LLVMGetParamParent(param: Value) -> Value;
        LLVMGetFunctionCallConv(function: Value) -> u32;
        LLVMSetFunctionCallConv(function: Value, convention: u32);
        LLVMSetInstructionCallConv(call: Value, convention: u32);

        LLVMCreateEnumAttribute(context: Context, kind: u32, value: u64) -> Attribute;
        LLVMCreateTypeAttribute(context: Context, kind: u32, ty: Type) -> Attribute;
        LLVMGetEnumAttributeValue(attribute: Attribute) -> u64;
        LLVMGetTypeAttributeValue(attribute: Attribute) -> Type;
        LLVMAddAttributeAtIndex(function: Value, index: u32, attribute: Attribute);
        LLVMGetEnumAttributeAtIndex(function: Value, index: u32, kind: u32) -> Option<Attribute>;
        LLVMRemoveEnumAttributeAtIndex(function: Value, index: u32, kind: u32);
        LLVMAddCallSiteAttribute(call: Value, index: u32, attribute: Attribute);
        LLVMGetCallSiteEnumAttribute(call: Value, index: u32, kind: u32) -> Option<Attribute>;
        LLVMRemoveCallSiteEnumAttribute(call: Value, index: u32, kind: u32);

        LLVMGetFirstBasicBlock(function: Value) -> Option<Block>;
        LLVMGetNextBasicBlock(block: Block) -> Option<Block>;
        LLVMGetBasicBlockParent(block: Block) -> Value;
        LLVMRemoveBasicBlockFromParent(block: Block);
        LLVMAppendExistingBasicBlock(function: Value, block: Block);
        LLVMGetFirstInstruction(block: Block) -> Option<Value>;
        LLVMGetLastInstruction(block: Block) -> Option<Value>;
        LLVMGetNextInstruction(instruction: Value) -> Option<Value>;
        LLVMGetInstructionParent(instruction: Value) -> Block;
        LLVMGetInstructionOpcode(instruction: Value) -> u32;
        LLVMInstructionEraseFromParent(instruction: Value);
        LLVMInstructionRemoveFromParent(instruction: Value);
        LLVMInstructionClone(instruction: Value) -> Value;
        LLVMSetSuccessor(terminator: Value, index: u32, block: Block);
        LLVMGetIsDisjoint(instruction: Value) -> Bool;
        LLVMGetNNeg(instruction: Value) -> Bool;
        LLVMGetNumSuccessors(terminator: Value) -> u32;
        LLVMGetSuccessor(terminator: Value, index: u32) -> Block;
        LLVMGetSwitchCaseValue(switch: Value, successor: u32) -> Value;
        LLVMGetIncomingBlock(phi: Value, index: u32) -> Block;
        LLVMGetICmpPredicate(compare: Value) -> u32;
        LLVMGetFCmpPredicate(compare: Value) -> u32;
        LLVMGetNUW(instruction: Value) -> Bool;
        LLVMGetNSW(instruction: Value) -> Bool;
        LLVMSetNUW(instruction: Value, on: Bool);
        LLVMSetNSW(instruction: Value, on: Bool);
        LLVMGetExact(instruction: Value) -> Bool;
        LLVMIsInBounds(gep: Value) -> Bool;
        LLVMGetGEPSourceElementType(gep: Value) -> Type;
        LLVMGetAllocatedType(alloca: Value) -> Type;
        LLVMGetVolatile(access: Value) -> Bool;
        LLVMSetVolatile(access: Value, on: Bool);
        LLVMGetOrdering(access: Value) -> u32;
        LLVMGetCmpXchgSuccessOrdering(access: Value) -> u32;
        LLVMGetCmpXchgFailureOrdering(access: Value) -> u32;
        LLVMIsAtomicSingleThread(access: Value) -> Bool;
        LLVMGetAtomicRMWBinOp(access: Value) -> u32;
        LLVMGetNumIndices(instruction: Value) -> u32;
        LLVMGetIndices(instruction: Value) -> *const u32;
        LLVMGetCalledValue(call: Value) -> Value;
        LLVMGetCalledFunctionType(call: Value) -> Type;
        LLVMGetNumArgOperands(call: Value) -> u32;
        LLVMGetInlineAsmHasSideEffects(asm: Value) -> Bool;
        LLVMGetMetadata(instruction: Value, kind: u32) -> Option<Value>;
        LLVMSetMetadata(instruction: Value, kind: u32, node: Option<Value>);
        LLVMMetadataAsValue(context: Context, metadata: Metadata) -> Value;
        LLVMValueAsMetadata(value: Value) -> Metadata;
        LLVMGetMDNodeNumOperands(node: Value) -> u32;

        LLVMInstructionGetDebugLoc(instruction: Value) -> Option<Metadata>;
        LLVMInstructionSetDebugLoc(instruction: Value, location: Option<Metadata>);
        LLVMGetFirstDbgRecord(instruction: Value) -> Option<DebugRecord>;
        LLVMGetNextDbgRecord(record: DebugRecord) -> Option<DebugRecord>;
        LLVMDbgRecordGetKind(record: DebugRecord) -> u32;
        LLVMDbgRecordGetDebugLoc(record: DebugRecord) -> Metadata;
        LLVMDbgVariableRecordGetValue(record: DebugRecord, index: u32) -> Option<Value>;
        LLVMDbgVariableRecordGetVariable(record: DebugRecord) -> Metadata;
        LLVMDbgVariableRecordGetExpression(record: DebugRecord) -> Metadata;
        LLVMGetSubprogram(function: Value) -> Option<Metadata>;
        LLVMSetSubprogram(function: Value, subprogram: Option<Metadata>);
        LLVMDIBuilderCreateDebugLocation(context: Context, line: u32, column: u32, scope: Metadata, inlined_at: Option<Metadata>) -> Metadata;
        LLVMGetMetadataKind(metadata: Metadata) -> u32;
        LLVMDILocationGetLine(location: Metadata) -> u32;
        LLVMDILocationGetColumn(location: Metadata) -> u32;
        LLVMDILocationGetScope(location: Metadata) -> Metadata;
        LLVMDILocationGetInlinedAt(location: Metadata) -> Option<Metadata>;
        LLVMDIScopeGetFile(scope: Metadata) -> Option<Metadata>;

        LLVMCreateBuilderInContext(context: Context) -> RawBuilder;
        LLVMPositionBuilderBefore(builder: RawBuilder, instruction: Value);
        LLVMPositionBuilderAtEnd(builder: RawBuilder, block: Block);
        LLVMInsertIntoBuilder(builder: RawBuilder, instruction: Value);
        LLVMGetInsertBlock(builder: RawBuilder) -> Block;
        LLVMSetCurrentDebugLocation2(builder: RawBuilder, location: Option<Metadata>);
        LLVMBuildRet(builder: RawBuilder, value: Value) -> Value;
        LLVMBuildRetVoid(builder: RawBuilder) -> Value;
        LLVMBuildUnreachable(builder: RawBuilder) -> Value;
        LLVMBuildBr(builder: RawBuilder, to: Block) -> Value;
        LLVMBuildCondBr(builder: RawBuilder, condition: Value, yes: Block, no: Block) -> Value;
        LLVMBuildMemCpy(builder: RawBuilder, to: Value, to_align: u32, from: Value, from_align: u32, bytes: Value) -> Value;
        LLVMBuildStore(builder: RawBuilder, value: Value, pointer: Value) -> Value;
    }

    with_pointers {
        LLVMGetVersion(major: *mut u32, minor: *mut u32, patch: *mut u32);
        LLVMParseCommandLineOptions(count: c_int, arguments: *const Text, overview: Text);
        LLVMContextSetDiagnosticHandler(context: Context, handler: extern "C" fn(DiagnosticInfo, *mut c_void), data: *mut c_void);
        LLVMDisposeMessage(message: *mut c_char);
        LLVMDisposeErrorMessage(message: *mut c_char);
        LLVMDisposeMemoryBuffer(buffer: Buffer);
        LLVMDisposeModule(module: RawModule);
        LLVMDisposeBuilder(builder: RawBuilder);
        LLVMDisposePassBuilderOptions(options: PassOptions);
        LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes: Text, length: usize, name: Text) -> Buffer;
        LLVMGetBitcodeModuleInContext2(context: Context, buffer: Buffer, module: *mut Option<RawModule>) -> Bool;
        LLVMModuleCreateWithNameInContext(name: Text, context: Context) -> RawModule;
        LLVMSetTarget(module: RawModule, triple: Text);
        LLVMLinkModules2(into: RawModule, consumed: RawModule) -> Bool;
        LLVMVerifyModule(module: RawModule, action: u32, message: *mut *mut c_char) -> Bool;
        LLVMGetModuleInlineAsm(module: RawModule, length: *mut usize) -> Text;
        LLVMGetTargetFromTriple(triple: Text, target: *mut Option<Target>, message: *mut *mut c_char) -> Bool;
        LLVMCreateTargetMachine(target: Target, triple: Text, cpu: Text, features: Text, level: u32, relocation: u32, model: u32) -> TargetMachine;
        LLVMRunPasses(module: RawModule, passes: Text, machine: Option<TargetMachine>, options: PassOptions) -> Option<PassError>;
        LLVMRunPassesOnFunction(function: Value, passes: Text, machine: TargetMachine, options: PassOptions) -> Option<PassError>;

        LLVMGetNamedFunctionWithLength(module: RawModule, name: Text, length: usize) -> Option<Value>;
        LLVMAddFunction(module: RawModule, name: Text, ty: Type) -> Value;
        LLVMAddGlobalInAddressSpace(module: RawModule, ty: Type, name: Text, space: u32) -> Value;
        LLVMGetValueName2(value: Value, length: *mut usize) -> Text;
        LLVMSetValueName2(value: Value, name: Text, length: usize);
        LLVMConstStringInContext2(context: Context, text: Text, length: usize, omits_nul: Bool) -> Value;
        LLVMSetSection(global: Value, section: Text);
        LLVMGetAsString(constant: Value, length: *mut usize) -> Text;
        LLVMGetEnumAttributeKindForName(name: Text, length: usize) -> u32;
        LLVMCreateConstantRangeAttribute(context: Context, kind: u32, bits: u32, lower: *const u64, upper: *const u64) -> Attribute;
        LLVMRemoveStringAttributeAtIndex(function: Value, index: u32, key: Text, length: u32);
        LLVMGetMDKindIDInContext(context: Context, name: Text, length: u32) -> u32;
        LLVMMDNodeInContext2(context: Context, operands: *const Metadata, count: usize) -> Metadata;
        LLVMMDStringInContext2(context: Context, text: Text, length: usize) -> Metadata;
        LLVMTemporaryMDNode(context: Context, operands: *const Metadata, count: usize) -> Metadata;
        LLVMMetadataReplaceAllUsesWith(temporary: Metadata, replacement: Metadata);
        LLVMGetMDNodeOperands(node: Value, operands: *mut Option<RawValue>);
        LLVMGetMDString(value: Value, length: *mut u32) -> Text;
        LLVMDIFileGetFilename(file: Metadata, length: *mut u32) -> Text;
        LLVMDIFileGetDirectory(file: Metadata, length: *mut u32) -> Text;

        LLVMFunctionType(result: Type, params: *const Type, count: u32, variadic: Bool) -> Type;
        LLVMGetParamTypes(ty: Type, params: *mut Type);
        LLVMStructTypeInContext(context: Context, fields: *const Type, count: u32, packed: Bool) -> Type;
        LLVMGetInlineAsm(ty: Type, text: Text, text_length: usize, constraints: Text, constraints_length: usize, side_effects: Bool, align_stack: Bool, dialect: u32, can_throw: Bool) -> Value;
        LLVMGetInlineAsmAsmString(asm: Value, length: *mut usize) -> Text;
        LLVMGetInlineAsmConstraintString(asm: Value, length: *mut usize) -> Text;

        LLVMAppendBasicBlockInContext(context: Context, function: Value, name: Text) -> Block;
        LLVMAddIncoming(phi: Value, values: *const RawValue, blocks: *const RawBlock, count: u32);
        LLVMBuildBinOp(builder: RawBuilder, opcode: u32, a: Value, b: Value, name: Text) -> Value;
        LLVMBuildCast(builder: RawBuilder, opcode: u32, value: Value, ty: Type, name: Text) -> Value;
        LLVMBuildICmp(builder: RawBuilder, predicate: u32, a: Value, b: Value, name: Text) -> Value;
        LLVMBuildFCmp(builder: RawBuilder, predicate: u32, a: Value, b: Value, name: Text) -> Value;
        LLVMBuildSelect(builder: RawBuilder, condition: Value, yes: Value, no: Value, name: Text) -> Value;
        LLVMBuildFreeze(builder: RawBuilder, value: Value, name: Text) -> Value;
        LLVMBuildPhi(builder: RawBuilder, ty: Type, name: Text) -> Value;
        LLVMBuildAlloca(builder: RawBuilder, ty: Type, name: Text) -> Value;
        LLVMBuildLoad2(builder: RawBuilder, ty: Type, pointer: Value, name: Text) -> Value;
        LLVMBuildGEP2(builder: RawBuilder, ty: Type, pointer: Value, indices: *const RawValue, count: u32, name: Text) -> Value;
        LLVMBuildInBoundsGEP2(builder: RawBuilder, ty: Type, pointer: Value, indices: *const RawValue, count: u32, name: Text) -> Value;
        LLVMBuildCall2(builder: RawBuilder, ty: Type, callee: Value, arguments: *const RawValue, count: u32, name: Text) -> Value;
        LLVMBuildExtractValue(builder: RawBuilder, aggregate: Value, index: u32, name: Text) -> Value;
        LLVMBuildInsertValue(builder: RawBuilder, aggregate: Value, member: Value, index: u32, name: Text) -> Value;
        LLVMBuildExtractElement(builder: RawBuilder, vector: Value, index: Value, name: Text) -> Value;
        LLVMBuildInsertElement(builder: RawBuilder, vector: Value, element: Value, index: Value, name: Text) -> Value;
    }
}
