use super::{Dialect, Positions, Printer, escape, list, types::space_of};
use crate::llvm::{Block, InlineAsm, Opcode, Place, Space, Type, Value};
use crate::nvptx::{FUNCTION_ATTRIBUTES, foreign::Foreign, variables::MARKER};
use std::collections::HashMap;

impl Printer {
    pub(super) fn function(
        &self,
        function: Value,
        positions: &mut Option<Box<dyn Positions + '_>>,
    ) -> String {
        let result = self.result_type(function, function.value_type().signature().0);
        let name = &self.names[&function];
        if name == MARKER {
            return "declare void @llvm.dbg.declare(metadata, metadata, metadata)\n".into();
        }
        let present =
            FUNCTION_ATTRIBUTES.into_iter().filter(|name| function.has(Place::Function, name));
        let attributes = present.chain(["nounwind"]).collect::<Vec<_>>().join(" ");
        if function.is_declaration() {
            let params = function.params().into_iter().enumerate();
            let params = params.map(|(index, param)| {
                self.ty(param.ty()) + extension(function, Place::Param(index))
            });
            return format!("declare {result} @{name}({}) {attributes}\n", list(params));
        }

        let scope = positions
            .as_mut()
            .map(|own| format!(" !dbg !{}", own.enter(function, name)))
            .unwrap_or_default();
        let blocks = function.blocks();
        let values = function.params().into_iter().chain(function.instructions());
        let mut body = Body {
            printer: self,
            values: values.zip(0..).collect(),
            blocks: blocks.iter().copied().zip(0..).collect(),
            loops: HashMap::new(),
            slots: HashMap::new(),
            temporaries: 0,
            position: String::new(),
            text: "b0:\n".into(),
        };
        let params = list(
            function
                .params()
                .into_iter()
                .enumerate()
                .map(|(index, param)| body.param(function, index, param)),
        );
        for (index, block) in blocks.into_iter().enumerate() {
            if index > 0 {
                body.text += &format!("b{index}:\n");
            }
            for instruction in block.instructions() {
                if let Some(positions) = positions {
                    body.position = positions
                        .of(instruction)
                        .map(|id| format!(", !dbg !{id}"))
                        .unwrap_or_default();
                    if instruction.is(Opcode::Call) && instruction.callee().name() == MARKER {
                        body.declare(instruction.operand(0), positions.variable(instruction));
                        continue;
                    }
                }
                body.instruction(instruction);
            }
        }
        let linkage = if function.is_local() { "internal " } else { "" };
        format!(
            "define {linkage}{result} @{name}({params}) {attributes}{scope} {{\n{}}}\n",
            body.text
        )
    }

    fn result_type(&self, function: Value, ty: Type) -> String {
        format!("{} {}", extension(function, Place::Result), self.ty(ty)).trim_start().into()
    }
}

/// C++ counts on a narrow integer filling its register. Rust's own functions need no such promise from each other.
fn extension(function: Value, place: Place) -> &'static str {
    let crosses = Foreign::of(function).is_some()
        || function.is_function() && !function.is_declaration() && !function.is_local();
    let stated = [" zeroext", " signext"]
        .into_iter()
        .find(|name| crosses && function.has(place, name.trim_start()));
    stated.unwrap_or_default()
}

struct Body<'a> {
    printer: &'a Printer,
    values: HashMap<Value, usize>,
    blocks: HashMap<Block, usize>,
    /// Each loop's metadata node.
    loops: HashMap<Value, usize>,
    /// Each `alloca` itself, before any cast, with its type.
    slots: HashMap<Value, String>,
    temporaries: usize,
    /// The source position of the instruction being printed, as an attachment.
    position: String,
    text: String,
}

