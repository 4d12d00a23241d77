/*
 * Linked into a test build only, by --wrap. Each time that agentmon loads its programs, this prints how much of the
 * verifier's limits each one uses, and fails the load if one has too little left.
 */

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#define STACK_LIMIT 512
#define INSTRUCTION_LIMIT 1000000
#define FRAME_GRAIN 32 /* Linux 6.1 rounds each frame up to this, and later kernels to less */

int __real_bpf_object__load_skeleton(struct bpf_object_skeleton *skeleton);
int __wrap_bpf_object__load_skeleton(struct bpf_object_skeleton *skeleton);

struct depth {
    int bytes, frames;
};

static bool is_jump(const struct bpf_insn *step) {
    return (BPF_CLASS(step->code) == BPF_JMP || BPF_CLASS(step->code) == BPF_JMP32) && BPF_OP(step->code) != BPF_CALL &&
           BPF_OP(step->code) != BPF_EXIT;
}

/* A call of one of the program's functions, or its address taken for a callback. */
static bool names_function(const struct bpf_insn *step) {
    return (step->code == (BPF_JMP | BPF_CALL) && step->src_reg == BPF_PSEUDO_CALL) ||
           (step->code == (BPF_LD | BPF_DW) && step->src_reg == BPF_PSEUDO_FUNC);
}

/* How far below the frame pointer it reaches. The compiler takes an address by a copy of that, and then an addition. */
static int stack_reach(const struct bpf_insn *step) {
    if (step->code == (BPF_ALU64 | BPF_MOV | BPF_X) && step->src_reg == BPF_REG_10)
        return step[1].code == (BPF_ALU64 | BPF_ADD) ? -step[1].imm : STACK_LIMIT;
    if (BPF_CLASS(step->code) == BPF_LDX)
        return step->src_reg == BPF_REG_10 ? -step->off : 0;
    return step->dst_reg == BPF_REG_10 ? -step->off : 0;
}

/* Of the function that begins at `step`, with all that it may call. Code that a kernel finds dead counts too. */
static struct depth depth_of(const struct bpf_insn *step) { // NOLINT(*recursion)
    struct depth below = {0};
    int own = 1;

    for (const struct bpf_insn *last = step; step <= last; step++) {
        own = MAX(own, stack_reach(step));
        if (names_function(step)) {
            struct depth callee = depth_of(step + step->imm + 1);

            below = (struct depth){MAX(below.bytes, callee.bytes), MAX(below.frames, callee.frames)};
        }
        if (is_jump(step))
            last = MAX(last, step + step->off + 1);
        if (step->code != (BPF_JMP | BPF_EXIT) && step->code != (BPF_JMP | BPF_JA))
            last = MAX(last, step + 1);
    }
    return (struct depth){roundup(own, FRAME_GRAIN) + below.bytes, below.frames + 1};
}

static bool has_headroom(const struct bpf_program *program) {
    struct depth depth = depth_of(bpf_program__insns(program));
    struct bpf_prog_info info = {0};

    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(__u32){sizeof(info)});
    bool fits = depth.bytes < STACK_LIMIT * 3 / 4 && info.verified_insns && info.verified_insns < INSTRUCTION_LIMIT / 5;
    printf("%-26s %5d %6d %12u%s\n", bpf_program__name(program), depth.bytes, depth.frames, info.verified_insns,
           fits ? "" : "  no headroom");
    return fits;
}

int __wrap_bpf_object__load_skeleton(struct bpf_object_skeleton *skeleton) {
    int r = __real_bpf_object__load_skeleton(skeleton);
    struct bpf_program *program;

    if (r < 0)
        return r;
    printf("%-26s %5s %6s %12s\n", "PROGRAM", "STACK", "FRAMES", "INSTRUCTIONS");
    bpf_object__for_each_program (program, *skeleton->obj)
        if (bpf_program__autoload(program) && !has_headroom(program))
            r = -E2BIG;
    fflush(stdout);
    return r;
}
