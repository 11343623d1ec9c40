/* Enough of x86-64 to walk from one instruction to the next and find the distances in them:
 *
 *     prefixes, opcode, [ModRM, [SIB], [displacement]], [immediate]
 *
 * A jump or a call holds a distance, and so does a ModRM that addresses from the PC. */
#include "analyze/diff/elf_image.h"

/* What follows each opcode:
 *
 *     p  an opcode: this was a prefix         x  the rest of a longer opcode
 *     m  ModRM          B  and a byte         Z  and 2 or 4 bytes     g G  those two, for `test`
 *     b  a byte         w  2 bytes            e  3 bytes              o  8 bytes
 *     z  2 or 4 bytes   v  2, 4 or 8 bytes    r  a short distance     R  a long one */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.xmmmmbz..mmmmbz.."
                                     "mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
                                     "pppppppppppppppp................"
                                     "..xmppppzZbB....rrrrrrrrrrrrrrrr"
                                     "BZ.Bmmmmmmmmmmmm................"
                                     "oooo....bz......bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..b..mmmm....mmmmmmmm"
                                     "rrrrbbbbRR.r....p.pp..gG......mm";
static const char two_byte_forms[] = "mmmmm.....m.mm.Bmmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm........mmmmmmmm"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
                                     "RRRRRRRRRRRRRRRRmmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

struct instruction {
    size_t size;
    size_t distance_at; /* 0 if it holds no distance */
    bool is_short, is_jump;
};

/* Moves past the rest of an opcode that began with 0x0f or with a VEX or EVEX prefix. */
static char long_form(span bytes, uint8_t first, size_t *at)
{
    uint8_t next = load_u8(bytes, *at);
    unsigned map = 1;
    if (first == 0x0f && (next == 0x38 || next == 0x3a))
        map = next == 0x38 ? 2 : 3;
    else if (first == 0xc4 || first == 0x62)
        map = next & 7;
    *at += first == 0x0f ? map > 1 : first == 0xc5 ? 1U : first == 0xc4 ? 2U : 3U;
    uint8_t opcode = load_u8(bytes, (*at)++);
    return (char)(map == 1 ? two_byte_forms[opcode] : map == 3 ? 'B' : 'm');
}

static void skip_modrm(span bytes, struct instruction *instruction)
{
    uint8_t modrm = load_u8(bytes, instruction->size++), mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return;
    if (mode == 0 && base == 5)
        instruction->distance_at = instruction->size;
    if (base == 4)
        base = load_u8(bytes, instruction->size++) & 7;
    instruction->size += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

static size_t immediate_size(char form, bool is_narrow, bool is_wide)
{
    size_t word = is_narrow && !is_wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'g':
    case 'r': return 1;
    case 'w': return 2;
    case 'e': return 3;
    case 'R': return 4;
    case 'o': return 8;
    case 'z':
    case 'Z':
    case 'G': return word;
    case 'v': return is_wide ? 8 : word;
    default: return 0;
    }
}

static struct instruction decode(span bytes)
{
    struct instruction instruction = {0};
    bool is_narrow = false, is_wide = false;
    uint8_t opcode;
    while (one_byte_forms[opcode = load_u8(bytes, instruction.size++)] == 'p') {
        is_narrow |= opcode == 0x66;
        is_wide = (opcode & 0xf8) == 0x48;
    }
    char form = one_byte_forms[opcode];
    if (form == 'x')
        form = long_form(bytes, opcode, &instruction.size);
    if ((form == 'g' || form == 'G') && load_u8(bytes, instruction.size) & 0x30)
        form = 'm';
    if (strchr("mBZgG", form))
        skip_modrm(bytes, &instruction);
    if (form == 'r' || form == 'R') {
        instruction.distance_at = instruction.size;
        instruction.is_short = form == 'r';
        instruction.is_jump = opcode != 0xe8;
    }
    instruction.size += immediate_size(form, is_narrow, is_wide);
    return instruction;
}

void scan_x86(struct elf_image *image, const struct extent *code)
{
    for (span bytes = bytes_of(code), rest = bytes; rest.size;) {
        struct instruction instruction = decode(rest);
        uint64_t address = code->start + span_offset(bytes, rest), at = instruction.distance_at;
        int64_t distance =
            instruction.is_short ? (int8_t)load_u8(rest, at) : (int32_t)load_le32(rest, at);
        uint64_t target = address + instruction.size + (uint64_t)distance;
        bool stays = instruction.is_jump && target >= code->start && target < code->end;
        /* Zero is the blank that a relocation will fill. */
        if (at && !stays && (distance || image->is_placed))
            add_reference(image, (struct reference){address + at,
                                                    instruction.is_short ? UINT8_MAX : UINT32_MAX,
                                                    target});
        rest = span_from(rest, instruction.size);
    }
}
