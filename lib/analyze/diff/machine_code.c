/* The addresses that a linker or an assembler has already put into instructions.
 *
 * One that is missed here is compared as plain bytes: its function counts as changed when the
 * target moves, and a change in the target goes to a remainder. Nothing is lost. */
#include "analyze/diff/elf_image.h"

#include "elf/aarch64.h"

/* A call loads its target with `MOV Rn, OFFSET` and, a little later, `LDC c[4][Rn]`. */
static void follow_indexed_load(struct elf_image *image, const struct extent *code, size_t load)
{
    enum { MOVE = 0x802, MULTIPLY_ADD = 0x424, FURTHEST = 64 * 16 };
    span bytes = bytes_of(code);
    uint8_t index = load_u8(bytes, load + 3);
    for (size_t at = load; at && load - at < FURTHEST;) {
        at -= 16;
        uint32_t opcode = load_le16(bytes, at) & 0xfff, offset = load_le32(bytes, at + 4);
        if (load_u8(bytes, at + 2) != index || (opcode != MOVE && opcode != MULTIPLY_ADD))
            continue;
        if (offset < image->addresses.size && offset % 8 == 0)
            add_reference(image, (struct reference){code->start + at + 4, UINT32_MAX,
                                                    image->addresses.start + offset});
        return;
    }
}

/* From sm_70 on an instruction has 16 bytes. Bits 9 to 11 give the form of its operands, and two
 * forms read c[BANK][OFFSET]. Before a device link, relocations stand for those. */
static void scan_sass(struct elf_image *image, const struct extent *code)
{
    enum { BARRIER = 0xb1d, LOAD = 0xb82, LOAD_UNIFORM = 0x7ac, ZERO_REGISTER = 0xff };
    span bytes = bytes_of(code);
    for (size_t at = 0; at < bytes.size && image->elf.type != ET_REL; at += 16) {
        uint64_t word = load_le64(bytes, at);
        uint64_t opcode = word & 0xfff, form = opcode >> 9, number = word >> 54 & 31;
        if ((number != 3 && number != 4) || (form != 3 && form != 5) || opcode == BARRIER)
            continue;
        bool is_address = number == 4;
        const struct bank *bank = is_address ? &image->addresses : &image->constants;
        unsigned shift = opcode == LOAD_UNIFORM ? 37 : 38;
        uint64_t mask = (1ULL << 54) - (1ULL << shift), offset = (word & mask) >> shift;
        uint64_t within = is_address ? offset % 8 : 0; /* an address may be read in halves */
        if (is_address && opcode == LOAD && load_u8(bytes, at + 3) != ZERO_REGISTER && !offset)
            follow_indexed_load(image, code, at);
        else if (offset < bank->size)
            add_reference(image, (struct reference){code->start + at, mask,
                                                    bank->start + offset - within, within});
    }
}

static bool is_get_pc(uint32_t word)
{
    uint32_t opcode = word >> 8 & 0xff; /* it differs between generations */
    return (word & 0xff8000ff) == 0xbe800000 &&
           (opcode == 0x1c || opcode == 0x1f || opcode == 0x47);
}

/* Finds `opcode sN, sN, LITERAL` among the next few words, and gives where the literal is. */
static bool find_literal(span bytes, uint32_t opcode, uint32_t reg, size_t *at)
{
    for (size_t end = *at + 16; *at < end; *at += 4) {
        if (load_le32(bytes, *at) == (opcode | reg << 16 | 0xff00 | reg)) {
            *at += 4;
            return true;
        }
    }
    return false;
}

/* s_getpc_b64 s[N:N+1]; s_add_u32 sN, sN, LOW; s_addc_u32 sN+1, sN+1, HIGH */
static void scan_amdgpu(struct elf_image *image, const struct extent *code)
{
    const uint32_t add = 0x80000000, add_with_carry = 0x82000000;
    span bytes = bytes_of(code);
    for (size_t at = 0; at < bytes.size; at += 4) {
        uint32_t word = load_le32(bytes, at), reg = word >> 16 & 0x7f;
        size_t low = at + 4;
        if (!is_get_pc(word) || !find_literal(bytes, add, reg, &low) || !load_le32(bytes, low))
            continue;
        size_t high = low + 4;
        int32_t distance = (int32_t)load_le32(bytes, low);
        add_reference(image, (struct reference){code->start + low, UINT32_MAX,
                                                code->start + at + 4 + (uint64_t)distance});
        if (find_literal(bytes, add_with_carry, reg + 1, &high) &&
            load_le32(bytes, high) == (distance < 0 ? UINT32_MAX : 0))
            add_reference(image, (struct reference){code->start + high, UINT32_MAX, NO_TARGET});
    }
}

