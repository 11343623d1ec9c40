"""Writes files that are ten times the usual size, or built to cost far more than they weigh.

    extreme.py NAME...    each is a function below, and the name of its file
"""
import sys
import zlib
from struct import pack

MANY = 100_000
GIB = 1 << 30
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
PROGBITS, SYMTAB, STRTAB, NOTE, NOBITS = 1, 2, 3, 7, 8
X86_64, CUDA, AMDGPU = 62, 190, 224


def padded(data, to=8):
    return data + bytes(-len(data) % to)


def ptx(kernels, sm=80):
    entries = b"".join(b".visible .entry k%d(.param .u32 n) { ret; }\n" % i for i in kernels)
    return b".version 7.0\n.target sm_%d\n.address_size 64\n" % sm + entries


def fatbin_entry(text, sm=80):
    data = padded(text + b"\0")
    return pack("<HHIQIIHHIQQQQ", 1, 0x101, 64, len(data), 0, 0, 0, 7, sm, 0, 0x11, 0, 0) + data


def fatbin(*entries):
    return pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, entries))) + b"".join(entries)


def unit(i):
    return fatbin(*(fatbin_entry(ptx([i], sm), sm) for sm in (80, 90)))


def bundle_table(rows):
    """Each row is an offset, a size and an ID."""
    return BUNDLE_MAGIC + pack("<Q", len(rows)) + b"".join(pack("<3Q", o, s, len(i)) + i for o, s, i in rows)


def compressed_bundle(size, stream, method):
    return b"CCOB" + pack("<HH3Q", 3, method, 32 + len(stream), size, 0) + stream


def zstd_frame(*parts):
    """Each part is bytes, or a number of zeros."""
    blocks = [b"\x28\xb5\x2f\xfd\x00\x38"]
    for part in parts:
        is_zeros = isinstance(part, int)
        size = part if is_zeros else len(part)
        for at in range(0, size, 1 << 17):
            length = min(size - at, 1 << 17)
            blocks += [pack("<I", length << 3 | is_zeros << 1)[:3], b"\0" if is_zeros else part[at:at + length]]
    return b"".join(blocks) + b"\1\0\0"


def elf(sections, machine=X86_64, kind=1, flags=0, abi=(0, 0), segments=0):
    """Each section is a name, a type and bytes. The first is number 2; a table of symbols has its
    names in the next one."""
    names, name_at = bytearray(b"\0"), {}
    for name, _, _ in sections:
        if name not in name_at:
            name_at[name] = len(names)
            names += name + b"\0"
    body, table = bytearray(56 * segments), [pack("<32xQII16x", len(sections) + 2, 0, segments)]
    for name, sort, data in [(b"", STRTAB, names)] + sections:
        link = len(table) + 1 if sort == SYMTAB else 0
        table.append(pack("<II4QIIQQ", name_at.get(name, 0), sort, 2, 0, 64 + len(body), len(data), link, 0, 8, 0))
        body += padded(data)
    header = b"\x7fELF\2\1\1" + pack("<BB7xHHI3QI6H", *abi, kind, machine, 1, 0, 64 * bool(segments), 64 + len(body),
                                     flags, 64, 56, min(segments, 0xFFFF), 64, 0, 1)
    return header + body + b"".join(table)


def symbol_sections(symbols):
    """Each symbol is a name, st_info, st_other, and an offset and size in section 2."""
    table, names = [bytes(24)], bytearray(b"\0")
    for name, info, other, offset, size in symbols:
        table.append(pack("<IBBHQQ", len(names), info, other, 2, offset, size))
        names += name + b"\0"
    return [(b".symtab", SYMTAB, b"".join(table)), (b".strtab", STRTAB, bytes(names))]


def cubin(code, places):
    symbols = [(b"k%d" % i, 0x12, 0x10, *place) for i, place in enumerate(places)]
    return elf([(b".text.k", PROGBITS, code)] + symbol_sections(symbols), CUDA, 2, 80, (51, 7))


def archive(members):
    return b"!<arch>\n" + b"".join(b"%-48s%-10d`\n" % (name + b"/", len(data)) + padded(data, 2) for name, data in members)


# Large.

