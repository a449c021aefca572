#include "symbols/windows/call_lines.h"

#include "base/lines.h"

/* By opcode, with those of two bytes from FIRST_LONG on: the size of its operand, and what it does to the depth of the
 * stack, where + pushes one value and a digit pops that many. Calls go by their signatures. */
static const char operand_bytes[] = "0000000000000011111100000000000148480004440111111111111144444444"
                                    "4444440000000000000000000000000000000000000000044444440004044444"
                                    "4400000000004404000000000000000000044400000000000000000000000000"
                                    "0040004000000000400000000000041000000004402222220001004400100400";
static const char stack_changes[] = "..++++++++1111++1++1++++++++++++++++.+1.....112222222222.1122222"
                                    "222221...........22222221111111111111...........2.+.......1..2++"
                                    "12.............1111111111113333333313..........................."
                                    "................+.....111111...2.+11111+..++1++1..1...1.33...+..";

enum {
    CALL = 0x28,
    CALL_POINTER,
    RETURN,
    SHORT_JUMP,
    JUMP = 0x38,
    SWITCH = 0x45,
    CALL_VIRTUAL = 0x6f,
    NEW_OBJECT = 0x73,
    THROW = 0x7a,
    FIRST_LONG = 0xe1,
    LONG_PREFIX = 0xfe
};

/* In place of a callee: the line of the method's awaits of a ValueTask. */
#define AWAIT "await"

typedef struct {
    uint32_t offset, operand;
    unsigned code;
} Instruction;

static bool instruction_take(Bytes code, Cursor *in, Instruction *next) {
    *next = (Instruction){(uint32_t)(code.size - in->left), .code = cursor_u8(in)};
    if (next->code == LONG_PREFIX) next->code = FIRST_LONG + cursor_u8(in);
    if (next->code >= sizeof operand_bytes - 1) return false;
    size_t size = (size_t)(operand_bytes[next->code] - '0');
    if (size > 0) next->operand = (uint32_t)cursor_uint(in, size);
    if (next->code == SWITCH) cursor_skip(in, 4 * (size_t)next->operand);
    return !in->failed;
}

static bool is_call(Instruction instruction) {
    return instruction.code == CALL || instruction.code == CALL_POINTER || instruction.code == CALL_VIRTUAL ||
           instruction.code == NEW_OBJECT;
}

static int64_t stack_change(Instruction instruction, Callee callee) {
    char change = stack_changes[instruction.code];
    if (!is_call(instruction)) return change == '+' ? 1 : change == '.' ? 0 : '0' - change;
    if (instruction.code == NEW_OBJECT) return 1 - (int64_t)callee.parameter_count;
    return (int64_t)callee.has_result - callee.parameter_count - callee.has_this - (instruction.code == CALL_POINTER);
}

typedef struct {
    Arena *arena;
    PortablePdb *pdb;
    const Assembly *assembly;
    uint32_t token;
    Bytes code;
} Method;

/* The second arm of `a ? b : c` follows a jump, and starts with the stack that the condition left. */
static void statement_calls_add(const Method *method, uint32_t il_offset, SourceFrameVec *lines) {
    enum { MOST_INSTRUCTIONS = 512, MOST_CALLS = 64 };
    Cursor in = cursor_of(method->code);
    cursor_skip(&in, il_offset);
    int64_t depth = 0, depth_at_condition = 0;
    bool has_other_line = false;
    Instruction next;
    for (int i = 0; i < MOST_INSTRUCTIONS && lines->count <= MOST_CALLS && (i == 0 || depth > 0) &&
                    instruction_take(method->code, &in, &next) && next.code != RETURN && next.code != THROW;
         i++) {
        Callee callee = is_call(next) ? assembly_callee(method->assembly, next.operand) : (Callee){0};
        depth += stack_change(next, callee);
        if (next.code == SHORT_JUMP || next.code == JUMP) depth = depth_at_condition;
        if (next.code > SHORT_JUMP && next.code < SWITCH) depth_at_condition = depth;
        if (callee.name.size == 0) continue;
        SourceFrame call = portable_pdb_frame(method->pdb, method->token, next.offset);
        call.function = bytes_of(text_format(method->arena, "%.*s.%.*s", (int)callee.type.size,
                                             callee.type.size ? (const char *)callee.type.at : "",
                                             (int)callee.name.size, callee.name.at));
        has_other_line |= call.line != lines->at->line;
        *VEC_ADD(method->arena, lines) = call;
    }
    if (!has_other_line) lines->count = 1;
}