/* The offset that `add` or a load or store puts on its base register; false for other words. */
static bool page_offset_of(uint32_t word, uint64_t *offset)
{
    bool is_add = is_add_offset(word), is_access = (word & 0x3b000000) == 0x39000000;
    unsigned scale = (word & 0x04800000) == 0x04800000 ? 4 : word >> 30;
    *offset = offset_field(word) << (is_add ? 0 : scale);
    return is_add || is_access;
}

/* The general registers that an instruction may write, a bit for each. */
static uint32_t written_by(uint32_t word)
{
    uint32_t first = 1U << (word & 31), second = 1U << (word >> 10 & 31);
    if ((word & 0xfc000000) == 0x94000000)
        return 0x7ffff; /* those that a callee need not keep */
    if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
        return first; /* arithmetic */
    if ((word & 0x3e400000) == 0x28400000)
        return first | second; /* a load of a pair */
    return (word & 0x0e000000) == 0x08000000 && word & 0x00c00000 ? first : 0;
}

/* `b` and `bl` hold a distance. A page is followed for as long as its register holds it. */
static void scan_aarch64(struct elf_image *image, const struct extent *code)
{
    const uint64_t offset_mask = 0x003ffc00, branch_mask = 0x03ffffff, adr_mask = 0x60ffffe0;
    uint64_t pages[32] = {0};
    uint32_t have_page = 0;
    span bytes = bytes_of(code);
    for (size_t at = 0; at < bytes.size; at += 4) {
        uint32_t word = load_le32(bytes, at), base = base_register(word);
        uint64_t place = code->start + at, offset;
        if (have_page >> base & 1 && page_offset_of(word, &offset))
            add_reference(image, (struct reference){place, offset_mask, pages[base] + offset});
        have_page &= ~written_by(word);
        if ((word & 0x7c000000) == 0x14000000) {
            uint64_t target = place + 4 * sign_extend(word, 26);
            if (target != place && (word >> 31 || target < code->start || target >= code->end))
                add_reference(image, (struct reference){place, branch_mask, target});
        } else if (image->is_placed && is_adr(word)) {
            add_reference(image, (struct reference){place, adr_mask, adr_target(word, place)});
        } else if (image->is_placed && is_adrp(word)) {
            add_reference(image, (struct reference){place, adr_mask, NO_TARGET});
            pages[word & 31] = adr_target(word, place);
            have_page |= 1U << (word & 31);
        }
    }
}

void scan_machine_code(struct elf_image *image, const struct extent *code)
{
    switch (image->elf.machine) {
    case EM_CUDA: scan_sass(image, code); break;
    case EM_AMDGPU: scan_amdgpu(image, code); break;
    case EM_AARCH64: scan_aarch64(image, code); break;
    case EM_X86_64: scan_x86(image, code); break;
    default: break;
    }
}

bool is_padding(const struct elf *elf, span code)
{
    /* The bytes of x86's long no-ops and its trap; s_nop and s_code_end; AArch64's nop and trap. */
    static const char x86[] = "\x0f\x1f\x2e\x40\x44\x66\x80\x84\x90\xcc";
    bool is_x86 = elf->machine == EM_X86_64;
    for (size_t at = 0; at < code.size; at += is_x86 ? 1 : 4) {
        uint32_t word = load_le32(code, at);
        if (is_x86 ? !strchr(x86, load_u8(code, at))
                   : word && word != 0xbf800000 && word != 0xbf9f0000 && word != 0xd503201f &&
                         word != 0xd4d4d4d4)
            return false;
    }
    return true;
}