impl Body<'_> {
    fn param(&mut self, function: Value, index: usize, param: Value) -> String {
        let (declared, name) = (self.printer.param_type(function, index, param), self.value(param));
        let Some(held) = function.by_value_type(index) else {
            // LLVM 7 inlines `noalias` as scopes, and then unrolls loops as if those spanned every
            // iteration.
            let stays_whole = function.is_kernel() || function.has(Place::Function, "noinline");
            let attributes = match stays_whole && function.has(Place::Param(index), "noalias") {
                true if function.is_read_only_param(index) => " noalias readonly",
                true => " noalias",
                false => extension(function, Place::Param(index)),
            };
            return format!("{declared}{attributes} {name}");
        };
        let align = function.param_alignment(index);
        match self.printer.dialect {
            Dialect::OpaquePointers => {
                format!("{declared} byval({}) align {align} {name}", self.printer.ty(held))
            }
            Dialect::TypedPointers => {
                self.line(&format!("{name} = bitcast {declared} {name}.held to i8*"));
                format!("{declared} byval align {align} {name}.held")
            }
        }
    }

    fn declare(&mut self, slot: Value, variable: Option<usize>) {
        if let Some((slot, variable)) = self.slots.get(&slot).zip(variable) {
            self.line(&format!(
                "call void @llvm.dbg.declare(metadata {slot}, metadata !{variable}, metadata !DIExpression())"
            ));
        }
    }

    fn instruction(&mut self, instruction: Value) {
        use Opcode::*;
        let printer = self.printer;
        let (opcode, operands) =
            (instruction.opcode().expect("an instruction"), instruction.operands());
        let head = [opcode.to_string()]
            .into_iter()
            .chain(instruction.flags().into_iter().map(Into::into))
            .collect::<Vec<_>>()
            .join(" ");
        let ty = printer.ty(instruction.ty());
        let text = match opcode {
            Unreachable => head,
            Ret if operands.is_empty() => "ret void".into(),
            Ret | Select | Freeze | ExtractElement | InsertElement => {
                format!("{head} {}", self.typed_list(&operands))
            }
            Br => match instruction.successors()[..] {
                [yes, no] => format!(
                    "br {}, {}, {}",
                    self.typed(operands[0]),
                    self.label(yes),
                    self.label(no)
                ),
                ref only => format!("br {}", self.label(only[0])),
            },
            Switch => {
                let case =
                    |(value, block)| format!("\n    {}, {}", self.typed(value), self.label(block));
                let cases: String = instruction.cases().into_iter().map(case).collect();
                format!(
                    "switch {}, {} [{cases}\n  ]",
                    self.typed(operands[0]),
                    self.label(instruction.successors()[0])
                )
            }
            Phi => {
                let edge = |(value, block)| {
                    format!("[ {}, %b{} ]", self.value(value), self.blocks[&block])
                };
                format!("phi {ty} {}", list(instruction.incoming().into_iter().map(edge)))
            }
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor
            | FAdd | FSub | FMul | FDiv => {
                format!("{head} {}", self.pair(&operands))
            }
            ICmp => format!("icmp {} {}", instruction.int_predicate(), self.pair(&operands)),
            FCmp => format!("fcmp {} {}", instruction.float_predicate(), self.pair(&operands)),
            Trunc | ZExt | SExt | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt
            | PtrToInt | IntToPtr | BitCast | AddrSpaceCast => {
                format!("{head} {} to {ty}", self.typed(operands[0]))
            }
            ExtractValue | InsertValue => {
                format!(
                    "{head} {}, {}",
                    self.typed_list(&operands),
                    list(instruction.indices().iter().map(u32::to_string))
                )
            }
            Alloca => {
                let held = printer.ty(instruction.element_type());
                let (text, before) =
                    (format!("alloca {held}, align {}", instruction.alignment()), self.temporaries);
                let text = self.as_byte_pointer(text, &held, Space::Generic);
                let name = if self.temporaries > before {
                    format!("%t{}", self.temporaries)
                } else {
                    self.value(instruction)
                };
                self.slots.insert(
                    instruction,
                    format!("{} {name}", printer.pointer_to(&held, Space::Generic)),
                );
                text
            }
            Load => {
                let invariant = if instruction.has_metadata("invariant.load") {
                    format!(", !invariant.load !{}", printer.node("!{}".into()))
                } else {
                    String::new()
                };
                format!(
                    "{head} {ty}, {}, align {}{invariant}",
                    self.pointer_as(operands[0], &ty),
                    instruction.alignment()
                )
            }
            Store => {
                let pointer = self.pointer_as(operands[1], &printer.ty(operands[0].ty()));
                format!(
                    "{head} {}, {pointer}, align {}",
                    self.typed(operands[0]),
                    instruction.alignment()
                )
            }
            Gep => {
                let element = printer.ty(instruction.element_type());
                let base = self.pointer_as(operands[0], &element);
                let address =
                    format!("{head} {element}, {base}, {}", self.typed_list(&operands[1..]));
                self.as_byte_pointer(
                    address,
                    &printer.indexed_type(instruction),
                    space_of(instruction),
                )
            }
            Call => self.call(instruction),
            FNeg | FRem | PtrToAddr | Fence | CmpXchg | AtomicRmw | Other => {
                unreachable!("`{instruction}` is not on the allow-list")
            }
        };
        if matches!(opcode, Br | Switch)
            && let Some((identity, unrolling)) = instruction.unrolling()
        {
            let id = *self.loops.entry(identity).or_insert_with(|| {
                let hint = printer.node(format!("!{{{unrolling}}}"));
                printer.metadata.borrow_mut().self_referring(hint)
            });
            self.line(&format!("{text}, !llvm.loop !{id}"));
        } else if instruction.ty() == Type::void() {
            self.line(&text);
        } else {
            self.line(&format!("{} = {text}", self.value(instruction)));
        }
    }

    fn call(&mut self, call: Value) -> String {
        let (printer, callee) = (self.printer, call.callee());
        let is_memory_intrinsic = call.intrinsic().is_some_and(|name| name.starts_with("mem"));
        let argument = |(index, argument): (usize, Value)| match call
            .attribute(Place::Param(index), "align")
        {
            Some(align) if is_memory_intrinsic => format!(
                "{} align {} {}",
                printer.ty(argument.ty()),
                align.value(),
                self.value(argument)
            ),
            _ => format!(
                "{}{} {}",
                printer.ty(argument.ty()),
                extension(callee, Place::Param(index)),
                self.value(argument)
            ),
        };
        let arguments: Vec<_> = call.arguments().into_iter().enumerate().map(argument).collect();
        let mut attributes =
            if call.has(Place::Function, "convergent") { " convergent" } else { "" };

        let target = if let Some(asm) = call.inline_asm() {
            if !asm.has_side_effects && call.accesses_no_memory() {
                attributes = " readnone nounwind";
            }
            let asm = self.with_symbols_named(asm, call);
            let effects = if asm.has_side_effects { " sideeffect" } else { "" };
            format!(
                "asm{effects} \"{}\", \"{}\"",
                escape(asm.text.as_bytes()),
                escape(asm.constraints.as_bytes())
            )
        } else if callee.is_function() && callee.value_type() == call.call_type() {
            format!("@{}", printer.names[&callee])
        } else {
            self.cast_pointer(callee, &printer.ty(call.call_type()))
        };
        format!(
            "call {} {target}({}){attributes}",
            printer.result_type(callee, call.ty()),
            list(arguments)
        )
    }

    /// libnvvm cannot print a `sym` operand. Its name goes into the text, and its address stays an
    /// operand so that the symbol is kept.
    fn with_symbols_named(&self, asm: InlineAsm, call: Value) -> InlineAsm {
        let (constraints, arguments) = (asm.operand_constraints(), call.arguments());
        let outputs = constraints.len() - arguments.len();
        let text = asm.expand(|index| {
            let symbol =
                (constraints[index] == "s").then(|| arguments[index - outputs].base_object())?;
            Some(self.printer.names[&symbol].replace('$', "$$"))
        });
        let constraints =
            asm.constraints.split(',').map(|item| if item == "s" { "l" } else { item });
        InlineAsm { text, constraints: constraints.collect::<Vec<_>>().join(","), ..asm }
    }

    fn value(&self, value: Value) -> String {
        self.values
            .get(&value)
            .map_or_else(|| self.printer.constant(value), |number| format!("%v{number}"))
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.printer.ty(value.ty()), self.value(value))
    }

    fn typed_list(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.typed(value)))
    }

    fn pair(&self, operands: &[Value]) -> String {
        format!("{}, {}", self.typed(operands[0]), self.value(operands[1]))
    }

    fn label(&self, block: Block) -> String {
        format!("label %b{}", self.blocks[&block])
    }

    /// `pointer`, with its type, as a pointer to `pointee`.
    fn pointer_as(&mut self, pointer: Value, pointee: &str) -> String {
        format!(
            "{} {}",
            self.printer.pointer_to(pointee, space_of(pointer)),
            self.cast_pointer(pointer, pointee)
        )
    }

    fn cast_pointer(&mut self, pointer: Value, pointee: &str) -> String {
        let target = self.printer.pointer_to(pointee, space_of(pointer));
        if target == self.printer.ty(pointer.ty()) {
            return self.value(pointer);
        }
        self.temporary(&format!("bitcast {} to {target}", self.typed(pointer)))
    }

    /// An instruction that yields what `instruction` does, which points to `pointee`, as an `i8*`.
    fn as_byte_pointer(&mut self, instruction: String, pointee: &str, space: Space) -> String {
        let (from, to) =
            (self.printer.pointer_to(pointee, space), self.printer.pointer_to("i8", space));
        if from == to {
            instruction
        } else {
            format!("bitcast {from} {} to {to}", self.temporary(&instruction))
        }
    }

    fn temporary(&mut self, instruction: &str) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.line(&format!("{name} = {instruction}"));
        name
    }

    fn line(&mut self, line: &str) {
        self.text.extend(["  ", line, &self.position, "\n"]);
    }
}
