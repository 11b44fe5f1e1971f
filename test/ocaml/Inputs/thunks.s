# Between OCaml's calling convention and C's. OCaml keeps its domain in r14 and
# its allocation pointer in r15, saves no registers, and passes rax and rbx.
        .set    YOUNG_POINTER, 8
        .set    CURRENT_STACK, 40
        .set    STACK_WORDS, 512        # For all the frames of walk.

        .text
# As an OCaml function: (visit, list) -> unit.
enter_walk:
        lea     -8 * STACK_WORDS - 320(%rsp), %r10
        cmp     CURRENT_STACK(%r14), %r10
        jae     1f
        push    $STACK_WORDS + 40
        call    caml_call_realloc_stack@PLT
        pop     %r10
1:      push    %rbp
        mov     %rsp, %rbp
        mov     %r15, YOUNG_POINTER(%r14)
        mov     %r14, %rdi
        mov     (%rax), %rsi
        mov     8(%rax), %rdx
        call    walk@PLT
.Lwalked:
        mov     YOUNG_POINTER(%r14), %r15
        mov     $1, %eax
        pop     %rbp
        ret

# As a C function: (domain, closure, argument) -> result.
        .globl  apply_closure
apply_closure:
        push    %rbp
        mov     %rsp, %rbp
        .irp    register, rbx, r12, r13, r14, r15
        push    %\register
        .endr
        mov     %rdi, %r14
        mov     YOUNG_POINTER(%r14), %r15
        mov     %rsi, %rbx
        mov     %rdx, %rax
        call    *(%rbx)
.Lapplied:
        mov     %r15, YOUNG_POINTER(%r14)
        .irp    register, r15, r14, r13, r12, rbx
        pop     %\register
        .endr
        pop     %rbp
        ret

# As an OCaml external: registers both tables and returns the closure.
        .globl  link_walk
link_walk:
        push    %rbp
        lea     tables(%rip), %rdi
        mov     $2, %esi
        call    caml_register_frametables@PLT
        lea     closure(%rip), %rax
        pop     %rbp
        ret

        .data
        .balign 8
tables: .quad   camlWalk.frametable, thunk_table
        .quad   2 << 10 | 3 << 8 | 247  # A static closure of two words,
closure:
        .quad   enter_walk
        .quad   1 << 56 | 2 << 1 | 1    # of one argument and no environment.
thunk_table:
        .quad   2
        .quad   .Lwalked
        .short  16, 0
        .balign 8
        .quad   .Lapplied
        .short  56, 0
        .balign 8

        .section .note.GNU-stack, "", @progbits