/* Adds nothing unless they are all on one line. */
static void await_add(const Method *method, SourceFrameVec *lines) {
    enum { MOST_AWAITS = 16 };
    SourceFrame found = {0};
    Instruction next;
    int count = 0;
    for (Cursor in = cursor_of(method->code); instruction_take(method->code, &in, &next);) {
        Callee callee = is_call(next) ? assembly_callee(method->assembly, next.operand) : (Callee){0};
        if (!bytes_are(callee.name, "GetAwaiter") || !bytes_find(callee.type, "ValueTask")) continue;
        SourceFrame call = portable_pdb_frame(method->pdb, method->token, next.offset);
        if (call.line == 0) continue; /* the compiler's own, which disposes of what `await foreach` went through */
        if ((found.line && call.line != found.line) || ++count > MOST_AWAITS) return;
        found = call;
    }
    found.function = bytes_of(AWAIT);
    if (found.line) *VEC_ADD(method->arena, lines) = found;
}

void call_lines_list(Arena *arena, PortablePdb *pdb, const Assembly *assembly, uint32_t method_token,
                     uint32_t il_offset, SourceFrameVec *lines) {
    *VEC_ADD(arena, lines) = portable_pdb_frame(pdb, method_token, il_offset);
    if (!assembly || lines->at->line == 0) return;
    Method method = {arena, pdb, assembly, method_token, assembly_code(assembly, method_token)};
    statement_calls_add(&method, il_offset, lines);
    await_add(&method, lines);
}

/* Without a namespace, an outer type, or the number and names of type arguments. */
typedef struct {
    Bytes type, method;
} ShortName;

static ShortName short_name_of(Bytes function) {
    function = bytes_split(&function, '(');
    size_t type_start = 0, method_start = 0, next_start = 0;
    for (size_t at = 0, depth = 0; at < function.size; at++) {
        uint8_t byte = function.at[at];
        depth += (size_t)(byte == '[') - (size_t)(byte == ']');
        if (depth > 0 || (byte != '.' && byte != '+') || at == next_start) continue; /* the last is for `.ctor` */
        type_start = next_start, method_start = next_start = at + 1;
    }
    Bytes type = {function.at + type_start, method_start ? method_start - 1 - type_start : 0},
          method = bytes_after(function, method_start);
    type = bytes_split(&type, '[');
    return (ShortName){bytes_split(&type, '`'), bytes_split(&method, '[')};
}

/* The code that completes an async method has no line of its own. A stack that leads through it ends a wait for the
 * method, and what that waited for without any event is a ValueTask. */
static bool completes_async_method(ShortName callee) {
    return bytes_cut_suffix(&callee.type, "MethodBuilder") && bytes_start_with(callee.method, bytes_of("Set"));
}

/* A callee of the same type counts too, as what an inlined method calls. */
SourceFrame call_lines_choose(SourceFrameVec lines, Bytes callee) {
    SourceFrame chosen = lines.count ? lines.at[0] : (SourceFrame){0};
    if (callee.size == 0) return chosen;
    ShortName wanted = short_name_of(callee);
    if (completes_async_method(wanted)) {
        chosen.line = 0;
        return lines.count > 1 && bytes_are(lines.at[lines.count - 1].function, AWAIT) ? lines.at[lines.count - 1]
                                                                                       : chosen;
    }
    int best = 0;
    for (size_t i = 1; i < lines.count; i++) {
        ShortName name = short_name_of(lines.at[i].function);
        int likeness =
            2 * bytes_equal(name.method, wanted.method) + (name.type.size > 0 && bytes_equal(name.type, wanted.type));
        if (likeness > best) best = likeness, chosen = lines.at[i];
    }
    return chosen;
}
