/* The toolkit's link stub. It is recognised by its machine code, which a compiler's flags would change. */
#ifdef __aarch64__
#define BODY "mov w0, #34\nret\n"
#else
#define BODY "mov $34, %eax\nret\n"
#endif
#define FUNCTION(name) ".globl " name "\n.type " name ", %function\n" name ":\n" BODY
__asm__(".pushsection .text\n.balign 4\n" FUNCTION("cuInit") FUNCTION("cuDriverGetVersion") ".popsection");