def many_fatbins():
    return b"".join(unit(i) for i in range(MANY // 2))


def one_fatbin():
    return fatbin(*(fatbin_entry(ptx([i])) for i in range(MANY)))


def many_members():
    return archive((b"m%d.o" % i, elf([(b".nv_fatbin", PROGBITS, unit(i))])) for i in range(MANY // 10))


def ptx_kernels():
    return fatbin(fatbin_entry(ptx(range(MANY))))


def cubin_kernels():
    return cubin(bytes(16 * MANY), [(16 * i, 16) for i in range(MANY)])


def amdgpu_kernels():
    def text(word):
        return bytes([0xA0 + len(word)]) + word

    symbols, note = [], [b"\x81" + text(b"amdhsa.kernels") + pack(">BI", 0xDD, MANY)]
    for i in range(MANY):
        symbols += [(b"k%d" % i, 0x12, 3, 80 * i, 16), (b"k%d.kd" % i, 0x11, 3, 80 * i + 16, 64)]
        note.append(b"\x82" + text(b".symbol") + text(b"k%d.kd" % i) + text(b".vgpr_count") + b"\x07")
    note = b"".join(note)
    sections = [(b".text", PROGBITS, bytes(80 * MANY)), (b".note", NOTE, pack("<3I8s", 7, len(note), 32, b"AMDGPU") + padded(note, 4))]
    return elf(sections + symbol_sections(symbols), AMDGPU, 3, 0x36, (64, 2))


def sparse():
    """An entry of an unknown kind and of 5 GiB, and then PTX."""
    first, second = pack("<HHIQ12xI8xQ16x", 99, 0x101, 64, 5 * GIB, 90, 0x11), unit(0)
    return [pack("<IHHQ", 0xBA55ED50, 1, 16, 64 + 5 * GIB) + first, 5 * GIB, second]


def large_bundle():
    """Forty images of zeros that come to 5 GiB, and then a.hsaco."""
    image, size = open("a.hsaco", "rb").read(), GIB // 8
    rows = [(4096 + i * size, size, b"hipv4-amdgcn-amd-amdhsa--gfx%d" % (1100 + i)) for i in range(40)]
    table = bundle_table(rows + [(4096 + 5 * GIB, len(image), b"hipv4-amdgcn-amd-amdhsa--gfx90a")])
    return compressed_bundle(4096 + 5 * GIB + len(image), zstd_frame(padded(table, 4096), 5 * GIB, image), 1)


# Hostile.

def table_bombs():
    table = bundle_table([(0, 0, b"host-")] * 500_000)
    return compressed_bundle(len(table), zlib.compress(table), 0) * 10


def backward_bundle():
    count, size = 10_000, 1 << 20
    table = bundle_table([((count - i) * size, size, b"hipv4-amdgcn-amd-amdhsa--gfx%d" % i) for i in range(count)])
    return compressed_bundle((count + 1) * size, zstd_frame(padded(table, size), count * size), 1)


def text_bomb():
    start = b"// " + BUNDLE_MAGIC + b"__START__ hip-amdgcn-amd-amdhsa--gfx90a\n"
    return compressed_bundle(len(start) + 3 * GIB, zstd_frame(start, 3 * GIB), 1)


def tiny_streams():
    image = ptx([0])
    plain = padded(bundle_table([(128, len(image), b"openmp-nvptx64-nvidia-cuda--sm_80")]), 128) + image
    return padded(compressed_bundle(len(plain), zstd_frame(plain), 1)) * (MANY // 2)


def offload_2(count, pairs, rest):
    """Entries that all have `rest` for their image, and pairs whose value begins there."""
    pairs_at = 32 + 40 * count
    rest_at = pairs_at + 24 * pairs
    entry = pack("<HHI4Q", 0, 1, 0, pairs_at, pairs, rest_at, len(rest))
    header = pack("<II3Q", 0xAD10FF10, 2, rest_at + len(rest), 32, count)
    return header + entry * count + pack("<3Q", 5, rest_at, 1) * pairs + rest


def shared_image():
    return offload_2(MANY, 0, cubin_kernels())


def shared_value():
    return offload_2(1, 5 * MANY, b"x" * (8 << 20))


def hollow_sections():
    return elf([(b".hip_fatbin", PROGBITS, b"\0")] * 2 * MANY)


def absent_sections():
    return elf([(b".hip_fatbin", NOBITS, b"\0")] * 9000 + [(b".bss", NOBITS, b"")] * 5 * MANY)


def long_section_name():
    return elf([(b".data" + b"a" * (1 << 20), PROGBITS, unit(0))] * 1000)


def bundle_sections():
    return elf([(BUNDLE_MAGIC + b"host-%d" % i, PROGBITS, b"\0") for i in range(MANY)] +
               [(BUNDLE_MAGIC + b"openmp-nvptx64-nvidia-cuda--sm_80", PROGBITS, ptx([0]))])


def many_segments():
    entries = pack("<QHHI5Q", 0, 1, 1, 0, 8, 8, 0, 0, 0) * MANY
    return elf([(b"llvm_offload_entries", PROGBITS, entries)], kind=3, segments=MANY)


def aliased_kernels():
    return cubin(bytes(range(256)) * 16384, [(0, 4 << 20)] * MANY)


def long_label():
    """One name of a megabyte that each kernel's report could repeat."""
    image, strings = padded(ptx(range(10_000))), padded(b"arch\0sm_80" + b"x" * (1 << 20) + b"\0")
    return (pack("<II3Q", 0xAD10FF10, 1, 88 + len(strings) + len(image), 32, 40) +
            pack("<HHI6Q", 5, 2, 0, 72, 1, 88 + len(strings), len(image), 88, 93) + strings + image)


def empty_objects():
    return b'{"version": 1, "containers": [' + b"{}," * 3_000_000 + b"{}]}"


for name in sys.argv[1:]:
    contents = globals()[name.replace("-", "_")]()
    with open(name, "wb") as out:
        for part in contents if isinstance(contents, list) else [contents]:
            out.seek(part, 1) if isinstance(part, int) else out.write(part)
