# The start of every native program: confine the process, then call the chosen entry.
# Descriptor 0 is a socket to lowerdiff, and descriptor 1 the shared arena, whose header holds:
#    0  an itimerval, the CPU time that the run may take
#   32  the number of the entry
#   40  its six arguments
# The names in capitals that are not defined here come from the linker script.
        .intel_syntax noprefix
        .text

        .macro  SYSTEM number, a=0, b=0, c=0
        mov     eax, \number
        mov     edi, \a
        mov     esi, \b
        mov     edx, \c
        syscall
        test    rax, rax
        js      .Lgive_up
        .endm

        .globl  lowerdiff_start
lowerdiff_start:
        xor     r10d, r10d
        xor     r8d, r8d
        SYSTEM  157, 1, 9                       # prctl: SIGKILL when the parent dies
        SYSTEM  157, 4, 0                       # prctl: no core dump
        SYSTEM  157, 38, 1                      # prctl: no new privileges
        mov     r10d, 0x11                      # MAP_SHARED | MAP_FIXED
        mov     r8d, 1
        xor     r9d, r9d
        SYSTEM  9, "offset ARENA", "offset ARENA_BYTES", 3      # mmap
        mov     rbx, rax
        SYSTEM  38, 2, ebx                      # setitimer: SIGPROF
        SYSTEM  157, 22, 2, "offset .Lprogram"  # prctl: the seccomp filter below
        call    .Lpause
        mov     rax, [rbx + 32]
        mov     rdi, [rbx + 40]
        mov     rsi, [rbx + 48]
        mov     rdx, [rbx + 56]
        mov     rcx, [rbx + 64]
        mov     r8, [rbx + 72]
        mov     r9, [rbx + 80]
        call    [8 * rax + ENTRIES]
        SYSTEM  231, 0                          # exit_group
.Lgive_up:
        SYSTEM  231, 1

# Hand over to lowerdiff, which may read and write the arena, and wait to be resumed.
        .globl  lowerdiff_pause
lowerdiff_pause:
.Lpause:
        SYSTEM  1, 0, "offset .Ltoken", 1       # write
        SYSTEM  0, 0, "offset .Ltoken", 1       # read
        jz      .Lgive_up
        ret

# The back end calls these three unasked.
        .weak   memset, memcpy, memmove
memset: mov     r8, rdi
        mov     eax, esi
        mov     rcx, rdx
        rep stosb
        mov     rax, r8
        ret
memcpy:
memmove:
        mov     rax, rdi
        mov     rcx, rdx
        mov     r8, rdi
        sub     r8, rsi
        cmp     r8, rdx
        jae     1f
        lea     rdi, [rdi + rdx - 1]
        lea     rsi, [rsi + rdx - 1]
        std
1:      rep movsb
        cld
        ret

        .macro  BPF code, yes, no, operand
        .short  \code
        .byte   \yes, \no
        .long   \operand
        .endm

# Any system call kills the process, but for exit_group, and read and write on the socket.
        .balign 8
.Lprogram:
        .quad   (.Lend - .Lfilter) / 8, .Lfilter
.Lfilter:
        BPF     0x20, 0, 0, 4                   # load the architecture
        BPF     0x15, 0, 6, 0xc000003e          # x86-64?
        BPF     0x20, 0, 0, 0                   # load the call's number
        BPF     0x15, 3, 0, 231                 # exit_group?
        BPF     0x25, 3, 0, 1                   # past read and write?
        BPF     0x20, 0, 0, 16                  # load the descriptor
        BPF     0x15, 0, 1, 0                   # the socket?
        BPF     0x06, 0, 0, 0x7fff0000          # allow
        BPF     0x06, 0, 0, 0x80000000          # kill
.Lend:

        .bss
.Ltoken:
        .zero   1
