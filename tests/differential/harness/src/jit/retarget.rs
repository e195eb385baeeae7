//! Takes out of NVVM IR the few things that only mean something to a GPU.

use super::ptx::{self, Program};
use std::collections::HashMap;

/// Calls a kernel, and is where `exit` comes back to.
pub const THREAD: &str = "harness.thread";
const THREAD_IR: &str = r#"
@harness.return = internal global [64 x i64] zeroinitializer, align 16
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
define void @harness.thread(ptr %kernel, ptr %inputs, i64 %count, ptr %outputs) {
  %pass = call i32 @_setjmp(ptr @harness.return)
  %is_first = icmp eq i32 %pass, 0
  br i1 %is_first, label %start, label %end
start:
  call void %kernel(ptr %inputs, i64 %count, ptr %outputs)
  br label %end
end:
  ret void
}
"#;

/// Returns the IR and the names of the functions that it declares.
pub fn for_host(nvvm_ir: &str) -> (String, Vec<String>) {
    // The annotations would give the kernels a GPU's calling convention. A `byval` with no type is
    // LLVM 7's, and is on no kernel that runs here.
    let ir = nvvm_ir.replace("@llvm.nvvm.", "@nvvm.").replace("* byval align", "* align");
    let (mut text, mut declared, mut wrappers) = (String::new(), Vec::new(), Wrappers::default());
    for line in ir.lines().filter(|line| !line.starts_with("target ") && !line.starts_with("!nvvm"))
    {
        if line.starts_with("declare ") {
            declared.extend(line.split(['@', '(']).nth(1).map(String::from));
        }
        text += wrappers.replace_assembly(line).as_deref().unwrap_or(line);
        text.push('\n');
    }
    (text + &wrappers.definitions + THREAD_IR, declared)
}

/// Functions that stand for inline PTX, by handing it to the interpreter.
#[derive(Default)]
struct Wrappers {
    names: HashMap<String, usize>,
    definitions: String,
}

impl Wrappers {
    /// For `… call RESULT asm [sideeffect] "TEXT", "CONSTRAINTS"(ARGUMENTS) …`.
    fn replace_assembly(&mut self, line: &str) -> Option<String> {
        let (target, rest) = line.strip_prefix("  ")?.split_once("call ")?;
        let (result, rest) = rest.split_once(" asm ")?;
        let [_, text, _, constraints, rest] = rest.splitn(5, '"').collect::<Vec<_>>()[..] else {
            return None;
        };
        if text == "exit;" {
            return Some("  call void @_longjmp(ptr @harness.return, i32 1)".into());
        }
        let arguments = &rest[1..rest.rfind(')')?];
        let params: Vec<_> = split_list(arguments).into_iter().map(type_of).collect();
        let next = self.names.len();
        let id =
            *self.names.entry(format!("{result} {params:?} {text} {constraints}")).or_insert(next);
        if id == next {
            let program = Box::leak(Box::new(Program::parse(&unescape(text), constraints)));
            self.definitions += &wrapper(id, result, &params, program);
        }
        Some(format!("  {target}call {result} @asm.{id}({arguments})"))
    }
}

/// Puts each operand in a word of an array, outputs first.
fn wrapper(id: usize, result: &str, params: &[&str], program: &'static Program) -> String {
    let outputs = split_list(result.trim_matches(['{', '}', ' ']).trim_start_matches("void"));
    let words = outputs.len() + params.len();
    let mut body = format!(
        "  %words = alloca [{words} x i64]\n  store [{words} x i64] zeroinitializer, ptr %words\n"
    );
    for index in 0..words {
        body += &format!("  %at{index} = getelementptr i64, ptr %words, i64 {index}\n");
    }
    let inputs = params.iter().zip(outputs.len()..);
    for (ty, index) in inputs.clone() {
        body += &format!("  store {ty} %in{index}, ptr %at{index}\n");
    }
    let (run, program) = (ptx::run as *const () as usize, std::ptr::from_ref(program) as usize);
    body += &format!("  call void inttoptr (i64 {run} to ptr)(i64 {program}, ptr %words)\n");
    let mut returned = "undef".to_owned();
    for (index, ty) in outputs.iter().enumerate() {
        body += &format!("  %out{index} = load {ty}, ptr %at{index}\n");
        returned = if result.starts_with('{') {
            body += &format!(
                "  %all{index} = insertvalue {result} {returned}, {ty} %out{index}, {index}\n"
            );
            format!("%all{index}")
        } else {
            format!("%out{index}")
        };
    }
    let params: Vec<_> = inputs.map(|(ty, index)| format!("{ty} %in{index}")).collect();
    let returned = if outputs.is_empty() { "" } else { &returned };
    format!(
        "define internal {result} @asm.{id}({}) {{\n{body}  ret {result} {returned}\n}}\n",
        params.join(", ")
    )
}

/// Splits at the commas that no bracket encloses.
fn split_list(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = list.split(|letter| {
        depth += i32::from("([{<".contains(letter)) - i32::from(")]}>".contains(letter));
        letter == ',' && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn type_of(argument: &str) -> &str {
    argument.split(' ').next().unwrap_or_default()
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('\\');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let byte = u8::from_str_radix(&piece[..2], 16).expect("two hexadecimal digits");
        format!("{done}{}{}", char::from(byte), &piece[2..])
    })
}
